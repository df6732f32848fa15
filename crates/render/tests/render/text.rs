use expect_test::expect;
use miesc_findings::Severity;

use crate::*;

fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&miesc_render::text::render(report, Severity::Medium)).to_string()
}

#[test]
fn a_finding_shows_its_story_in_one_excerpt_and_the_rest_are_counted() {
    expect![[r#"
        high[reentrancy]: pays first
         --> my src/Bänk.sol:5:17
          |
        3 |         uint amount = owed[msg.sender];
          |                       ---------------- read here
        4 | ...
        5 |         /* é */ msg.sender.call{value: amount}('');
          |                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ in Bank.withdraw
        ...
        8 |         owed[msg.sender] = 0;
          |         -------------------- cleared here
          |
          = help: Update state before the call, or guard every function that uses that state with one reentrancy lock.
          = evidence: flagged by static, confidence 0.70
          = class: SWC-107, CWE-841, SC01:2023-Reentrancy, SC05:2025-Reentrancy, SC08:2026-Reentrancy
          = id: MIESC-2090507950141a98

        2 findings: 1 High, 1 Informational (merged from 2 raw reports)
        Not shown: 1 finding below Medium; see --min-severity
        Examined: 1 of 1 file in scope, 1 function
        Analyzers: static (-v tells more)
    "#]]
    .assert_eq(&plain(&bank_report()));
}

#[test]
fn problems_are_shown_and_the_verdict_is_not_clean() {
    let project = Project::from_sources([("A.sol", "import 'gone.sol';\ncontract A { uint x = ; }\n")]);
    expect![[r#"
        error: cannot resolve the import "gone.sol": gone.sol is not among the sources given
         --> A.sol:1:8
          |
        1 | import 'gone.sol';
          |        ^^^^^^^^^^
          |
          = help: install the project's dependencies (`forge install`, `npm install`), or add --remap PREFIX=FOLDER

        error: syntax error: expected an expression, found `;`
         --> A.sol:2:23
          |
        2 | contract A { uint x = ; }
          |                       ^
          |
          = help: correct it and run again; until then the code there is not examined

        No findings.
        Incomplete: 2 problems with the input. There may be more to find.
        Examined: 1 of 1 file in scope, 1 function
        Analyzers: static (-v tells more)
    "#]]
    .assert_eq(&plain(&report(&project, &[])));
}

#[test]
fn a_place_far_into_a_long_line_keeps_its_column() {
    let p = &Project::from_sources([("A.sol", format!("/*{}*/ contract Here {{}}", " ".repeat(5000)))]);
    let text = plain(&report(p, &[Observation::new("locked-ether", "l", at(p, "Here"), "locked")]));
    assert!(text.contains("--> A.sol:1:5015"), "{text}");
    let column_of = |needle| text.lines().find_map(|line| line.find(needle)).unwrap();
    assert_eq!(column_of("Here {}"), column_of("^^^^ in Here"), "{text}");
}

#[test]
fn nothing_from_the_audited_code_acts_on_the_terminal() {
    const HOSTILE: &str = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}\r";
    let p = &Project::from_sources([
        (format!("{HOSTILE}.sol"), format!("contract A {{ /* {HOSTILE} */ uint here; }}")),
        ("B.sol".into(), "import '\\x1b]0;x\\x07';".into()),
    ]);
    let observation = Observation::new("reentrancy", HOSTILE, at(p, "here"), HOSTILE).with_related(at(p, "A"), HOSTILE);
    let text = miesc_render::text::render(&report(p, &[observation]), Severity::Medium);
    for active in ["\u{1b}]", "\u{7}", "\u{9b}", "\u{202e}", "\r"] {
        assert!(!text.contains(active), "{active:?} in {text:?}");
    }
}

#[test]
fn any_span_can_be_shown() {
    let source = "\u{202e}\r\n\ncontract É {\r\n\t/* 🦀 */\n\n\n\n\n\n}";
    let p = &Project::from_sources([("A.sol", source)]);
    let loc = |start, end| Loc::new(p.files[0].id, Span::new(start, end));
    let size = source.len() as u32;
    for (start, end) in (0..=size).flat_map(|start| [start, start + 1, start + 4, size + 1].map(|end| (start, end))) {
        let observation = Observation::new("reentrancy", "r", loc(start, end), "shown").with_related(loc(0, end), "");
        assert!(plain(&report(p, &[observation])).contains("high[reentrancy]: shown"));
    }
}
