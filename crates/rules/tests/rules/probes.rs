//! Small programs, `fixtures/probes`, in which a bug or a safeguard is not in its textbook form.
//!
//! `NAME.bad.sol` must get a finding at Medium or above, of whichever rule, and `NAME.safe.sol` must get none.

use std::sync::LazyLock;

use crate::scanned::{OPENZEPPELIN_5, SOLADY, SOLMATE, Scanned, scan_folder};

/// A probe is too small to have a way out for its ether, or a setter for each address.
const SIDE_EFFECTS_OF_BREVITY: [&str; 2] = ["locked-ether", "uninitialized-state"];

pub(crate) static PROBES: LazyLock<Vec<Scanned>> =
    LazyLock::new(|| scan_folder("probes", &[OPENZEPPELIN_5[0], SOLADY, SOLMATE]));

#[test]
fn each_bad_probe_gets_a_finding() {
    let mut missed = Vec::new();
    for probe in PROBES.iter().filter(|probe| !probe.name.ends_with(".safe.sol")) {
        if probe.serious().all(|finding| SIDE_EFFECTS_OF_BREVITY.contains(&finding.check.as_str())) {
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
