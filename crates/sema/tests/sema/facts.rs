use miesc_sema::facts::Access;
use miesc_sema::term::Origin;

use super::*;

const STATE: &str =
    "uint x; address keeper = msg.sender; mapping(address => bool) listed; mapping(address => uint) held;";

fn with_main<T>(pragma: &str, members: &str, query: impl FnOnce(&Facts) -> T) -> T {
    with_facts(&[("Main.sol", &format!("{pragma} contract Main {{ {STATE} {members} }}"))], query)
}

/// Who reaches `x = 1` after these statements.
fn access(statements: &str, others: &str) -> Access {
    with_main(
        PRAGMA,
        &format!("{others} function run(address a, bytes32 h) external {{ {statements} x = 1; }}"),
        |facts| facts.access(facts.writes().last().unwrap().0),
    )
}

#[test]
fn a_guard_is_known_by_what_it_does() {
    let finds = "function finds() internal view returns (bool) { for (uint i; i < 3; i++) if (msg.sender == keeper) return true; }";
    let demands = "function demands() internal view { if (msg.sender == keeper) return; revert(); }";
    assert_eq!(access("require(msg.sender == keeper);", ""), Access::Role);
    assert_eq!(access("if (msg.sender != keeper) return;", ""), Access::Role);
    assert_eq!(access("require(finds());", finds), Access::Role);
    assert_eq!(
        access("bool seen; for (uint i; i < x; i++) if (msg.sender == keeper) seen = true; require(seen);", ""),
        Access::Role
    );
    assert_eq!(access("demands();", demands), Access::Role);
    assert_eq!(access("require(held[msg.sender] >= x);", ""), Access::Holder);
    assert_eq!(access("require(ecrecover(h, 27, h, h) == keeper);", ""), Access::Signed);
}

#[test]
fn a_near_miss_is_no_guard() {
    for statements in [
        "require(msg.sender != keeper);",
        "require(msg.sender == a);",
        "require(msg.sender == tx.origin);",
        "require(msg.sender == keeper || h == 0);",
        "if (h == 0) require(msg.sender == keeper);",
        "require(!listed[msg.sender]);",
        "bool seen; for (uint i; i < x; i++) if (msg.sender != keeper) seen = true; require(seen);",
    ] {
        assert_eq!(access(statements, ""), Access::Anyone, "{statements}");
    }
}

#[test]
fn a_list_is_a_role_only_if_outsiders_cannot_join_it() {
    let check = "require(listed[msg.sender]);";
    assert_eq!(
        access(check, "function add(address who) external { require(msg.sender == keeper); listed[who] = true; }"),
        Access::Role
    );
    assert_eq!(access(check, "function join() external { listed[msg.sender] = true; }"), Access::Claimed);
}

#[test]
fn a_later_check_guards_an_earlier_step_unless_a_return_comes_between() {
    let first_write = |rest: &str| {
        with_main(PRAGMA, &format!("function run(bool quit) external {{ x = 1; {rest} }}"), |facts| {
            facts.access(facts.writes().last().unwrap().0)
        })
    };
    assert_eq!(first_write("require(msg.sender == keeper);"), Access::Role);
    assert_eq!(first_write("if (quit) return; require(msg.sender == keeper);"), Access::Anyone);
}

#[test]
fn origin_passes_through_storage_field_by_field() {
    let members = "struct Deal { address buyer; address judge; } mapping(uint => Deal) deals;
        function open(uint id) external { deals[id] = Deal(msg.sender, keeper); }
        function run(uint id) external { payable(deals[id].buyer).transfer(1); payable(deals[id].judge).transfer(1); }";
    let planted: Vec<_> = with_main(PRAGMA, members, |facts| {
        facts.calls().map(|(_, call)| facts.origin(call.target).contains(Origin::PLANTED)).collect()
    });
    assert_eq!(planted, [true, false]);
}

#[test]
fn bounds_come_from_conditions_types_and_shapes() {
    let may_wrap = |body: &str| {
        with_main(
            "pragma solidity ^0.7.0;",
            &format!("function run(uint a, uint b, uint32 c) external {{ {body} }}"),
            |facts| {
                let (event, operation) =
                    facts.events.iter().rev().find_map(|event| Some((event, event.arithmetic()?))).unwrap();
                operation.wraps && facts.bounds(event).may_wrap(operation)
            },
        )
    };
    for body in ["x = a - b;", "require(a < b); x = a - b;", "x = a * c;", "if (a < 10) x = 1; x = a + b;"] {
        assert!(may_wrap(body), "{body}");
    }
    for body in [
        "require(b <= a); x = a - b;",
        "x = a - a / 3;",
        "x = a - (a < b ? a : b);",
        "require(a < 1e30); x = a * c;",
        "require(a + b >= a);",
    ] {
        assert!(!may_wrap(body), "{body}");
    }
}
