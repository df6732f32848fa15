use std::fs::{self, File};
use std::path::Path;

use miesc_toolchain::{Confinement, Error, Output, Process, Program};
use tempfile::tempdir;

use crate::{never, script};

fn unconfined() -> Confinement {
    Confinement::Unconfined("a test asked for it".to_owned())
}

fn shell(dir: &Path, body: &str) -> Process {
    Program::new("/bin/sh".into()).process(dir).args(["-c", body])
}

#[test]
fn passes_input_and_collects_output() {
    let dir = tempdir().unwrap();
    let output = shell(dir.path(), "cat; echo oops >&2").input("é".repeat(1 << 20).into_bytes()).run(&never).unwrap();
    assert_eq!((output.stdout.len(), output.stderr.as_str()), (2 << 20, "oops\n"));
}

#[test]
fn inherits_no_variables() {
    let dir = tempdir().unwrap();
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some());
    assert_eq!(shell(dir.path(), "echo \"[$CARGO_PKG_NAME]\"").run(&never).unwrap().stdout, "[]\n");
}

#[test]
fn a_crash_is_told_by_its_last_words() {
    let dir = tempdir().unwrap();
    let body = r"printf 'Traceback (most recent call last):\n  File x\nKeyError: 7\n' >&2; exit 3";
    let error = shell(dir.path(), body).run(&never).and_then(Output::success).unwrap_err();
    assert_eq!(error.to_string(), "sh failed (exit status: 3): KeyError: 7");
}

#[test]
fn a_flood_is_stopped() {
    let dir = tempdir().unwrap();
    let error = shell(dir.path(), "while :; do echo flood; done").output_limit(10_000).run(&never).unwrap_err();
    assert!(matches!(error, Error::Flooded { .. }), "{error}");
}

#[test]
fn a_missing_program_is_named() {
    let dir = tempdir().unwrap();
    let error = Process::trusted(&dir.path().join("absent"), dir.path()).run(&never).unwrap_err();
    assert!(error.to_string().starts_with("cannot run absent: "), "{error}");
}

#[test]
fn a_program_that_needs_the_users_files_runs_unconfined() {
    let (dir, home) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(home.path().join("version"), "shim 1.2.3").unwrap();
    let shim = script(dir.path(), &format!("cat '{}/version'", home.path().display()));
    let (program, version) = Program::adopt(shim).unwrap();
    assert_eq!(version.to_string(), "1.2.3");
    assert!(program.confinement().why_unconfined().is_some());
}

/// Runs a script whose grandchild holds a lock for an hour. The lock is free once that process has died.
#[cfg(target_os = "linux")]
fn assert_leaves_nothing(confinement: Confinement, launcher: &str, ending: &str) -> Result<Output, Error> {
    let dir = tempdir().unwrap();
    let body = format!(
        "{launcher} flock lock sh -c 'touch held; sleep 3600' &
        until [ -e held ]; do sleep 0.01; done; {ending}"
    );
    let program = Program::new("/bin/sh".into()).with_confinement(confinement);
    let outcome = program.process(dir.path()).args(["-c", &body]).run(&|| dir.path().join("stop").exists());
    let lock = File::open(dir.path().join("lock")).unwrap();
    let is_free = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        lock.try_lock().is_ok()
    };
    assert!((0..1000).any(is_free), "a process survived");
    outcome
}

#[test]
#[cfg(target_os = "linux")]
fn a_stop_ends_the_whole_tree() {
    for confinement in [unconfined(), Confinement::available().clone()] {
        for launcher in ["", "setsid"] {
            let outcome = assert_leaves_nothing(confinement.clone(), launcher, "touch stop; wait");
            assert!(matches!(outcome, Err(Error::Stopped)), "{outcome:?}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn background_jobs_end_with_their_parent() {
    for confinement in [unconfined(), Confinement::available().clone()] {
        assert!(assert_leaves_nothing(confinement, "", "exit 0").unwrap().status.success());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_hides_files_and_the_network() {
    assert_eq!(Confinement::available().why_unconfined(), None, "this test needs a working bubblewrap");
    let (work, hidden, shown) = (tempdir().unwrap(), tempdir().unwrap(), tempdir().unwrap());
    for dir in [&hidden, &shown] {
        fs::write(dir.path().join("file"), "").unwrap();
    }
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let bash = Program::new("/bin/bash".into()).reading(shown.path());
    let succeeds = |program: &Program, body: &str| {
        program.process(work.path()).args(["-c", body]).run(&never).unwrap().status.success()
    };

    assert!(succeeds(&bash, &format!("cp '{}/file' copy", shown.path().display())));
    assert!(work.path().join("copy").exists());
    for forbidden in [
        format!("cat '{}/file'", hidden.path().display()),
        format!("touch '{}/file'", shown.path().display()),
        format!(": >/dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port()),
    ] {
        assert!(!succeeds(&bash, &forbidden), "{forbidden}");
        assert!(succeeds(&bash.clone().with_confinement(unconfined()), &forbidden), "{forbidden}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_stays_in_our_process_group_and_has_no_terminal() {
    let dir = tempdir().unwrap();
    // Inside, a group or a session whose leader is outside shows as 0.
    let body = "cut -d' ' -f5 /proc/1/stat; cut -d' ' -f6 /proc/$$/stat; echo $$; stat -c %t:%T /dev/tty";
    let output = shell(dir.path(), body).run(&never).unwrap();
    let [group_of_first, session, own_id, device] = output.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{output:?}")
    };
    assert_eq!((group_of_first, session, device), ("0", own_id, "1:3"));
}

#[test]
fn what_a_stopped_program_printed_is_kept() {
    let dir = tempdir().unwrap();
    let ending =
        shell(dir.path(), "echo found; touch stop; sleep 3600").run_until(&|| dir.path().join("stop").exists());
    assert!(matches!(&ending, Ok(miesc_toolchain::Ending::Stopped { stdout }) if stdout == "found\n"), "{ending:?}");
}
