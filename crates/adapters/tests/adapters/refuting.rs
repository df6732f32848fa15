use miesc_adapters::import::{Saved, weigh};
use miesc_findings::Severity;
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

#[test]
fn a_report_is_lowered_only_where_our_facts_refute_it() {
    let project = Project::from_sources([("A.sol", SOURCE)]);
    for (swc, line, reason) in [
        ("SWC-107", 7, Some("the call is static")),
        ("SWC-107", 9, Some("a lock shuts every function")),
        ("SWC-105", 11, Some("the caller is checked")),
        ("SWC-107", 17, None),
        ("SWC-105", 20, None),
    ] {
        let place =
            json!({ "artifactLocation": { "uri": "A.sol" }, "region": { "startLine": line, "startColumn": 9 } });
        let result = json!({ "ruleId": swc, "level": "error", "message": { "text": "Bad" }, "locations": [{ "physicalLocation": place }] });
        let log = json!({ "runs": [{ "tool": { "driver": { "name": "Other" } }, "results": [result] }] });
        let mut said =
            Saved::parse(&log.to_string()).unwrap().testimonies(&project, &|path| project.file_at(path)).unwrap();
        weigh(&project, &mut said);
        let [only] = &said[0].observations[..] else { panic!("the report at {line} was lost") };
        assert_eq!(only.severity, reason.map(|_| Severity::Informational), "{line}: {}", only.message);
        assert!(only.message.contains(reason.unwrap_or("Bad")), "{line}: {}", only.message);
    }
}
