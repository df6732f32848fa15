use crate::*;

#[test]
fn a_threat_names_the_finding_that_makes_it_real() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let (_, report) = tree.scan(&[]);
    let (threat, finding) = (&report["threat_model"]["threats"][0], &report["findings"][0]);
    assert_eq!((text(&threat["category"]), &threat["mitigation"]), ("tampering", &Value::Null));
    assert_eq!((&threat["findings"][0], text(&finding["type"])), (&finding["id"], "reentrancy"));
    assert_eq!(tree.run(&["threat-model", "--format", "json"]).json()["threats"][0], *threat);
}

#[test]
fn markdown_has_a_diagram_and_keeps_a_path_as_text() {
    let source = "contract A { address _owner = msg.sender; uint fee; function set(uint f) external { require(msg.sender == _owner); fee = f; } }";
    let tree = Tree::of(&[("a`[x](y).sol", source)]);
    assert_eq!(tree.run(&["threat-model", "--output", "model.md"]).code, 0);
    let page = fs::read_to_string(tree.path("model.md")).unwrap();
    for part in [
        "```mermaid\nflowchart LR",
        "n0([\"A.#95;owner\"])",
        "n0 -->|\"set\"| n1",
        "| `A.set` | sets `fee` |",
        "`a'[x](y).sol:1`",
    ] {
        assert!(page.contains(part), "{part}: {page}");
    }
}

#[test]
fn code_that_was_not_read_makes_the_model_incomplete() {
    let run = Tree::of(&[("A.sol", "import './Gone.sol'; contract A {}")]).run(&["threat-model"]);
    assert!(run.code == 3 && run.stdout.contains("incomplete"), "{run:?}");
    Tree::of(&[]).run(&["threat-model"]).assert_told(2, &["no code"]);
}

#[test]
fn a_finding_takes_a_mitigation_away_until_it_is_dismissed() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let theft = || {
        let model = tree.run(&["threat-model", "--format", "json"]).json();
        items(&model["threats"]).find(|it| text(&it["kind"]).contains("more than is theirs")).unwrap().clone()
    };
    let id = reentrancy(&tree.scan(&[]).1)["id"].clone();
    let shown = theft();
    assert!(
        shown["mitigation"].is_null() && shown["failed_mitigation"].is_string() && shown["findings"][0] == id,
        "{shown}"
    );
    let page = tree.run(&["threat-model"]).stdout;
    assert!(page.contains("Not mitigated") && !page.contains("Mitigated:"), "{page}");
    assert!(page.find("What anyone can call").unwrap() < page.find("\nThreats").unwrap());

    tree.write("Bank.sol", BANK.replace("        (bool success", "// miesc-ignore reentrancy: a test\n(bool success"));
    let dismissed = theft();
    assert!(dismissed["mitigation"].is_string() && items(&dismissed["findings"]).count() == 0, "{dismissed}");
}
