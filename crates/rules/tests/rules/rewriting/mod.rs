//! A rewrite that keeps a fixture's bugs and its near misses must keep its findings at Medium and above.
//!
//! Each rewrite is a test. It edits every fixture's text without moving a line, so findings compare by line and rule.

mod additions;
mod editor;
mod refactorings;

use std::collections::BTreeSet;

use miesc_engine::Analyzer;
use miesc_rules::ANALYZERS;

use crate::scanned::{FIXTURES, REVIEWS, Scanned};
use editor::Editor;

struct Rewrite {
    name: &'static str,
    apply: fn(&mut Editor),
    /// The rules whose bug the rewrite really fixes or causes, each with the reason. Their findings are not compared.
    unsuited: &'static [(&'static str, &'static str)],
    /// A rewrite that changed few fixtures would pass without showing anything.
    least_percent_changed: usize,
}

/// What new state variables really do to a proxy or an implementation.
const HURT_BY_NEW_STATE: &[(&str, &str)] = &[
    ("constructor-state", "a proxy does not get the value that a new variable is declared with"),
    ("proxy-slot-clash", "a new variable of a proxy lies in a slot of its implementation"),
];

fn serious_findings(scanned: &Scanned) -> BTreeSet<(u32, &str)> {
    scanned.serious().map(|finding| (scanned.line(finding), finding.check.as_str())).collect()
}

impl Rewrite {
    fn assert_keeps_findings(&self) {
        let checks: Vec<_> = ANALYZERS.iter().flat_map(|analyzer| analyzer.checks()).collect();
        for (rule, _) in self.unsuited {
            assert!(checks.iter().any(|check| check.name == *rule), "{rule} is no rule");
        }
        let (mut changed, mut faults) = (0, Vec::new());
        for original in FIXTURES.iter().chain(&*REVIEWS) {
            let text = editor::rewrite(original.text(), self.apply);
            if text != original.text() {
                assert_eq!(text.lines().count(), original.text().lines().count(), "lines moved in\n{text}");
                changed += 1;
                faults.extend(self.faults(original, &Scanned::of_text(&original.name, &text)));
            }
        }
        let total = FIXTURES.len() + REVIEWS.len();
        println!("{} changes {changed} of {total} fixtures", self.name);
        assert!(100 * changed >= self.least_percent_changed * total, "that is too few");
        assert!(faults.is_empty(), "{} findings differ\n\n{}", faults.len(), faults.join("\n\n"));
    }

    fn faults(&self, original: &Scanned, rewritten: &Scanned) -> Vec<String> {
        let (before, after) = (serious_findings(original), serious_findings(rewritten));
        let mut faults = Vec::new();
        for finding @ (line, rule) in before.symmetric_difference(&after) {
            if self.unsuited.iter().any(|(unsuited, _)| unsuited == rule) {
                continue;
            }
            let change = if before.contains(finding) { "is lost" } else { "appears" };
            let function = editor::function_at(rewritten.text(), *line);
            faults.push(format!("{}:{line}: {rule} {change} with {}\n{function}", original.name, self.name));
        }
        faults
    }
}

#[test]
fn a_cap_on_amounts_changes_no_finding() {
    let rewrite = Rewrite {
        name: "a cap on amounts",
        apply: additions::cap_amounts,
        unsuited: &[
            ("integer-overflow", "a sum or product of capped amounts cannot wrap"),
            ("unsafe-cast", "a capped amount fits in a narrower type"),
            ("arbitrary-storage-write", "a capped index cannot reach the slots of other variables"),
        ],
        least_percent_changed: 35,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn a_pause_flag_changes_no_finding() {
    let rewrite = Rewrite {
        name: "a pause flag",
        apply: additions::add_pause_flag,
        unsuited: const {
            &[
                HURT_BY_NEW_STATE[0],
                HURT_BY_NEW_STATE[1],
                ("uncalled-function", "a contract that deploys another never calls that one's new `pause`"),
            ]
        },
        least_percent_changed: 65,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn a_non_zero_check_changes_no_finding() {
    let rewrite = Rewrite {
        name: "a non-zero check",
        apply: additions::refuse_zero,
        unsuited: &[("zero-signer", "refusing the zero address as the signer is the fix")],
        least_percent_changed: 50,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn an_event_changes_no_finding() {
    let rewrite = Rewrite { name: "an event", apply: additions::emit_event, unsuited: &[], least_percent_changed: 65 };
    rewrite.assert_keeps_findings();
}

#[test]
fn a_logging_call_changes_no_finding() {
    let rewrite = Rewrite {
        name: "a logging call",
        apply: additions::call_logger,
        unsuited: HURT_BY_NEW_STATE,
        least_percent_changed: 65,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn a_scaled_amount_changes_no_finding() {
    let rewrite = Rewrite {
        name: "a scaled amount",
        apply: refactorings::scale_amounts,
        unsuited: &[
            ("unbounded-initial-value", "a setter that scales its argument has another limit"),
            ("inconsistent-scale", "a power of ten in the product changes the scale"),
            ("precision-loss", "scaling the numerator first is the fix"),
        ],
        least_percent_changed: 30,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn an_amount_less_a_fee_changes_no_finding() {
    let rewrite = Rewrite {
        name: "an amount less a fee",
        apply: refactorings::deduct_fee,
        unsuited: &[("unbounded-initial-value", "a setter that lowers its argument has another limit")],
        least_percent_changed: 35,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn an_extracted_helper_changes_no_finding() {
    let rewrite = Rewrite {
        name: "an extracted helper",
        apply: refactorings::extract_helper,
        unsuited: &[("nested-lock", "it reports the guarded function's own call, which moves up a line")],
        least_percent_changed: 75,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn a_struct_argument_changes_no_finding() {
    let rewrite = Rewrite {
        name: "a struct argument",
        apply: refactorings::pass_struct,
        unsuited: &[
            ("proxy-selector-clash", "other parameters give a function another selector"),
            ("ignored-bound", "it goes by a parameter's name, and a shared struct may have fields for other functions"),
        ],
        least_percent_changed: 50,
    };
    rewrite.assert_keeps_findings();
}

#[test]
fn the_safe_erc20_form_changes_no_finding() {
    let rewrite = Rewrite {
        name: "the SafeERC20 form",
        apply: refactorings::use_safe_erc20,
        unsuited: &[
            ("unchecked-token-result", "the library checks the result"),
            ("incompatible-token", "the library accepts a token that returns nothing"),
        ],
        // About one fixture in eight moves a token.
        least_percent_changed: 7,
    };
    rewrite.assert_keeps_findings();
}
