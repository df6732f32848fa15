//! `miesc scan --why`

use crate::*;

const VAULT: &str = "pragma solidity 0.8.24;
interface Registry { function check(address account) external view; }
contract Vault {
    address owner = msg.sender;
    Registry immutable registry;
    mapping(address => uint) balances;
    constructor(Registry chosen) { registry = chosen; }
    function deposit() external payable { balances[msg.sender] += msg.value; }
    function withdraw(uint amount) external { balances[msg.sender] -= amount; pay(amount); }
    function rescue(uint amount) external { require(msg.sender == owner); pay(amount); }
    function claim(uint amount) external { registry.check(msg.sender); pay(amount); }
    function pay(uint amount) internal {
        payable(msg.sender).transfer(amount); // \u{1b}[2J
    }
}
";

fn ask(place: &str) -> Run {
    Tree::of(&[("src/My Vault.sol", VAULT), ("lib/Other.sol", BANK), ("foundry.toml", "")])
        .run(&["scan", "--why", place])
}

#[test]
fn it_tells_who_gets_to_a_line_what_is_reported_and_what_is_let_pass() {
    let run = ask("src/My Vault.sol:13");
    assert_eq!(run.code, 0, "{run:?}");
    let expected = [
        "Vault.withdraw: whoever owns the record, or has a balance or an allowance",
        "Vault.rescue: only `owner`",
        "assuming that `registry.check(msg.sender)` keeps outsiders out",
        "unprotected-withdrawal (Low): anyone can call `claim`",
        "unprotected-withdrawal (limited) in Vault.withdraw: the amount is limited by what the caller has or brings",
        "unprotected-withdrawal (role) in Vault.rescue: only a trusted role can get here",
    ];
    for line in expected {
        assert!(run.stdout.contains(line), "no `{line}` in\n{}", run.stdout);
    }
    assert!(!run.stdout.contains('\u{1b}'));
}

#[test]
fn a_place_can_be_copied_from_a_report() {
    assert_eq!(ask("./src/My Vault.sol:13:9").stdout, ask("src/My Vault.sol:13").stdout);
}

#[test]
fn a_line_that_no_rule_considers_says_so() {
    assert!(ask("src/My Vault.sol:15").stdout.contains("No rule found anything here"));
}

#[test]
fn a_wrong_place_is_refused_with_its_cause() {
    ask("src/My Vault.sol").assert_told(2, &["give a file and a line"]);
    ask("src/My Vault.sol:0").assert_told(2, &["has no line 0"]);
    ask("src/My Vault.sol:99").assert_told(2, &["has no line 99"]);
    ask("lib/Other.sol:3").assert_told(2, &["not among the files that were scanned"]);
}
