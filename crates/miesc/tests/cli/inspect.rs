use serde_json::json;

use crate::*;

const SHOP: &str = r#"pragma solidity 0.8.30;
// A comment, and an empty line.

interface ILedger { function note(address who) external; }
contract Ledger is ILedger {
    mapping(address => uint) public visits;
    function note(address who) external { visits[who] += 2; }
}
abstract contract Owned {
    address owner;
    modifier onlyOwner() { require(msg.sender == owner); _; }
    function hook() internal virtual {}
    function touch() external { hook(); }
}
contract Shop is Owned {
    struct Terms { uint64 fee; uint64 cap; }
    /// @custom:storage-location erc7201:example.main
    struct Main { uint x; }
    bool open; Terms terms; ILedger ledger;
    function hook() internal override { ledger.note(msg.sender); }
    function setFee(uint64 fee) external onlyOwner { store(fee); }
    function store(uint64 fee) private { if (fee > 0 && open) terms.fee = fee; } /* more
    comment */
    function pay(address to) external onlyOwner { assembly { pop(0) } payable(to).transfer(terms.fee); }
}
"#;

fn view(tree: &Tree, args: &[&str]) -> Value {
    tree.run(&[&["inspect"], args, &["--format", "json"]].concat()).json()
}

fn shop() -> Tree {
    Tree::of(&[("Shop.sol", SHOP)])
}

#[test]
fn the_summary_counts_code_and_not_comments() {
    let file = &view(&shop(), &["summary"])["summary"][0];
    let numbers = ["lines", "code_lines", "functions", "entry_points", "max_complexity"].map(|key| file[key].clone());
    assert_eq!(json!(numbers), json!([25, 21, 8, 4, 3]));
    assert_eq!(file["features"], json!(["assembly", "outside-calls", "sends-ether"]));
}

#[test]
fn an_entry_point_shows_its_callers_and_what_it_does_through_other_contracts() {
    let all = view(&shop(), &["entry-points"]);
    let entry = |name| items(&all["entry_points"]).find(|it| it["function"] == name).unwrap();
    assert_eq!(entry("pay")["needs"], json!([[{ "kind": "role", "name": "owner", "contract": "Shop" }]]));
    assert_eq!(entry("pay")["pays"][0]["description"], "sends `ether` to `to`");
    assert!(text(&entry("setFee")["checks"][0]).starts_with("in onlyOwner:"));
    let reached = &entry("touch")["reaches"][0];
    assert_eq!((&reached["contract"], &reached["writes"]), (&json!("Ledger"), &json!(["visits"])));
    assert_eq!(entry("note")["called_from"], json!([{ "contract": "Shop", "function": "touch", "callers": "anyone" }]));
}

#[test]
fn a_variable_shows_its_writers_and_readers() {
    let state = view(&shop(), &["state", "--variable", "terms.fee"]);
    let [terms] = &state["state"].as_array().unwrap()[..] else { panic!("{state}") };
    let writer = &terms["writers"][0];
    assert_eq!(
        json!([writer["entry_point"], writer["callers"], writer["functions"]]),
        json!(["setFee", "`owner`", ["store"]])
    );
    assert!(items(&terms["readers"]).any(|it| it["entry_point"] == "pay"));
}

#[test]
fn paths_follow_overrides_and_cross_contracts() {
    let page = shop().run(&["inspect", "calls", "--function", "Ledger.note"]).stdout;
    assert!(page.contains("Owned.touch() → Shop.hook() → ILedger.note(address)"), "{page}");
    let page = shop().run(&["inspect", "calls", "--function", "touch"]).stdout;
    assert!(
        page.contains("Shop.hook() → ILedger.note(address) → Ledger.note(address)") && !page.contains("setFee"),
        "{page}"
    );
}

#[test]
fn graphs_come_as_mermaid_and_dot() {
    let tree = shop();
    let mermaid = tree.run(&["inspect", "inheritance", "--contract", "Shop", "--format", "mermaid"]).stdout;
    assert_eq!(mermaid, "flowchart BT\n    n0[\"Owned\"]\n    n1([\"Shop\"])\n  n1 --> n0\n");
    assert_eq!(tree.run(&["inspect", "calls", "--variable", "terms", "--output", "calls.dot"]).code, 0);
    let dot = fs::read_to_string(tree.path("calls.dot")).unwrap();
    assert!(
        dot.starts_with("digraph {") && dot.contains("label=\"store(uint64)\"") && dot.contains("n0 -> n1;"),
        "{dot}"
    );
    tree.run(&["inspect", "state", "--format", "dot"]).assert_told(2, &["only `calls` and `inheritance`"]);
}

#[test]
fn the_layout_has_packed_slots_fields_and_namespaces() {
    let layout = view(&shop(), &["layout", "--contract", "Shop"]);
    let slots = items(&layout["layout"][0]["areas"]).flat_map(|area| items(&area["variables"]));
    let slots: Vec<_> =
        slots.map(|it| format!("{} {}+{}", text(&it["name"]), text(&it["slot"]), it["offset"])).collect();
    // The example of ERC-7201.
    let x = "x 0x183a6125c38840424c4a85fa12bab2ab606c4b6d0e7cc73c0c06ba5300eab500+0";
    assert_eq!(slots, ["owner 0+0", "open 0+20", "terms 1+0", "terms.fee 1+0", "terms.cap 1+8", "ledger 2+0", x]);
}

#[test]
fn facts_hold_every_view_however_the_file_is_saved() {
    let (tree, saved) = (shop(), Tree::of(&[("Shop.sol", &format!("\u{feff}{}", SHOP.replace('\n', "\r\n")))]));
    let facts = tree.run(&["inspect", "facts"]).json();
    assert_eq!((&facts["schema_version"], &facts["complete"]), (&json!(1), &json!(true)));
    for name in ["summary", "entry-points", "state", "calls", "inheritance", "layout"] {
        let key = name.replace('-', "_");
        assert!(!facts[&key].is_null() && view(&tree, &[name])[&key] == facts[&key], "{name}");
    }
    assert_eq!(saved.run(&["inspect", "facts"]).json(), facts);
}

#[test]
fn a_wrong_name_or_unread_code_is_told() {
    for flag in ["contract", "function", "variable"] {
        shop().run(&["inspect", "state", &format!("--{flag}"), "nope"]).assert_told(2, &[&format!("no {flag} `nope`")]);
    }
    Tree::of(&[]).run(&["inspect", "summary"]).assert_told(2, &["no code"]);
    Tree::of(&[("A.sol", "import './Gone.sol'; contract A is Gone {")])
        .run(&["inspect", "facts"])
        .assert_told(3, &["Gone.sol"]);
}

#[test]
fn audited_text_stays_text_in_markdown() {
    let source = "contract A { uint x; function f() external { require(x == 0, '` | <b>[a](b)'); x = 1; } }";
    let page = Tree::of(&[("a`<i>[x](y).sol", source)]).run(&["inspect", "facts", "--format", "markdown"]).stdout;
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let is_markup =
        |event: &Event| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }));
    assert!(page.contains("<b>") && !Parser::new_ext(&page, Options::ENABLE_TABLES).any(|it| is_markup(&it)), "{page}");
}
