//! A gateway's address, as people write or paste it.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::Deserialize;
use url::{Host, Position, Url};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Address {
    origin: Url,
    /// The path that `/chat/completions` and `/models` follow, such as `/v1`.
    base: String,
}

const CHAT: &str = "/chat/completions";
/// What clings to an address that was copied out of a sentence or a file.
const PUNCTUATION: [char; 14] = ['"', '\'', '`', '“', '”', '‘', '’', '「', '」', '<', '>', ',', ';', '.'];

impl Address {
    pub fn parse(typed: &str) -> Option<Self> {
        let mut origin = with_scheme(&tidy(typed)?)?;
        let is_plain =
            origin.username().is_empty() && origin.password().is_none() && origin.query().is_none();
        if !is_plain || !matches!(origin.scheme(), "http" | "https") || origin.port() == Some(0) {
            return None;
        }
        match origin.host()? {
            Host::Domain(name) if name.ends_with(PUNCTUATION) => {
                let name = name.trim_end_matches(PUNCTUATION).to_owned();
                origin.set_host(Some(&name)).ok()?;
            }
            // A scheme that lost its colon or a slash.
            Host::Domain("http" | "https") => return None,
            // Servers print the address that they listen on, and Windows cannot connect to it.
            Host::Ipv4(Ipv4Addr::UNSPECIFIED) => origin.set_ip_host(Ipv4Addr::LOCALHOST.into()).ok()?,
            Host::Ipv6(Ipv6Addr::UNSPECIFIED) => origin.set_ip_host(Ipv6Addr::LOCALHOST.into()).ok()?,
            _ => {}
        }
        let segments = origin.path_segments()?.filter(|segment| !segment.is_empty());
        let base = base_of(&segments.flat_map(|segment| ["/", segment]).collect::<String>());
        origin.set_path("");
        origin.set_fragment(None);
        Some(Self { origin, base })
    }

    pub fn chat(&self) -> Url {
        self.at(&self.base, CHAT)
    }

    pub fn models(&self) -> Url {
        self.at(&self.base, "/models")
    }

    pub fn unlisted_model(&self) -> Url {
        self.at(&self.base, "/models/none")
    }

    pub fn health(&self) -> Url {
        self.native("/healthz")
    }

    /// A route of the server's own, beside the versioned API.
    pub fn native(&self, route: &str) -> Url {
        self.at(before_version(&self.base).unwrap_or(&self.base), route)
    }

    pub fn is_https(&self) -> bool {
        self.origin.scheme() == "https"
    }

    pub fn host(&self) -> Host<&str> {
        self.origin.host().expect("an http address has a host")
    }

    pub fn port(&self) -> u16 {
        self.origin.port_or_known_default().expect("an http address has a port")
    }

    /// A file name that every spelling of this listener shares.
    pub fn listener(&self) -> String {
        let host = match self.host() {
            Host::Ipv4(Ipv4Addr::LOCALHOST) | Host::Ipv6(Ipv6Addr::LOCALHOST) => "localhost".into(),
            host => host.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
        };
        format!("{host}-{}", self.port())
    }

    fn at(&self, base: &str, route: &str) -> Url {
        let mut url = self.origin.clone();
        url.set_path(&[base, route].concat());
        url
    }
}

/// Undoes what chat apps and Chinese keyboards do to an address.
fn tidy(typed: &str) -> Option<String> {
    let narrow = |c| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0),
        '。' => Some('.'),
        '\u{200B}' | '\u{FEFF}' => None,
        _ => Some(c),
    };
    let typed: String = typed.chars().filter_map(narrow).collect();
    let typed = typed.trim_matches(|c: char| c.is_whitespace() || PUNCTUATION.contains(&c));
    let typed = typed.split(':').map(str::trim).collect::<Vec<_>>().join(":");
    (!typed.contains(char::is_whitespace)).then_some(typed)
}

fn with_scheme(typed: &str) -> Option<Url> {
    if typed.contains("://") {
        return Url::parse(typed).ok();
    }
    // Neither a path nor a lone number may be read as a host.
    let authority = typed.split(['/', '\\']).next().filter(|authority| !authority.is_empty())?;
    let port = authority.trim_start_matches(':');
    if port.bytes().all(|byte| byte.is_ascii_digit()) {
        let port: u16 = port.parse().ok()?;
        return Url::parse(&format!("http://127.0.0.1:{port}{}", &typed[authority.len()..])).ok();
    }
    let plain = Url::parse(&format!("http://{typed}")).ok()?;
    let is_public = plain.port().is_none() && !authority.ends_with(":80") && !is_nearby(&plain.host()?);
    let is_named = authority.parse::<IpAddr>().is_err();
    if plain.port() == Some(443) || (is_public && is_named) {
        return Url::parse(&format!("https://{typed}")).ok();
    }
    Some(plain)
}

fn base_of(path: &str) -> String {
    if let Some(base) = path.strip_suffix(CHAT) {
        return base.into();
    }
    let routes = ["/models", "/completions", "/healthz", "/health"];
    let root = routes.iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path);
    // Google's base is `/v1beta/openai`.
    let is_versioned = before_version(root.trim_end_matches("/openai")).is_some();
    if is_versioned { root.into() } else { format!("{root}/v1") }
}

/// `/api` for `/api/v3` or `/api/v1beta`.
fn before_version(path: &str) -> Option<&str> {
    let (root, last) = path.rsplit_once('/')?;
    let number = last.strip_prefix('v')?;
    let stage = number.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_stage = stage.is_empty() || stage.starts_with("alpha") || stage.starts_with("beta");
    (stage.len() < number.len() && is_stage).then_some(root)
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        Self::parse(&typed).ok_or("not an http or https address")
    }
}

/// The shortest spelling that means the same.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { origin, base } = self;
        let origin = &origin[..Position::BeforePath];
        let means_base = |path: &&str| base_of(path) == *base && !path.ends_with(PUNCTUATION);
        match base.strip_suffix("/v1").into_iter().chain([base.as_str()]).find(means_base) {
            Some(path) => write!(f, "{origin}{path}"),
            None => write!(f, "{origin}{base}{CHAT}"),
        }
    }
}

/// On this machine or its own network, where a proxy has no business.
pub fn is_nearby(host: &Host<&str>) -> bool {
    const ZONES: [&str; 7] =
        [".localhost", ".local", ".localdomain", ".lan", ".internal", ".home.arpa", ".ts.net"];
    match *host {
        Host::Ipv4(ip) => is_private(ip.into()),
        Host::Ipv6(ip) => is_private(ip.into()),
        Host::Domain(name) => !name.contains('.') || ZONES.iter().any(|zone| name.ends_with(zone)),
    }
}

pub fn is_private(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        // The last range is where Tailscale and its like live.
        IpAddr::V4(ip) => {
            ip.is_loopback()
                || ip.is_private()
                || ip.is_link_local()
                || matches!(ip.octets(), [100, 64..128, ..])
        }
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_paste_it() {
        let spellings: [(&str, &[&str]); 9] = [
            (
                "http://127.0.0.1:8787",
                &[
                    "127.0.0.1:8787",
                    "8787",
                    ":8787/v1",
                    "http://127.0.0.1:8787/",
                    "HTTP://127.0.0.1:8787//v1/",
                    "http://127.0.0.1:8787/v1/chat/completions",
                    "127.0.0.1:8787/v1/models",
                    "0.0.0.0:8787",
                    " \"http://127.0.0.1:8787\", ",
                    "“http：//127。0。0。1：８７８７”",
                    "<http://127.0.0.1: 8787>",
                    "http://127.0.0.1:8787/healthz",
                    "http://127.0.0.1:8787/#/",
                    "\u{FEFF}127.0.0.1:8787\r\n",
                ],
            ),
            ("http://[::1]:8080", &["[::1]:8080", "http://[::]:8080/v1"]),
            ("http://localhost:11434", &["localhost:11434", "LocalHost:11434/v1"]),
            ("http://nas.local/llm", &["nas.local/llm/", "http://nas.local:80/llm/v1/models"]),
            ("https://llm.example", &["llm.example/v1", "llm.example:443"]),
            ("http://llm.example", &["llm.example:80"]),
            ("https://llm.example/api/v3", &["llm.example/api/v3/", "llm.example/api/v3/chat/completions"]),
            ("https://llm.example/v1beta/openai", &["llm.example/v1beta/openai/chat/completions"]),
            ("http://localhost:3000/api/chat/completions", &["localhost:3000/api/chat/completions/"]),
        ];
        for (normal, typed) in spellings {
            for typed in typed.iter().chain([&normal]) {
                assert_eq!(
                    Address::parse(typed).map(|address| address.to_string()).as_deref(),
                    Some(normal),
                    "{typed}"
                );
            }
        }
    }

    #[test]
    fn what_is_no_plain_web_address_is_refused() {
        let refused = [
            "",
            "not a url",
            "ftp://host",
            "http://",
            "http//host:1",
            "http:/host",
            "/v1",
            "host:99999",
            "70000",
            "host:0",
            "http://me:secret@host",
            "me@host",
            "host:1/v1?key=secret",
        ];
        for typed in refused {
            assert_eq!(Address::parse(typed), None, "{typed}");
        }
    }

    #[test]
    fn routes_follow_the_prefix_and_the_version() {
        let routes = |typed| {
            let address = Address::parse(typed).unwrap();
            [address.chat(), address.models(), address.health()].map(|url| url.path().to_owned())
        };
        assert_eq!(routes("host:1"), ["/v1/chat/completions", "/v1/models", "/healthz"]);
        assert_eq!(routes("host:1/vllm"), ["/vllm/v1/chat/completions", "/vllm/v1/models", "/vllm/healthz"]);
        assert_eq!(routes("host:1/api/v3"), ["/api/v3/chat/completions", "/api/v3/models", "/api/healthz"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn the_normal_form_means_the_same(
            typed in r"(https?://)?(host|a\.b|\[::1\]|0\.0\.0\.0)\.?(:(80|443|8787))?(/(v1|v3|openai|models|health|chat|completions|中|a\.|'|%20|)){0,5}/?"
        ) {
            if let Some(address) = Address::parse(&typed) {
                assert_eq!(Address::parse(&address.to_string()), Some(address));
            }
        }
    }
}
