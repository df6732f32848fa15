//! Small programs, `fixtures/probes`, in which a bug or a safeguard is not in its textbook form.
//!
//! `NAME.bad.sol` must get a finding at Medium or above, of whichever rule, and `NAME.safe.sol` must get none.

use std::sync::LazyLock;

use crate::scanned::{OPENZEPPELIN_5, SOLADY, Scanned, scan_folder};

pub(crate) static PROBES: LazyLock<Vec<Scanned>> =
    LazyLock::new(|| scan_folder("probes", &[OPENZEPPELIN_5[0], SOLADY]));

#[test]
fn each_bad_probe_gets_a_finding() {
    let mut missed = Vec::new();
    for probe in PROBES.iter().filter(|probe| !probe.name.ends_with(".safe.sol")) {
        // A probe is too small to have a way out for its ether, which is not the bug that it is about.
        if probe.serious().all(|finding| finding.check == "locked-ether") {
            missed.push(&probe.name);
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn no_safe_probe_gets_a_finding() {
    let mut raised = Vec::new();
    for probe in PROBES.iter().filter(|probe| probe.name.ends_with(".safe.sol")) {
        raised.extend(
            probe.serious().map(|it| format!("{}:{}: {}: {}", probe.name, probe.line(it), it.check, it.message)),
        );
    }
    assert!(raised.is_empty(), "{}", raised.join("\n"));
}
