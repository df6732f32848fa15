use miesc_findings::threats::{Access, Impact, Stride, ThreatModel};
use miesc_sema::{Model, survey};
use miesc_views::threats::{self, Surface};

use crate::*;

pub(crate) fn model_of(project: &Project) -> ThreatModel {
    let model = Model::build(project);
    let surfaces: Vec<_> =
        survey(&model, || false, Surface::of).into_iter().filter_map(|it| it.result.unwrap()).collect();
    threats::build(&model, &surfaces)
}

/// A line for each role: its powers, and the functions that give it.
fn roles(model: &ThreatModel) -> Vec<String> {
    let line = |role: &miesc_findings::threats::Role| {
        let powers: Vec<_> = role.powers.iter().map(|power| power.function.as_str()).collect();
        let grants: Vec<_> = role.granted_by.iter().map(|grant| grant.function.as_str()).collect();
        format!("{}: {} <- {}", role.id(), powers.join(" "), grants.join(" "))
    };
    model.roles.iter().map(line).collect()
}

#[test]
fn uniswap_v2_has_two_roles() {
    let model = model_of(&load(package("@uniswap/v2-core", "1.0.1"), &[]));
    let expected = [
        "UniswapV2Factory.feeToSetter: setFeeToSetter setFeeTo <- setFeeToSetter",
        "UniswapV2Pair.factory: initialize <- ",
    ];
    assert_eq!(roles(&model), expected);
    assert_eq!(model.roles[1].powers[0].effects, ["sets `token0`", "sets `token1`"]);
}

const PROTOCOL: &str = "
    pragma solidity 0.8.30;
    interface IAcl { function isKeeper(address) external view returns (bool); }
    interface IToken { function transfer(address, uint) external; }
    contract Acl is IAcl {
        bytes32 constant KEEPER = keccak256('keeper');
        bytes32 constant GOVERNOR = keccak256('governor');
        mapping(bytes32 => mapping(address => bool)) members;
        constructor() { members[GOVERNOR][msg.sender] = true; }
        function isKeeper(address who) external view returns (bool) { return members[KEEPER][who]; }
        function addKeeper(address who) external { require(members[GOVERNOR][msg.sender]); members[KEEPER][who] = true; }
    }
    contract Vault {
        IAcl immutable acl; IToken immutable token; bool paused; mapping(address => uint) shares;
        constructor(IAcl a, IToken t) { acl = a; token = t; }
        function sweep(address to, uint amount) external { require(acl.isKeeper(msg.sender)); token.transfer(to, amount); }
        function pause(bool on) external { require(acl.isKeeper(msg.sender)); paused = on; }
        function leave(uint amount) external {
            require(!paused && shares[msg.sender] >= amount);
            msg.sender.call{value: amount}('');
            shares[msg.sender] -= amount;
        }
    }";

#[test]
fn a_role_is_followed_to_the_contract_that_keeps_it() {
    let model = model_of(&Project::from_sources([("Protocol.sol", PROTOCOL)]));
    assert_eq!(roles(&model), ["Acl.GOVERNOR: addKeeper <- ", "Acl.KEEPER: sweep pause <- addKeeper"]);
    assert_eq!(model.roles[0].can_take, ["Acl.KEEPER"]);
    assert_eq!(model.roles[1].powers[0].impact, Impact::Funds);
    assert_eq!(model.entry_points.iter().find(|entry| entry.function == "leave").unwrap().access, Access::Holder);
    let outside: Vec<_> =
        model.dependencies.iter().map(|it| (it.name.as_str(), it.implemented_by.as_deref())).collect();
    assert_eq!(outside, [("IAcl", Some("Acl")), ("IToken", None)]);
}

#[test]
fn a_threat_knows_whether_it_is_mitigated() {
    let reentry = |source: &str| {
        let model = model_of(&Project::from_sources([("Protocol.sol", source)]));
        assert!(
            model
                .threats
                .iter()
                .any(|it| it.category == Stride::DenialOfService && it.description.contains("`paused`"))
        );
        model
            .threats
            .into_iter()
            .find(|threat| threat.weaknesses.contains(&"reentrancy".to_owned()))
            .unwrap()
            .mitigation
    };
    assert_eq!(reentry(PROTOCOL), None);
    let fixed = PROTOCOL
        .replace("shares[msg.sender] -= amount;", "")
        .replace("msg.sender.call", "shares[msg.sender] -= amount; msg.sender.call");
    assert!(reentry(&fixed).is_some());
}
