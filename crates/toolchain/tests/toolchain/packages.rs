//! Release archives from a loopback server, and the limits that every package runs under.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use base64::Engine;
use miesc_toolchain::{Error, Package, Published, Registry, Release, Store};
use semver::Version;
use sha2::{Digest, Sha256};

use crate::never;

fn archive(script: &str) -> Vec<u8> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("tool"), script).unwrap();
    Command::new("tar").args(["-czf", "-", "tool"]).current_dir(dir.path()).output().unwrap().stdout
}

/// Publishes the hashes of `published`, and serves `served` for it.
fn site(published: &[u8], served: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, hash) = (format!("http://{}", listener.local_addr().unwrap()), Sha256::digest(published));
    let digest = base64::engine::general_purpose::STANDARD.encode(hash);
    let bundle =
        serde_json::json!({ "messageSignature": { "messageDigest": { "algorithm": "SHA2_256", "digest": digest } } });
    let files = [
        ("", served),
        (".sha256", format!("{hash:x} *tool.tar.gz\n").into()),
        (".sigstore.json", bundle.to_string().into()),
    ];
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: String =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let file = files
                .iter()
                .find(|(ending, _)| head.contains(&format!(" /org/tool/releases/download/v1/tool.tar.gz{ending} ")));
            let (status, body) = file.map_or((404, &[][..]), |(_, body)| (200, body));
            write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())
                .unwrap();
            stream.write_all(body).unwrap();
        }
    });
    address
}

#[test]
fn a_release_is_installed_only_if_its_hash_is_the_published_one() {
    let genuine = archive("#!/bin/sh\necho tool 1.0.0\n");
    for hash in [Published::Checksum, Published::Sigstore] {
        let release =
            Release { repository: "org/tool", tag: "v1", archives: &[(OS, ARCH, "tool.tar.gz")], hash, with: &[] };
        let package = Package::new("tool", Version::new(1, 0, 0), Registry::Release(release));
        let home = tempfile::tempdir().unwrap();
        let store = Store::under(home.path()).unwrap();
        let install = |site: Option<String>| package.install(&store, site.as_deref(), &never);

        assert!(install(None).unwrap_err().is_out_of_reach());
        assert!(install(Some(site(&genuine, genuine.clone()) + "/elsewhere")).unwrap_err().is_out_of_reach());
        let forged = install(Some(site(&genuine, archive("#!/bin/sh\necho forged 1.0.0\n")))).unwrap_err();
        assert!(
            matches!(forged, Error::WrongHash { .. }) && !forged.is_out_of_reach() && store.versions("tool").is_empty()
        );
        assert_eq!(install(Some(site(&genuine, genuine.clone()))).unwrap().program.version().unwrap(), package.version);
    }
}

#[test]
fn every_way_to_a_store_comes_to_one_path() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("real")).unwrap();
    std::os::unix::fs::symlink("real", home.path().join("link")).unwrap();
    let [real, linked] = ["real/new", "link/new"].map(|path| Store::under(&home.path().join(path)).unwrap());
    assert_eq!(real.root(), linked.root());
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_that_swells_is_stopped() {
    let process = miesc_toolchain::Process::trusted("/bin/sh".as_ref(), &std::env::temp_dir());
    let hog = process.args(["-c", "python3 -c 'import time; held = b\"x\" * (64 << 20); time.sleep(100)'; :"]);
    assert!(matches!(hog.memory_limit(32 << 20).run(&never), Err(Error::Swollen { .. })));
}
