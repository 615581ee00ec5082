//! Passwords in addresses, and addresses that are passwords themselves.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::{Alphabet, ahead, behind, range_in};
use crate::secrets::{has_placeholder, value};

const LONGEST_LOGIN: usize = 400;
const PATH: Alphabet = Alphabet::alphanumeric_and("_-/:@%+");

/// Whoever knows the rest of such an address can post with it.
const WEBHOOKS: [&str; 7] = [
    "hooks.slack.com/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "api.telegram.org/bot",
    ".webhook.office.com/",
    "open.feishu.cn/open-apis/bot/v2/hook/",
    "hooks.zapier.com/hooks/",
];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_secret = |password: &&str| {
        let is_made_up = value::is_stock(password) || value::is_example(password) || password.len() < 4;
        !is_made_up && !value::is_reference(password) && !has_placeholder(password)
    };
    let mut found: Vec<_> = url_passwords(text)
        .chain(curl_passwords(text))
        .filter(is_secret)
        .map(|part| range_in(text, part))
        .collect();
    for webhook in WEBHOOKS {
        let mut read = 0;
        for start in memmem::find_iter(text.as_bytes(), webhook).map(|start| start + webhook.len()) {
            if start < read {
                continue;
            }
            let rest = &text[start..];
            let path = &rest[PATH.run_around(rest, 0)];
            read = start + path.len();
            if path.len() >= 24 && path.contains(char::is_numeric) {
                found.push(start..read);
            }
        }
    }
    found
}

/// What stands between `://user:` and `@host`, or a token in the user's place.
pub fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|scheme_end| {
        let rest = ahead(text, scheme_end + 3, LONGEST_LOGIN);
        memchr(b'@', rest.as_bytes())?;
        let url =
            rest.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '<' | '>')).next()?;
        // People leave `@`, `#` and `/` in passwords unescaped.
        let first_at = url.find('@')?;
        let end = url[first_at..].find(['?', ',', ';']).map_or(url.len(), |end| first_at + end);
        let (login, _) = url[..end].split("/@").next()?.rsplit_once('@')?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_port = after_port.len() < password.len() && after_port.starts_with(['/', '?', ',']);
        if user.contains(['/', '?', '[']) || is_port {
            None
        } else if value::is_generated(user) && (password.is_empty() || password == "x-oauth-basic") {
            Some(user)
        } else {
            // Sample set-ups give the user and the password one plain word.
            Some(password)
                .filter(|&password| !password.is_empty() && (password != user || value::is_decorated(user)))
        }
    })
}

/// `curl -u user:password`
fn curl_passwords(text: &str) -> impl Iterator<Item = &str> {
    let options = [" -u ", " --user "].into_iter();
    let starts = options
        .flat_map(|option| memmem::find_iter(text.as_bytes(), option).map(|start| start + option.len()));
    starts.filter(|&start| behind(text, start, LONGEST_LOGIN).contains("curl ")).filter_map(|start| {
        let login = ahead(text, start, LONGEST_LOGIN).split_whitespace().next()?;
        Some(login.trim_matches(['"', '\'']).split_once(':')?.1)
    })
}
