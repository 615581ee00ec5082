use std::fs;

use proptest::prelude::*;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::*;

/// Letters and digits as an issuer would draw them. Made here, so that no scanner finds a key in this file.
fn random(seed: &str, length: usize) -> String {
    let alphabet: Vec<_> = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
    let bytes = (0..length).flat_map(|round| Sha256::digest(format!("{seed}{round}")));
    bytes.take(length).map(|byte| alphabet[usize::from(byte) % alphabet.len()]).collect()
}

fn key_lines(seed: &str) -> Vec<String> {
    let mut lines: Vec<_> = (0..6).map(|line| random(&format!("{seed}{line}"), 64)).collect();
    lines.push(random(seed, 22) + "==");
    lines
}

fn armoured(label: &str, lines: &[String]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.split_inclusive('\n').flat_map(|line| [prefix, line]).collect()
}

fn workspace(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn filter_in(root: &TempDir) -> Filter {
    Filter::new(Some(root.path()), &[])
}

/// The masked text, with `#` for each placeholder.
fn shown(filter: &Filter, text: &str) -> String {
    let placeholder = regex::Regex::new(r"\[masked-[0-9a-f]{6}\]").unwrap();
    placeholder.replace_all(&filter.mask(text), "#").into()
}

/// Each form has `§` for the secret, and nothing else in it may go.
#[track_caller]
fn assert_masked(secret: &str, forms: &[&str]) {
    let leaks =
        |form: &&&str| shown(&Filter::default(), &form.replace('§', secret)) != form.replace('§', "#");
    assert_eq!(forms.iter().filter(leaks).collect::<Vec<_>>(), [&""; 0], "{secret}");
}

#[test]
fn tokens_are_masked_wherever_they_stand() {
    let jwt = format!("eyJ{}.eyJ{}.{}", random("a", 30), random("b", 60), random("c", 43));
    let aws = format!("AKIA{}", random("d", 16).to_uppercase());
    let prefixes =
        ["ghp_", "sk-", "sk-ant-api03-", "sk_live_", "glpat-", "xoxb-1234-", "AIza", "hf_", "npm_"];
    for token in prefixes.map(|prefix| prefix.to_owned() + &random(prefix, 36)).iter().chain([&jwt, &aws]) {
        assert_masked(
            token,
            &["§", "use §.", "x='§'", r#""a\n§\n""#, "?q=a%3D§&b", "\x1b[31m§\x1b[0m", "密钥是§。"],
        );
    }
}

#[test]
fn keys_are_masked_whatever_they_happen_to_spell() {
    for seed in 0..100 {
        let mixed = random(&seed.to_string(), 32);
        let letters = mixed.replace(char::is_numeric, "q");
        for key in
            [mixed.to_lowercase(), mixed.to_uppercase(), hex::encode(Sha256::digest(&mixed)), letters, mixed]
        {
            assert_masked(&key, &["api_key: §"]);
            assert_masked(&format!("sk-{key}"), &["§"]);
        }
    }
}

#[test]
fn keys_drawn_from_signs_are_masked_though_they_look_like_code() {
    let alphabet = b"abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)";
    for seed in 0..100_u8 {
        let bytes = [[seed, 0], [seed, 1]].into_iter().flat_map(Sha256::digest).take(50);
        let key: String =
            bytes.map(|byte| char::from(alphabet[usize::from(byte) % alphabet.len()])).collect();
        assert_masked(&format!("django-insecure-{key}"), &["SECRET_KEY = '§'"]);
    }
}

#[test]
fn passwords_are_masked_where_a_name_gives_them_away() {
    let forms = [
        "password: §",
        "  POSTGRES_PASSWORD: §\r\n",
        "      - MYSQL_ROOT_PASSWORD=§",
        "export ADMIN_PWD='§'",
        "SECRET_KEY = \"§\"",
        "password: str = \"§\"",
        "const PASSWORD: &str = \"§\";",
        "dbPassword := \"§\"",
        "'client_secret' => '§',",
        r#"{"user":"a","password":"§","port":1}"#,
        r#""{\"password\": \"§\"}""#,
        "spring.datasource.password=§",
        "Server=db;Password=§;Pooling=true",
        "<password>§</password>",
        r#"<add key="Password" value="§" />"#,
        "- name: DB_PASSWORD\n  value: §",
        "define('DB_PASSWORD', '§');",
        "process.env.DB_PASS || '§'",
        "mysql --password § -h db",
        "The password is §.",
        "数据库密码：§，请检查",
        "CREATE USER a IDENTIFIED BY '§';",
        "user.setPassword(\"§\")",
        "SECRET_KEY = (\n    '§'\n)",
        "password: >-\n  §\n",
        "${DB_PASSWORD:-§}",
        "curl -u ann:§ https://a.test",
        "/login?password=§&next=home",
        "postgres://app:§@db.internal:5432/app",
        "redis://:§@cache",
        "name,password,url\nann,§,https://a.test\n",
    ];
    for password in ["hunter2x9", "Tr0ub4dor3", &random("p", 24)] {
        assert_masked(password, &forms);
    }
    assert_masked("p@ss/w0rd#1", &["amqp://app:§@mq/vhost", "password: \"§\""]);
    assert_masked("opensesame", &["DB_PASSWORD=§", "password = '§'", "mysql://root:§@db"]);
}

#[test]
fn generated_values_are_masked_in_headers_jars_and_webhooks() {
    let forms = [
        "Authorization: Bearer §",
        r#"{"Authorization": "Basic §"}"#,
        "x-api-key: §",
        "token: §",
        "kind: Secret\ndata:\n  url: §\n---\nkind: ConfigMap\ndata:\n  url: aHR0cA==",
        "Cookie: theme=dark; sid=§; lang=en",
        ".a.test\tTRUE\t/\tTRUE\t0\tsid\t§",
        "User name,Secret access key\nann,§",
        "https://§@github.com/a/b.git",
        "https://discord.com/api/webhooks/§",
    ];
    assert_masked(&random("g", 40), &forms);
}

#[test]
fn code_that_only_talks_about_secrets_is_untouched() {
    let code = r#"
        password = request.form["password"]
        let token = lexer.next_token2();
        secret: Uint8Array, password: string, apiKey: process.env.OPENAI_API_KEY,
        PASSWORD_FIELD = "user_password"; "password": "Password", "secret": "Enter your secret"
        DB_PASSWORD=${DB_PASSWORD} API_KEY=<your-key> api_key="YOUR_API_KEY" password: '{{ vault_pw2 }}'
        POSTGRES_PASSWORD: postgres
        -e MYSQL_USER=shopfront -e MYSQL_PASSWORD=shopfront
        'password' => $config['password'], '--password='.$connection['password'], 'secret' => $this->secret2(),
        postgres://user:password@localhost/db http://localhost:3000/@scope/name git@github.com:a/b.git
        max_tokens: 100000, key: "row-12345", private_key = "./keys/dev2.pem"
        class="sk-loading-spinner-wrapper" npm_config_registry_address SKPaymentTransactionObserverDelegate2
        if (pem.startsWith("-----BEGIN RSA PRIVATE KEY-----")) return "-----END RSA PRIVATE KEY-----"
        commit 0eacf54d1c2b3a49586776859403a2b1c0d9e8f7
    "#;
    assert_eq!(Filter::default().mask(code), code);
    let certificate = armoured("CERTIFICATE", &key_lines("c"));
    assert_eq!(Filter::default().mask(&certificate), certificate);
}

#[test]
fn no_line_of_a_private_key_is_left_however_it_is_shown() {
    let lines = key_lines("k");
    let key = armoured("RSA PRIVATE KEY", &lines);
    let texts = [
        key.clone(),
        prefixed("-", &key),
        prefixed("+", &key),
        prefixed("deploy.yml:12:    ", &key),
        key.replace('\n', "\r\n"),
        key.replace('\n', r"\n"),
        key.replace('\n', " "),
        key.replace('\n', "\\n\" +\n  \""),
        format!("@@ -3,4 +3,4 @@ {}\n{}", lines[1], prefixed(" ", &lines[2..].join("\n"))),
        format!("-{}\n-----END PRIVATE KEY-----", lines[5..].join("\n-")),
        format!("{}\n{}", prefixed("-", &lines.join("\n")), prefixed("+", &lines.join("\n"))),
    ];
    for text in texts {
        let filter = Filter::default();
        let masked = filter.mask(&text);
        assert!(!lines.iter().any(|line| masked.contains(&line[..16])), "{masked}");
        assert_eq!(filter.masked(), 1, "{masked}");
        assert_eq!(filter.restore(&masked, &text).unwrap(), text);
    }
    assert!(holds_private_key(&key));
    assert!(!holds_private_key("-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"));
}

#[test]
fn a_diff_of_a_credential_file_shows_no_content() {
    let diff = |name: &str, [context, old, new, kept]: [&str; 4]| {
        format!(
            "--- a/{name}\n+++ b/{name}\n@@ -2,3 +2,3 @@ {context}\n-{old}\n+{new}\n\n {kept}\n\n- and why?\n"
        )
    };
    let lines = ["A=one", "B=two", "B=three", "C=four"];
    let text = diff("api/.env", lines) + &diff(".env.example", lines);
    let expected = diff("api/.env", ["#"; 4]) + &diff(".env.example", lines);
    assert_eq!(shown(&Filter::default(), &text), expected);
    assert_eq!(shown(&Filter::default(), &prefixed("> ", &text)), prefixed("> ", &expected));
}

#[test]
fn credential_files_are_known_by_name() {
    for name in
        [".env", "a/.ENV.local", "prod.env", "id_rsa", "a.pem", ".aws/sso/x", "gh/hosts.yml", "cookies.txt"]
    {
        assert!(is_credential(name.as_ref()), "{name}");
    }
    for name in
        [".env.example", "sample.env", ".ssh/id_rsa.pub", "secrets.py", "env", ".environment", "hosts.yml"]
    {
        assert!(!is_credential(name.as_ref()), "{name}");
    }
}

#[test]
fn values_are_known_from_credential_files_of_every_format() {
    let token = random("t", 40);
    let root = workspace(&[
        (".env", &format!("ADMIN_PWD=opensesame # old\nDB=redis://app:w1nter%21x@db\nOTHER={token}\n")),
        ("a/b/c/.env.local", "export SMTP_PASSWORD=\"two words 9\"\r\n"),
        ("a/credentials.json", r#"{"id":7,"auth":{"password":"qu\"ote77"}}"#),
        ("a/.npmrc", "//registry.test/:_authToken=abc-123-def\n"),
        ("a/.netrc", "machine a.test login ann password marzipan\n"),
        (
            "a/.envrc",
            "export MQ=amqp://app:nougatine@mq\nexport PASS='$tr0ngest'\nHOOK=https://a.test/T0K3N/x9\n",
        ),
        ("a/.pgpass", "db:5432:app:ann:liquorice\n"),
    ]);
    let filter = filter_in(&root);
    let parts = [&token[..24], &token[..10], &token[30..], &token[11..29]];
    let values = [
        "opensesame",
        "w1nter%21x",
        "w1nter!x",
        "two words 9",
        r#"qu\"ote77"#,
        "abc-123-def",
        "marzipan",
        "liquorice",
        "nougatine",
        "$tr0ngest",
        "/T0K3N/x9",
    ];
    for secret in values.into_iter().chain(parts) {
        assert_eq!(shown(&filter, &format!("got <{secret}>")), "got <#>", "{secret}");
    }
}

#[test]
fn ordinary_values_of_credential_files_are_left_in_the_text() {
    let settings = "NODE_ENV=production\nPORT=543210\nDB_HOST=db-01.eu-west-2.internal\nDB_PASSWORD=postgres\n\
        MODEL=claude-3-5-sonnet-20241022\nMQ_USER=shopfront\nMQ_PASSWORD=shopfront\nTLS_KEY=/etc/ssl/site2.key\n\
        TOKEN_URL=https://login.test/oauth2/token\nMAX_TOKENS=1000000\nAPI_KEY=changeme\nSORT_KEY=created_at\n";
    let root = workspace(&[(".env", settings)]);
    let values: Vec<_> = settings.lines().filter_map(|line| line.split('=').nth(1)).collect();
    assert_eq!(filter_in(&root).mask(&values.join(" ")), values.join(" "));
}

#[test]
fn a_gateways_stand_in_key_does_not_garble_code() {
    let code =
        r#"client("ollama", "lm-studio", "not-needed", EMPTY, None, dummy, local); <li id="first-key">"#;
    for key in ["ollama", "lm-studio", "not-needed", "EMPTY", "None", "dummy", "local", "first-key", "x", ""]
    {
        assert_eq!(Filter::new(None, &[key.into()]).mask(code), code, "{key}");
    }
}

#[test]
fn the_whole_repository_is_searched_but_not_its_installed_packages() {
    let root = workspace(&[
        (".git/HEAD", ""),
        ("web/index.js", ""),
        ("api/deep/.env", "PASSWORD=correct-horse"),
        ("web/node_modules/a/.env", "PASSWORD=package77"),
        ("tools/pyvenv.cfg", ""),
        ("tools/lib/.env", "PASSWORD=python77"),
    ]);
    for index in 0..1_000 {
        fs::write(root.path().join(format!("web/{index}.js")), "").unwrap();
    }
    let filter = Filter::new(Some(&root.path().join("web")), &[]);
    assert_eq!(shown(&filter, "correct-horse"), "#");
    assert_eq!(shown(&filter, "package77 python77"), "package77 python77");
}

#[cfg(unix)]
#[test]
fn linked_credential_files_are_read_and_circles_end() {
    use std::os::unix::fs::symlink;
    let outside = workspace(&[("values", "PASSWORD=linked77"), ("shared/.env", "PASSWORD=folder77")]);
    let root = workspace(&[]);
    symlink(outside.path().join("values"), root.path().join(".env")).unwrap();
    symlink(outside.path().join("shared"), root.path().join("config")).unwrap();
    symlink(root.path(), root.path().join("circle")).unwrap();
    assert_eq!(shown(&filter_in(&root), "linked77 folder77"), "# #");
}

#[test]
fn the_next_call_sees_an_edited_or_new_credential_file() {
    let root = workspace(&[(".env", "PASSWORD=first111"), ("api/a.js", "")]);
    // Only a folder that has stood still for a moment is remembered.
    std::thread::sleep(std::time::Duration::from_millis(100));
    let text = "first111 second22 third333";
    assert_eq!(shown(&filter_in(&root), text), "# second22 third333");
    fs::write(root.path().join(".env"), "PASSWORD=second22").unwrap();
    fs::write(root.path().join("api/.env"), "PASSWORD=third333").unwrap();
    assert_eq!(shown(&filter_in(&root), text), "first111 # #");
}

#[test]
fn a_secret_has_one_placeholder_and_counts_once_when_it_is_sent() {
    let filter = Filter::default();
    let whole = filter.mask_uncounted("login('hunter2x9')\npassword: hunter2x9\npassword: other3y8z");
    let placeholders: Vec<_> = whole.lines().map(|line| &line[line.find('[').unwrap()..][..15]).collect();
    assert_eq!(placeholders[0], placeholders[1]);
    assert_ne!(placeholders[1], placeholders[2]);
    assert_eq!(filter.masked(), 0);
    for line in whole.lines().take(2) {
        filter.mask(line);
    }
    assert_eq!(filter.masked(), 1);
}

#[test]
fn restoring_refuses_a_placeholder_that_is_foreign_or_mangled() {
    let filter = Filter::default();
    let original = "password: hunter2x9\n# shown as [masked-abcdef] or [masked]\n";
    let masked = filter.mask(original);
    assert_eq!(filter.restore(&format!("a\n{masked}"), original).unwrap(), format!("a\n{original}"));

    let own = &masked[10..25];
    let foreign = filter.mask("password: other3y8z")[10..].to_owned();
    for wrong in [&foreign, &own.to_uppercase(), &own[1..14], &own[..12], "[masked-000000]", "[masked-...]"] {
        assert_eq!(
            filter.restore(&masked.replace(own, wrong), original),
            Err(UnknownPlaceholder(wrong.into()))
        );
    }
    assert!(filter.restore("password: [masked]", "password: hunter2x9").is_err());
    assert_eq!(filter.restore("rows[masked]", "rows").unwrap(), "rows[masked]");
}

#[test]
fn a_file_that_holds_a_secret_and_its_placeholder_gets_both_back() {
    let filter = Filter::default();
    let original = format!("password: hunter2x9\n# {}\n", filter.mask("password: hunter2x9 was shown"));
    assert_eq!(filter.restore(&filter.mask(&original), &original).unwrap(), original);
}

#[test]
fn a_key_is_told_from_the_name_of_a_variable() {
    let keys =
        [["sk", "live", "AbC123secretXYZ"].join("_"), random("k", 32), format!("a{}", "3f9c".repeat(8))];
    for key in keys {
        assert!(looks_like_key(&key), "{key}");
    }
    for name in [
        "TABBIT_API_KEY",
        "my_key2",
        "K8S_E2E_S3_V2_KEY",
        "gatewayApiKeyForGpt4o",
        "npm_config_token",
        "SK_LIVE_KEY",
    ] {
        assert!(!looks_like_key(name), "{name}");
    }
}

/// Secrets, the signs that give them away, and noise, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let pieces = vec![
        format!("ghp_{}", random("j", 36)),
        random("known", 30),
        random("known", 14),
        random("line", 64),
        "-----BEGIN PRIVATE KEY-----".into(),
        "-----END PRIVATE KEY-----".into(),
        "--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n".into(),
        "user,password\n".into(),
    ];
    let signs = r#"password|token|Cookie: a=|hunter2x9|a://u:|\[masked-abc123\]|\r\n|\\n|[-+@=:,"' \n]"#;
    let piece = prop_oneof![2 => prop::sample::select(pieces), 6 => signs, 1 => ".{0,4}"];
    // Only what lies near a placeholder is read twice, so some texts are made long.
    (prop::collection::vec(piece, 0..40), 0..2_usize)
        .prop_map(|(pieces, long)| "plain words\n".repeat(50 * long) + &pieces.concat())
}

proptest! {
    #![proptest_config(crate::text::seeded())]

    #[test]
    fn masking_keeps_the_lines_settles_at_once_and_can_be_undone(text in jumble()) {
        let filter = Filter::new(None, &[random("known", 30)]);
        let masked = filter.mask(&text);
        let count = filter.masked();
        prop_assert!(!masked.contains(&random("known", 14)));
        prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        prop_assert_eq!(&filter.mask(&masked), &masked);
        prop_assert_eq!(filter.masked(), count);
        prop_assert_eq!(filter.restore(&masked, &text), Ok(text.clone()));
    }

    #[test]
    fn a_known_value_is_masked_whatever_surrounds_it(secret in "[a-z]{4}[0-9]{4}[!-~]{0,12}é?", before: String, after: String) {
        prop_assume!(!value::is_reference(&secret) && !value::is_location(&secret));
        let text = [&*before, &secret, &after].concat();
        prop_assert!(!Filter::new(None, std::slice::from_ref(&secret)).mask(&text).contains(&secret));
    }
}
