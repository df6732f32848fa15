use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use miesc_toolchain::{Error, Store};
use semver::Version;

use crate::never;

const V1: Version = Version::new(1, 0, 0);

#[test]
fn a_failed_or_abandoned_install_does_not_count() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::under(home.path()).unwrap();
    assert!(store.get_or_install("tool", &V1, &never, |_| Err(Error::Stopped)).is_err());
    fs::create_dir_all(store.root().join("tool/1.0.0/half")).unwrap();
    assert_eq!((store.get("tool", &V1), store.versions("tool")), (None, vec![]));

    let dir = store.get_or_install("tool", &V1, &never, |_| Ok(())).unwrap();
    assert!(!dir.join("half").exists());
    assert_eq!(store.versions("tool"), [V1]);

    assert!(store.remove("tool", &never).unwrap());
    assert!(!dir.exists());
    assert!(!store.remove("tool", &never).unwrap());
}

#[test]
fn racing_installs_do_the_work_once() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::under(home.path()).unwrap();
    let installs = AtomicUsize::new(0);
    let fill = |_: &_| {
        installs.fetch_add(1, Ordering::Relaxed);
        std::thread::sleep(std::time::Duration::from_millis(50));
        Ok(())
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| store.get_or_install("tool", &V1, &never, fill).unwrap());
        }
    });
    assert_eq!(installs.into_inner(), 1);
}
