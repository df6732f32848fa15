use crate::*;

const CALL: &str = "(bool ";
const FUNCTION: &str = "function withdraw";

/// The bank, with a line put before the one that has `marker`.
fn before(marker: &str, comment: &str) -> String {
    BANK.replacen(marker, &format!("{comment}\n{marker}"), 1)
}

fn warnings(report: &Value) -> Vec<&str> {
    items(&report["coverage"]["problems"]).map(|problem| text(&problem["reason"])).collect()
}

#[test]
fn our_comments_and_other_tools_suppress_the_merged_finding() {
    let on_the_line = |comment: &str| BANK.replacen("(\"\");", &format!("(\"\"); {comment}"), 1);
    for source in [
        on_the_line("// miesc-ignore reentrancy: known callers"),
        before(CALL, "// miesc-ignore SWC-107: known callers\n// More words."),
        before(FUNCTION, "/* miesc-ignore reentrancy: known callers */"),
        before(FUNCTION, "// miesc-ignore-start reentrancy: known callers") + "// miesc-ignore-end",
        before(CALL, "// slither-disable-next-line reentrancy-eth"),
        before(FUNCTION, "// slither-disable-next-line timestamp,reentrancy-eth"),
        before(FUNCTION, "// slither-disable-start all"),
        before(CALL, "// aderyn-fp-next-line(reentrancy-state-change)"),
        before(CALL, "// wake-disable-next-line reentrancy"),
        on_the_line("// solhint-disable-line reentrancy"),
    ] {
        let tree = Tree::of(&[("Bank.sol", &source)]);
        let (code, report) = tree.scan(&[]);
        assert_eq!((code, text(&reentrancy(&report)["status"])), (0, "suppressed"), "{source}");
        assert_eq!((&report["summary"]["suppressed"]["High"], warnings(&report)), (&1.into(), vec![]));
        assert_eq!(tree.scan(&["--no-project-config"]).0, 1);
    }
}

#[test]
fn a_comment_reaches_no_further_than_its_place_and_its_meaning() {
    for source in [
        before("function deposit", "// miesc-ignore reentrancy: another function"),
        before(CALL, "// slither-disable-next-line reentrancy-events"),
        before(CALL, "// solhint-disable-next-line avoid-low-level-calls"),
        before(CALL, "string memory s = \"// miesc-ignore reentrancy: no comment\";"),
        before(FUNCTION, "// wake-disable reentrancy\n// wake-enable reentrancy"),
        format!("/* solhint-disable */\n{BANK}"),
    ] {
        assert_eq!(Tree::of(&[("Bank.sol", &source)]).scan(&[]).0, 1, "{source}");
    }
}

#[test]
fn forge_s_comments_cover_the_next_item() {
    let source = "pragma solidity 0.8.30; contract C {\n/// forge-lint: disable-next-item(unchecked-call)\n\
                  function f(address a) external {\na.call('');\n}\nfunction g(address a) external { a.call(''); } }";
    let report = Tree::of(&[("C.sol", source)]).scan(&[]).1;
    let unchecked = items(&report["findings"]).filter(|finding| finding["type"] == "unchecked-call");
    assert_eq!(unchecked.map(|finding| text(&finding["status"])).collect::<Vec<_>>(), ["suppressed", "open"]);
}

#[test]
fn another_tool_s_comment_may_name_any_check_of_its_adapter() {
    let source = "pragma solidity 0.8.30; contract C { function f(address a) external {\n\
                  a.delegatecall(''); // aderyn-ignore(delegate-call-unchecked-address)\n}\n\
                  // aderyn-ignore-next-line(tautology-or-contradiction)\n\
                  function g(uint n) external pure returns (bool) { return n >= 0; } }";
    let report = Tree::of(&[("C.sol", source)]).scan(&[]).1;
    for weakness in ["untrusted-delegatecall", "constant-condition"] {
        let finding = items(&report["findings"]).find(|finding| finding["type"] == weakness).expect(weakness);
        assert_eq!(finding["status"], "suppressed", "{weakness}");
    }
}

#[test]
fn a_comment_on_an_unsafe_token_call_covers_its_ignored_result() {
    for (comment, status) in [
        ("aderyn-ignore-next-line(unsafe-erc20-operation)", "suppressed"),
        ("aderyn-ignore-next-line", "suppressed"),
        ("wake-disable-next-line unsafe-erc20-call", "suppressed"),
        ("miesc-ignore unsafe-erc20-operation: our own token", "suppressed"),
        ("miesc-ignore unsafe-erc20-call: our own token", "suppressed"),
        ("wake-disable-next-line tx-origin", "open"),
    ] {
        let source = format!(
            "pragma solidity 0.8.30; interface T {{ function transfer(address, uint) external returns (bool); }}\n\
             contract C {{ function f(T token) external {{\n// {comment}\ntoken.transfer(address(1), 1);\n}} }}"
        );
        let report = Tree::of(&[("C.sol", &source)]).scan(&[]).1;
        let finding = items(&report["findings"]).find(|finding| finding["type"] == "unchecked-token-result").unwrap();
        assert_eq!(finding["status"], status, "{comment}");
    }
}

#[test]
fn a_faulty_comment_is_reported_and_has_no_effect() {
    for (comment, complaint) in [
        ("// miesc-ignore reentrency: typo", "unknown rule, `reentrency`"),
        ("// miesc-ignore tx-origin: not here", "unused"),
        ("// miesc-ignore reentrancy", "needs a rule and a reason"),
        ("// miesc-ignore-start reentrancy: open", "has no `miesc-ignore-end`"),
        ("// miesc-ignore-end", "has no `miesc-ignore-start`"),
        ("// miesc-ignore-file reentrancy: all", "there is no `miesc-ignore-file`"),
    ] {
        let (code, report) = Tree::of(&[("Bank.sol", &before(CALL, comment))]).scan(&[]);
        assert!(code == 1 && matches!(warnings(&report)[..], [only] if only.contains(complaint)), "{comment}");
        assert_eq!(report["complete"], true);
    }
}

#[test]
fn every_summary_counts_what_is_suppressed_and_the_client_report_lists_it() {
    let source = before(CALL, "// miesc-ignore reentrancy: known callers");
    let tree = Tree::of(&[("Bank.sol", &source), ("miesc.toml", "min-severity = 'critical'")]);
    for format in ["text", "markdown", "markdown-short", "html"] {
        assert!(tree.run(&["scan", "--format", format]).stdout.contains("in the code: 1 High"), "{format}");
    }
    let report = tree.run(&["scan", "--format", "markdown"]).stdout;
    assert!(report.split_once("## Set aside at High or above").unwrap().1.contains("known callers"));
}

#[test]
fn no_comment_suppresses_a_proven_finding() {
    use miesc_findings::{EvidenceLevel, Report, Standing, suppress};
    use miesc_syntax::{FileId, Loc, Span};
    let source = before(CALL, "// miesc-ignore reentrancy: known callers");
    let json = Tree::of(&[("Bank.sol", &source)]).scan(&["--no-project-config"]).1;
    let mut report = Report::parse(&json.to_string()).unwrap();
    report.findings[0].evidence.level = EvidenceLevel::Proven;
    let call = source.find("msg.sender.call").unwrap() as u32;
    report.findings[0].loc = Some(Loc::new(FileId(0), Span::new(call, call)));
    suppress::apply(&mut report, &miesc_project::Project::from_sources([("Bank.sol", source)]), &[]);
    assert_eq!(report.findings[0].status, Standing::Open);
    assert!(report.coverage.problems[0].reason.contains("proven"));
}
