//! Where the model server is, and whether that is on this machine.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ureq::http::Uri;

const OLLAMA_PORT: u16 = 11434;

/// A server's root, read as Ollama reads `OLLAMA_HOST`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    root: String,
    is_loopback: bool,
}

impl Address {
    /// No name is looked up to decide this, since the answer could change before the next request.
    pub(crate) fn is_loopback(&self) -> bool {
        self.is_loopback
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected an address such as http://127.0.0.1:11434";
        let text = text.trim().trim_matches(['"', '\'']).trim();
        let (scheme, default_port, rest) = match text.split_once("://") {
            None => ("http", OLLAMA_PORT, text),
            Some(("http", rest)) => ("http", 80, rest),
            Some(("https", rest)) => ("https", 443, rest),
            Some(_) => return Err(EXPECTED),
        };
        let rest = match rest.parse::<Ipv6Addr>() {
            Ok(bare) => format!("[{bare}]"),
            Err(_) if rest.is_empty() || rest.starts_with(':') => format!("127.0.0.1{rest}"),
            Err(_) => rest.to_owned(),
        };
        let uri: Uri = format!("{scheme}://{rest}").parse().map_err(|_| EXPECTED)?;
        let authority = uri.authority().filter(|it| !it.as_str().contains('@') && uri.query().is_none());
        let authority = authority.ok_or(EXPECTED)?;
        let port = match authority.as_str().strip_prefix(authority.host()) {
            Some("") => default_port,
            _ => authority.port_u16().ok_or(EXPECTED)?,
        };
        let (host, is_loopback) = match ip_of(authority.host()) {
            Some(IpAddr::V4(ip)) => (ip.to_string(), ip.is_loopback()),
            Some(IpAddr::V6(ip)) => (format!("[{ip}]"), ip.is_loopback()),
            None => (authority.host().to_owned(), false),
        };
        // Ollama also answers under `/v1`, where its cloud models cannot be told from its own.
        let path = uri.path().trim_end_matches('/').trim_end_matches("/v1");
        Ok(Self { root: format!("{scheme}://{host}:{port}{path}"), is_loopback })
    }
}

/// A server that listens on every address is reached on loopback.
fn ip_of(host: &str) -> Option<IpAddr> {
    if host.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    Some(match host.trim_matches(['[', ']']).parse::<IpAddr>().ok()?.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    })
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_ollama_reads_them() {
        for (text, root, is_loopback) in [
            ("", "http://127.0.0.1:11434", true),
            (" \"0.0.0.0\" ", "http://127.0.0.1:11434", true),
            (":8080", "http://127.0.0.1:8080", true),
            ("http://LocalHost", "http://127.0.0.1:80", true),
            ("::", "http://[::1]:11434", true),
            ("[::ffff:127.0.0.2]:1", "http://127.0.0.2:1", true),
            ("http://127.0.0.1:8080/llm/v1/", "http://127.0.0.1:8080/llm", true),
            ("https://localhost.example", "https://localhost.example:443", false),
            ("127.0.0.1.example", "http://127.0.0.1.example:11434", false),
            ("192.0.2.1", "http://192.0.2.1:11434", false),
        ] {
            assert_eq!(text.parse(), Ok(Address { root: root.to_owned(), is_loopback }), "{text}");
        }
        for text in ["http://127.0.0.1@host.example", "127.0.0.1:99999", "ftp://127.0.0.1", "a b", "localhost/?a"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
