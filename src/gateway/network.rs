//! The way to a gateway: directly or through the user's proxy, and with which HTTP client.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;
use std::{io, iter};

use futures_util::future::select_ok;
use hyper_util::client::proxy::matcher::Matcher;
use once_cell::sync::OnceCell;
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, Response, StatusCode};
use tokio::net::{TcpSocket, lookup_host};
use tokio::time::timeout;
use url::Host;

use super::os;
use crate::address::{Address, is_nearby, is_private};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Hosts files often give `localhost` one family, and servers often listen on the other.
const LOCALHOST: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Plain,
    Tls,
    Proxy,
}

impl Route {
    pub async fn to(address: &Address) -> Self {
        if needs_proxy(address).await {
            Self::Proxy
        } else if address.is_https() {
            Self::Tls
        } else {
            Self::Plain
        }
    }

    pub fn client(self) -> reqwest::Result<&'static Client> {
        static CLIENTS: [OnceCell<Client>; 3] = [const { OnceCell::new() }; 3];
        CLIENTS[self as usize].get_or_try_init(|| {
            // This fails only when it has been done before.
            #[expect(deprecated, reason = "the other provider adds 2 MB to the addon")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let client = Client::builder()
                .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
                .redirect(Policy::custom(within_origin))
                .resolve_to_addrs("localhost", &LOCALHOST.map(|ip| SocketAddr::new(ip, 0)))
                // Shorter than servers keep an idle connection, so that none is reused as it closes.
                .pool_idle_timeout(Duration::from_secs(1));
            match self {
                // Loading the trust store takes longer than all the rest of a first probe.
                Self::Plain => client.no_proxy().tls_certs_only([]).build(),
                Self::Tls => client.no_proxy().build(),
                Self::Proxy => client.build(),
            }
        })
    }
}

/// Any other redirect would take the key and the task elsewhere, or drop the task.
fn within_origin(attempt: Attempt<'_>) -> Action {
    let keeps_body =
        [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT].contains(&attempt.status());
    let stays = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if keeps_body && stays && attempt.previous().len() < 4 { attempt.follow() } else { attempt.stop() }
}

async fn needs_proxy(address: &Address) -> bool {
    let intercepted =
        || address.chat().as_str().parse().is_ok_and(|uri| Matcher::from_env().intercept(&uri).is_some());
    if is_nearby(&address.host()) || !intercepted() {
        return false;
    }
    // An office's own names look public and are not.
    !resolve(address).await.is_ok_and(|sockets| sockets.iter().all(|socket| is_private(socket.ip())))
}

pub async fn resolve(address: &Address) -> io::Result<Vec<SocketAddr>> {
    let socket = |ip: IpAddr| SocketAddr::new(ip, address.port());
    let sockets = match address.host() {
        Host::Ipv4(ip) => vec![socket(ip.into())],
        Host::Ipv6(ip) => vec![socket(ip.into())],
        Host::Domain("localhost") => LOCALHOST.map(socket).into(),
        Host::Domain(name) => timeout(CONNECT_TIMEOUT, lookup_host((name, address.port()))).await??.collect(),
    };
    if sockets.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(sockets) }
}

/// Whether any of the sockets accepts a connection.
pub async fn listens(sockets: &[SocketAddr]) -> bool {
    let knock = |target: SocketAddr| async move {
        let socket = if target.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        if target.ip().is_loopback() {
            os::refuse_at_once(&socket);
        }
        socket.connect(target).await
    };
    match timeout(CONNECT_TIMEOUT, select_ok(sockets.iter().map(|&target| Box::pin(knock(target))))).await {
        Ok(outcome) => outcome.is_ok(),
        // Loopback loses no packets, so this is a listener with a full backlog.
        Err(_) => sockets.iter().all(|target| target.ip().is_loopback()),
    }
}

/// As much of a body as arrives, to about `limit` bytes and within `wait`.
pub async fn body_start(mut response: Response, limit: usize, wait: Duration) -> Vec<u8> {
    let mut body = Vec::new();
    let _ = timeout(wait, async {
        while body.len() < limit
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
    })
    .await;
    body
}

/// The innermost error; the outer ones only say that a request failed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hosts_beyond_the_local_network_may_be_proxied() {
        let nearby = |host: &&str| is_nearby(&Address::parse(&format!("http://{host}")).unwrap().host());
        let local = [
            "localhost",
            "127.8.8.8",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "192.168.1.9",
            "10.0.0.2",
            "172.20.0.1",
            "100.101.1.1",
            "[fd00::1]",
            "[fe80::1]",
            "gpu-box",
            "mac.local",
            "host.docker.internal",
        ];
        assert_eq!(local.into_iter().find(|host| !nearby(host)), None);
        let public =
            ["203.0.113.5", "172.32.0.1", "100.128.0.1", "[2001:db8::1]", "llm.example", "localhost.example"];
        assert_eq!(public.into_iter().find(nearby), None);
    }
}
