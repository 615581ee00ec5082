//! Telling credential files from ordinary ones, by name.
//!
//! Every name in a workspace passes through here, and the program starts afresh for each call, so these are
//! plain comparisons with nothing to compile.

use std::path::Path;

/// Whether a file at this path holds credentials.
pub fn is_credential(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    Folder::at(file.parent().unwrap_or(file)).holds_credential(&name)
}

/// What a folder's path says about the files in it.
pub(super) struct Folder {
    name: String,
    is_private: bool,
}

impl Folder {
    pub fn at(path: &Path) -> Self {
        let is_private = path
            .iter()
            .any(|part| [".ssh", ".gnupg", ".aws"].iter().any(|name| part.eq_ignore_ascii_case(name)));
        Self { name: path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase(), is_private }
    }

    /// `name` is in small letters.
    pub fn holds_credential(&self, name: &str) -> bool {
        let is_a_tools_login = matches!(
            (self.name.as_str(), name),
            (".docker", "config.json") | (".kube", "config") | ("gh", "hosts.yml") | (".codex", "auth.json")
        );
        (self.is_private || is_a_tools_login || is_credential_name(name)) && !is_harmless(name)
    }
}

#[rustfmt::skip]
fn is_credential_name(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
    let is_data = matches!(extension, "" | "json" | "yaml" | "yml" | "toml" | "ini" | "csv");
    let is_variant_of = |base| name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '_', '-']));

    is_variant_of(".env")
        || is_variant_of(".dev.vars")
        || (is_data && matches!(stem, "credentials" | ".credentials" | "secrets" | ".secrets"))
        || (extension == "json" && stem.starts_with("client_secret"))
        || (extension == "csv" && stem.ends_with("accesskeys"))
        || (extension == "backup" && stem.ends_with(".tfstate"))
        || matches!(extension,
            "env" | "pem" | "key" | "p8" | "p12" | "pfx" | "ppk" | "jks" | "keystore" | "kdbx" | "keytab"
            | "tfvars" | "tfstate" | "kubeconfig")
        || matches!(name,
            ".envrc" | ".flaskenv" | ".npmrc" | ".pypirc" | ".netrc" | "_netrc" | ".git-credentials" | ".pgpass"
            | ".my.cnf" | ".htpasswd" | ".vault-token" | ".s3cfg" | ".key" | ".pem" | "kubeconfig" | "cookies.txt"
            | "token.json" | "application_default_credentials.json" | "id_rsa" | "id_dsa" | "id_ecdsa"
            | "id_ecdsa_sk" | "id_ed25519" | "id_ed25519_sk")
}

/// Files that show the shape of a credential and hold no secret.
fn is_harmless(name: &str) -> bool {
    let last_word = name.strip_suffix(".env").unwrap_or(name).rsplit(['.', '_', '-']).next();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    matches!(last_word, Some("example" | "sample" | "template"))
        || extension == Some("pub")
        || (name.starts_with(".env") && matches!(extension, Some("dist" | "tpl" | "tmpl")))
}
