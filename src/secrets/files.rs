//! Telling credentials from ordinary files, by name and by content.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use once_cell::sync::Lazy;
use regex::Regex;

static NAMES: Lazy<GlobSet> = Lazy::new(|| {
    anywhere(&[
        "{.env,.env[._-]*,*.env,.envrc,.flaskenv,.dev.vars,.dev.vars.*}",
        "id_{rsa,dsa,ecdsa,ed25519}{,_sk}",
        "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,keytab,tfvars,tfstate,tfstate.backup}",
        "{.npmrc,.pypirc,.netrc,_netrc,.git-credentials,.pgpass,.my.cnf,.htpasswd,.vault-token,.s3cfg}",
        "{,.}{credentials,secrets}{,.json,.yaml,.yml,.toml,.ini}",
        "{client_secret*.json,application_default_credentials.json,kubeconfig,*.kubeconfig}",
        "{.ssh,.gnupg,.aws}/**",
        "{.docker/config.json,.kube/config,gh/hosts.yml,.codex/auth.json}",
    ])
});

/// Files that show the shape of a credential and hold no secret.
static HARMLESS: Lazy<GlobSet> =
    Lazy::new(|| anywhere(&["{,*[._-]}{example,sample,template}{,.env}", ".env*.{dist,tpl,tmpl}", "*.pub"]));

/// A header with key data after it, bare or inside string literals. A header alone is only a mention.
pub static PRIVATE_KEY: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"(?x)
        -----BEGIN[A-Z0-9\ ]*\ PRIVATE\ KEY(?:\ BLOCK)?-----
        (?: [\s"'`+,\#*/>] | \\+[rn]? | (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]* )*
        [A-Za-z0-9+/]{40}
        | PuTTY-User-Key-File-\d:\ (?:ssh|ecdsa)- | AGE-SECRET-KEY-1[A-Z0-9]{58}"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn is_credential(file: &Path) -> bool {
    NAMES.is_match(file) && !HARMLESS.is_match(file)
}

fn anywhere(names: &[&str]) -> GlobSet {
    let globs = names.iter().map(|name| {
        let glob = format!("**/{name}");
        let built = GlobBuilder::new(&glob)
            .case_insensitive(true)
            .literal_separator(true)
            .empty_alternates(true)
            .build();
        built.expect("the glob is valid")
    });
    GlobSet::new(globs).expect("the globs are few")
}
