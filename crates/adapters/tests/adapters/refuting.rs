use std::sync::Arc;

use miesc_adapters::import::{Saved, weigh};
use miesc_engine::Context;
use miesc_findings::{Observation, Severity};
use miesc_project::Project;
use serde_json::json;

const SOURCE: &str = "pragma solidity ^0.8.19;
interface Feed { function price() external view returns (uint256); }
contract Locked {
    address owner = msg.sender; bool busy; uint256 last; mapping(address => uint256) owed;
    modifier lock() { require(!busy); busy = true; _; busy = false; }
    function look(Feed feed) external lock { uint256 price =
        feed.price(); last = price; }
    function pay() external lock { (bool ok, ) =
        msg.sender.call{value: owed[msg.sender]}(''); require(ok); owed[msg.sender] = 0; }
    function sweep(address payable to) external { require(msg.sender == owner);
        to.transfer(1); }
}
contract Ajar {
    bool busy; mapping(address => uint256) owed;
    modifier lock() { require(!busy); busy = true; _; busy = false; }
    function pay() external lock { (bool ok, ) =
        msg.sender.call{value: owed[msg.sender]}(''); require(ok); owed[msg.sender] = 0; }
    function give(address to) external { owed[to] += owed[msg.sender]; owed[msg.sender] = 0; }
    function sweep(address payable to) external {
        to.transfer(1); }
}";

/// Each function pays on the line after its header.
const GUARDS: &str = "pragma solidity ^0.8.19;
interface Registry { function check(address) external view; function allows(address) external view returns (bool); }
contract Till {
    Registry registry; address owner = msg.sender; address keeper; mapping(address => bool) admins;
    constructor(Registry given) { registry = given; admins[msg.sender] = true; }
    function checked(uint256 n) external { registry.check(msg.sender);
        payable(msg.sender).transfer(n); }
    function allowed(uint256 n) external { require(registry.allows(msg.sender));
        payable(msg.sender).transfer(n); }
    function phished(uint256 n) external { require(tx.origin == owner);
        payable(msg.sender).transfer(n); }
    function kept(uint256 n) external { require(msg.sender == keeper);
        payable(msg.sender).transfer(n); }
    function both(uint256 n) external { registry.check(msg.sender); require(msg.sender == owner);
        payable(msg.sender).transfer(n); }
    function administered(uint256 n) external { require(admins[msg.sender]);
        payable(msg.sender).transfer(n); }
    function setKeeper(address to) external { keeper = to; }
    function renounce() external { admins[msg.sender] = false; }
}
contract Gated {
    Registry immutable registry = Registry(msg.sender); bool busy; mapping(address => uint256) owed;
    modifier lock() { require(!busy); busy = true; _; busy = false; }
    function pay() external lock { (bool ok, ) =
        msg.sender.call{value: owed[msg.sender]}(''); require(ok); owed[msg.sender] = 0; }
    function give(address to) external { registry.check(msg.sender); owed[to] += owed[msg.sender]; }
}";

/// Another tool's report at a line, after it has been weighed so many `times`.
fn weighed(source: &str, swc: &str, line: u32, times: usize) -> Observation {
    let cx = Context::new(Arc::new(Project::from_sources([("A.sol", source)])));
    let place = json!({ "artifactLocation": { "uri": "A.sol" }, "region": { "startLine": line, "startColumn": 9 } });
    let result = json!({ "ruleId": swc, "level": "error", "message": { "text": "Bad" }, "locations": [{ "physicalLocation": place }] });
    let log = json!({ "runs": [{ "tool": { "driver": { "name": "Other" } }, "results": [result] }] });
    let saved = Saved::parse(&log.to_string()).unwrap();
    let mut said = saved.testimonies(cx.project(), &|path| cx.project().file_at(path)).unwrap();
    for _ in 0..times {
        weigh(&cx, &mut said);
    }
    let [only] = &said[0].observations[..] else { panic!("the report at {line} was lost") };
    only.clone()
}

#[test]
fn a_report_is_refuted_only_where_it_is_proved_wrong() {
    for (source, swc, line, reason) in [
        (SOURCE, "SWC-107", 7, Some("refutes this: the call is static")),
        (SOURCE, "SWC-107", 9, Some("refutes this: a lock shuts every function")),
        (SOURCE, "SWC-105", 11, Some("refutes this: the caller is checked")),
        (SOURCE, "SWC-107", 17, None),
        (SOURCE, "SWC-105", 20, None),
        (GUARDS, "SWC-105", 15, Some("refutes this: the caller is checked")),
        (GUARDS, "SWC-105", 17, Some("refutes this: the caller is checked")),
    ] {
        let Observation { severity, message, .. } = weighed(source, swc, line, 1);
        assert_eq!(severity, reason.map(|_| Severity::Informational), "{line}: {message}");
        assert!(message.contains(reason.unwrap_or("Bad")), "{line}: {message}");
    }
}

#[test]
fn an_assumed_guard_lowers_a_report_once_and_is_named() {
    for (swc, line, assumption) in [
        ("SWC-105", 7, "such as another contract's"),
        ("SWC-105", 9, "such as another contract's"),
        ("SWC-105", 11, "`tx.origin`"),
        ("SWC-105", 13, "no outsider takes the role"),
        ("SWC-107", 25, "such as another contract's"),
    ] {
        let once = weighed(GUARDS, swc, line, 1);
        let message = &once.message;
        assert_eq!(once.severity, Some(Severity::Medium), "{line}: {message}");
        assert!(message.starts_with("Bad. MIESC lowers this, assuming") && message.contains(assumption), "{message}");
        assert_eq!(weighed(GUARDS, swc, line, 2), once);
    }
}

#[test]
fn a_role_that_an_outsider_can_take_by_any_route_refutes_nothing() {
    let till = |routes: &str| {
        format!(
            "pragma solidity ^0.8.19; contract Till {{ address owner = msg.sender; address pending; {routes}
            function sweep() external {{ require(msg.sender == owner);
        payable(msg.sender).transfer(1); }} }}"
        )
    };
    let accept = "function accept() external { require(msg.sender == pending); owner = pending; }";
    let by_itself = "function give(address to) external { require(msg.sender == address(this)); owner = to; }";
    for route in [
        &format!("{accept} function propose(address to) external {{ pending = to; }}"),
        &format!("{by_itself} function run(address to, bytes calldata data) external {{ to.call(data); }}"),
        "function run(address code) external { code.delegatecall(''); }",
        "function poke(uint256 slot, uint256 word) external { assembly { sstore(slot, word) } }",
    ] {
        assert_eq!(weighed(&till(route), "SWC-105", 3, 1).severity, Some(Severity::Medium), "{route}");
    }
    let propose = "function propose(address to) external { require(msg.sender == owner); pending = to; }";
    let closed = till(&format!("{accept} {propose} {by_itself}"));
    assert_eq!(weighed(&closed, "SWC-105", 3, 1).severity, Some(Severity::Informational));
}
