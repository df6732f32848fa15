//! Guessed worlds with more than a plain token in them.

use crate::forge::Foundry;
use crate::*;

#[test]
fn odd_tokens_nfts_pools_and_feeds_have_stand_ins() {
    let project = Foundry::with(&Sources::new());
    project.write("src", &fixtures("stand-ins"));
    let report = project.audit(project.emitting(24_576));
    let marks: Vec<_> = marked(fixtures("stand-ins")).into_iter().map(|mark| format!("src/{mark}")).collect();
    assert_eq!(proofs(&report), marks);
    assert_eq!(project.emitted_failures(), outcomes(&report));

    let evidence =
        |contract| &proven(&report).find(|it| it.location.contract.as_deref() == Some(contract)).unwrap().evidence;
    assert!(
        evidence("Safe").outcome.as_ref().unwrap().ends_with("This takes a token that takes a fee on each transfer.")
    );
    assert!(evidence("Kiosk").assumptions.iter().any(|assumption| assumption.contains("an ERC-20 with 6 decimals")));
    let contracts = &report.coverage.execution.as_ref().unwrap().contracts;
    assert!(contracts.iter().all(|contract| contract.lines_reached == contract.lines), "{contracts:#?}");
}
