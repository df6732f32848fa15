//! Fetching compilers, with a loopback server in the place of the official site.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;

use miesc_toolchain::{CompilerOptions, Compilers, Error, Solc, Store};
use semver::Version;
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::{TempDir, tempdir};

use crate::never;

/// One that a developer is unlikely to have already.
const VERSION: Version = Version::new(0, 6, 3);
const BUILD: &str = "#!/bin/sh\necho 'Version: 0.6.3+commit.8dda9521.Linux.g++'\n";

/// Publishes the hash of [`BUILD`], and serves `download` for it.
fn mirror(download: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let path = "solc-v0.6.3+commit.8dda9521";
    let builds = json!([
        { "path": "solc-v0.6.3-pre", "version": "0.6.3", "prerelease": "pre", "sha256": "0x00" },
        { "path": path, "version": "0.6.3", "sha256": format!("0x{:x}", Sha256::digest(BUILD)) },
    ]);
    let list = json!({ "builds": builds, "releases": { "0.6.3": path } }).to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: String =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let body = if head.contains(&format!("/{path} ")) { download } else { &list };
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
                .unwrap();
        }
    });
    address
}

fn fetch(home: &TempDir, mirror: String, offline: bool) -> (Result<Solc, Error>, Vec<String>) {
    let options = CompilerOptions { mirror: Some(mirror), offline, ..CompilerOptions::default() };
    let notices = Mutex::new(Vec::new());
    let notify = |notice| notices.lock().unwrap().push(notice);
    let solc = Compilers::new(Store::under(home.path()).unwrap(), options).get(&VERSION, &never, &notify);
    (solc, notices.into_inner().unwrap())
}

#[test]
fn a_native_build_is_fetched_once_and_never_offline() {
    let (home, mirror) = (tempdir().unwrap(), mirror(BUILD));
    let (refused, notices) = fetch(&home, mirror.clone(), true);
    assert!(matches!(refused, Err(Error::Offline(_))) && notices.is_empty());

    let (solc, notices) = fetch(&home, mirror.clone(), false);
    assert_eq!(std::fs::read_to_string(solc.unwrap().program.path()).unwrap(), BUILD);
    assert_eq!(notices, [format!("fetching solc 0.6.3 from {mirror}")]);

    let (solc, notices) = fetch(&home, mirror, true);
    assert!(!solc.unwrap().is_js && notices.is_empty());
}

#[test]
fn a_build_with_the_wrong_hash_is_discarded_for_solc_js() {
    let home = tempdir().unwrap();
    let (solc, notices) = fetch(&home, mirror("#!/bin/sh\necho 0.6.3 altered\n"), false);
    assert!(solc.unwrap().is_js);
    assert!(notices[1].contains("was discarded: its SHA-256 is"), "{notices:?}");
    assert_eq!(Store::under(home.path()).unwrap().get("solc", &VERSION), None);
}

#[test]
fn a_mirror_that_is_down_gives_way_to_solc_js() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mirror = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let home = tempfile::Builder::new().prefix("Zoë's home ").tempdir().unwrap();
    let (solc, notices) = fetch(&home, mirror, false);
    assert_eq!(solc.unwrap().program.version().unwrap(), VERSION);
    assert!(notices[1].starts_with("cannot download "), "{notices:?}");
    assert_eq!(notices[2], "fetching solc-js 0.6.3 from npm");
}
