//! Fetching one file over HTTP.

use std::io::Read;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::{Error, Result, Stop};

/// Short, so that a network which swallows packets soon gives way to another source.
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(300);
const LARGEST_DOWNLOAD: u64 = 256 << 20;

/// Runs on a thread of its own, so that a stalled connection cannot delay a stop.
pub(crate) fn download(url: &str, stop: Stop) -> Result<Vec<u8>> {
    let (sender, receiver) = std::sync::mpsc::channel();
    let address = url.to_owned();
    std::thread::spawn(move || sender.send(get(&address)));
    while !stop() {
        if let Ok(outcome) = receiver.recv_timeout(Duration::from_millis(20)) {
            return outcome.map_err(|error| Error::Download { url: url.to_owned(), cause: error.to_string() });
        }
    }
    Err(Error::Stopped)
}

fn get(url: &str) -> std::result::Result<Vec<u8>, ureq::Error> {
    let config = ureq::Agent::config_builder().tls_config(TlsConfig::builder().root_certs(trusted_roots()).build());
    let config = config.timeout_resolve(Some(PATIENCE)).timeout_connect(Some(PATIENCE));
    let response = config.timeout_global(Some(LONGEST_DOWNLOAD)).build().new_agent().get(url).call()?;
    let mut body = Vec::new();
    response.into_body().into_with_config().limit(LARGEST_DOWNLOAD).reader().read_to_end(&mut body)?;
    Ok(body)
}

/// Mozilla's authorities and the machine's own, among which is that of a company's proxy.
fn trusted_roots() -> RootCerts {
    let machines = rustls_native_certs::load_native_certs().certs;
    let all = machines.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    RootCerts::new_with_certs(&all.map(|root| Certificate::from_der(root).to_owned()).collect::<Vec<_>>())
}
