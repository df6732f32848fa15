//! What is in a trace. That nothing executed is missing from one is tested against the EVM, among the rules' tests.

use expect_test::expect;
use miesc_sema::survey;
use miesc_sema::term::Origin;
use miesc_sema::trace::Unfollowed;

use super::*;

fn writes_in_main(members: &str) -> Vec<String> {
    writes_of(&format!("interface Hook {{ function run() external; }} contract Main {{ {members} }}"))
}

fn with_main<T>(members: &str, query: impl FnOnce(&Facts) -> T) -> T {
    with_facts(&[("Main.sol", &format!("{PRAGMA}\ncontract Main {{ {members} }}"))], query)
}

fn unfollowed(members: &str) -> Vec<Unfollowed> {
    with_main(members, |facts| facts.entries.iter().flat_map(|entry| &entry.unfollowed).map(|it| it.1).collect())
}

#[test]
fn a_trace_prints_conditionals_and_arithmetic_as_they_are() {
    let members = "uint total; uint64 last;
        function run(uint a, uint b) external {
            uint least = a <= b ? a : b;
            unchecked { total = (total - least) * 2; }
            last = uint64(least + 1);
            assembly { sstore(total.slot, div(a, b)) }
        }";
    expect![[r#"
        run (External)
            4 Anyone  Branch b >= a
            5 Anyone  read total
            5 Anyone  unchecked uint256 total - ((b >= a) ? a : b)
            5 Anyone  unchecked uint256 (total - ((b >= a) ? a : b)) * 2
            5 Anyone  write total = (total - ((b >= a) ? a : b)) * 2
            6 Anyone  checked uint256 ((b >= a) ? a : b) + 1
            6 Anyone  write last = uint64(((b >= a) ? a : b) + 1)
            7 Anyone  uint256 a / b
            7 Anyone  write total = a / b
    "#]]
    .assert_eq(&with_main(members, |facts| facts.print(&facts.entries[1])));
}

#[test]
fn only_what_a_call_back_can_write_is_read_anew() {
    let members = "uint rate = 3; uint count; uint x; address immutable keeper = msg.sender;
        function step() external { count++; }
        function run(Hook hook) external { hook.run(); x = rate; x = count; x = uint160(keeper); }";
    assert_eq!(writes_in_main(members), ["x = rate", "x = count'", "x = keeper"]);
}

#[test]
fn a_call_that_cannot_call_back_forgets_nothing_but_the_balance() {
    let members = "uint x; uint y;
        function run() external { x = 1; payable(msg.sender).transfer(1); y = x; y = address(this).balance; }";
    assert_eq!(writes_in_main(members), ["x = 1", "y = 1", "y = balance(this)'"]);
}

#[test]
fn a_loop_forgets_only_what_it_writes() {
    let members = "struct Tally { uint limit; uint count; } uint x; uint y; uint z;
        function run(uint n) external {
            x = 1; y = 2; Tally memory tally = Tally(7, 0);
            for (uint i; i < n; i++) { z = x; z = y; z = tally.limit; z = tally.count; y = 3; tally.count = 4; }
        }";
    assert_eq!(writes_in_main(members), ["x = 1", "y = 2", "z = 1", "z = y'", "z = 7", "z = round(0)", "y = 3"]);
}

#[test]
fn an_array_that_assembly_builds_and_reads_has_its_elements() {
    let members = "mapping(uint => uint) held; uint last;
        function alone(uint a, uint b) internal pure returns (uint[] memory first, uint[] memory second) {
            assembly {
                first := mload(0x40) mstore(first, 1) mstore(add(first, 32), a)
                second := add(first, 64) mstore(second, 1) mstore(add(second, 32), b)
                mstore(0x40, add(second, 64))
            }
        }
        function at(uint[] memory list, uint i) internal pure returns (uint element) {
            assembly { element := mload(add(add(list, 32), mul(i, 32))) }
        }
        function run(uint id, uint amount, uint[] memory given) external {
            (uint[] memory ids, uint[] memory amounts) = alone(id, amount);
            for (uint i; i < ids.length; i++) held[at(ids, i)] = at(amounts, i);
            last = at(given, id);
            last = at(given, 2);
        }";
    assert_eq!(writes_in_main(members), ["held[id] = amount", "last = given[id]", "last = given[2]"]);
}

#[test]
fn a_stored_function_value_is_one_that_is_assigned_there() {
    let members = "uint x; function() internal open = one; function() internal kept = two;
        function one() internal { x = 1; } function two() internal { x = 2; } function three() internal { x = 3; }
        function change() external { open = three; }
        function run() external { open(); }";
    assert_eq!(writes_in_main(members), ["x = 1", "x = 3"]);
}

#[test]
fn function_values_come_out_of_tuples_structs_and_results() {
    let members = "uint x; struct Plan { function() internal step; }
        function one() internal { x = 1; } function two() internal { x = 2; }
        function pick() internal pure returns (function() internal, uint) { return (two, 0); }
        function run() external { (function() internal chosen, ) = pick(); chosen(); Plan(one).step(); }";
    assert_eq!(writes_in_main(members), ["x = 2", "x = 1"]);
}

#[test]
fn an_external_function_value_keeps_its_account_name_and_ether() {
    let members = "function pay(uint) external payable {} function stop(uint) external payable {}
        function run(Main other, bool b) external { (b ? other.pay : other.stop){value: 5}(1); }";
    let calls: Vec<_> = with_main(members, |facts| {
        let show = |term| facts.show(term);
        let calls = facts.calls().map(|(_, it)| (show(it.target), it.name.clone().unwrap(), show(it.value.unwrap())));
        calls.map(|(target, name, value)| format!("{target}.{name} {value}")).collect()
    });
    assert_eq!(calls, ["other.pay 5", "other.stop 5"]);
}

#[test]
fn a_call_to_this_runs_with_the_contract_as_its_caller() {
    let members = "address last; uint public rate; uint x;
        function note(uint n) external { last = msg.sender; x = n; }
        function run() external {
            this.note(this.rate());
            (bool ok, ) = address(this).call(abi.encodeWithSignature('note(uint256)', 2));
            last = msg.sender;
        }";
    assert_eq!(writes_in_main(members), ["last = this", "x = rate", "last = this", "x = 2", "last = msg.sender"]);
}

#[test]
fn sstore_writes_all_that_shares_the_slot_unless_it_keeps_their_bits() {
    let state = "uint96 fee; address keeper;";
    let run = |code| writes_in_main(&format!("{state} function run(uint96 n) external {{ assembly {{ {code} }} }}"));
    assert_eq!(run("sstore(fee.slot, n)"), ["fee = n", "keeper = 0"]);
    assert_eq!(run("sstore(0, or(shl(96, caller()), 1))"), ["fee = 1", "keeper = msg.sender"]);
    assert_eq!(run("sstore(fee.slot, or(and(sload(fee.slot), not(0xffffffffffffffffffffffff)), n))"), ["fee = n"]);
}

#[test]
fn a_copy_is_a_copy_however_it_was_reached() {
    let members = "struct Loan { uint debt; } Loan first; Loan second; uint x;
        function copy() internal view returns (Loan memory) { return first; }
        function clear(Loan memory loan) internal pure { loan.debt = 0; }
        function run(Loan calldata given, bool b) external {
            copy().debt = 1;
            (b ? first : copy()).debt = 2;
            [first, second][0].debt = 3;
            Loan memory loan; (loan = first).debt = 4;
            clear(first); clear(given);
            x = first.debt + given.debt;
        }";
    assert_eq!(writes_in_main(members), ["x = first.debt + given.debt"]);
}

#[test]
fn a_value_shows_its_parameters_however_it_was_put_together() {
    let members = |body| {
        format!(
            "struct Order {{ uint amount; }} uint x;
            function run(uint a, uint[] calldata parts, Order calldata order, bytes calldata data) external {{ {body} }}"
        )
    };
    let large = format!("uint n = a; {} x = n;", "n = n * n + 1;".repeat(20));
    for (body, expected) in [
        ("uint n = a; if (data.length > 0) n = order.amount; x = n;", "a order"),
        ("uint sum; for (uint i; i < a; i++) sum += parts[i]; x = sum;", "parts"),
        ("uint last; uint next; for (uint i; i < a; i++) { x = last; last = next; next = parts[i]; }", "parts"),
        ("Order memory sum; for (uint i; i < a; i++) sum.amount += parts[i]; x = sum.amount;", "parts"),
        ("(, uint n) = abi.decode(data, (address, uint)); x = n;", "data"),
        (&large, "a"),
    ] {
        with_main(&members(body), |facts| {
            let value = facts.writes().last().unwrap().1.value;
            let names: Vec<_> = facts.terms.parameters(value).into_iter().map(|it| facts.show(it)).collect();
            assert_eq!(names.join(" "), expected, "{body}");
            assert!(facts.origin(value).contains(Origin::ARGUMENT), "{body}");
        });
    }
}

#[test]
fn what_cannot_be_followed_is_listed() {
    let forged = "function run(uint to) external { function() internal next; assembly { next := to } next(); }";
    let relayed = "function run(bytes calldata data) external { (bool ok, ) = address(this).call(data); require(ok); }";
    let moved = "uint[] a; uint[] b;
        function run() external { uint[] storage list = a; for (uint i; i < 2; i++) { list.push(1); list = b; } }";
    assert_eq!(unfollowed(forged), [Unfollowed::FunctionValue]);
    assert_eq!(unfollowed(relayed), [Unfollowed::CallToSelf]);
    assert_eq!(unfollowed(moved), [Unfollowed::MovingPointer]);
}

/// The contracts of each trace that has more than one.
fn shared(code: &str) -> Vec<String> {
    let project = project(&[("Main.sol", &format!("{PRAGMA}{code}"))]);
    let model = Model::build(&project);
    let names = |facts: &Facts| {
        let contracts = facts.contract.iter().chain(&facts.facets);
        contracts.map(|&id| model[id].name().as_str()).collect::<Vec<_>>().join(" ")
    };
    survey(&model, || false, names).into_iter().filter_map(|it| it.result).filter(|it| it.contains(' ')).collect()
}

#[test]
fn facets_are_traced_together_and_other_users_of_a_layout_are_not() {
    let layout = "struct App { uint total; }
        library Lib { function app() internal pure returns (App storage it) { assembly { it.slot := 0 } } }";
    let adder = "contract Adder { function add() external { Lib.app().total++; } }";
    let with = |other| shared(&format!("{layout} {adder} contract Other {{ {other} }}"));
    assert_eq!(with("function reset() external { Lib.app().total = 0; }"), ["Adder Other"]);
    assert_eq!(with("App s; function reset() external { s.total = 0; }"), ["Adder Other"]);
    assert_eq!(with("function add() external { Lib.app().total += 2; }"), [""; 0]);
    assert_eq!(with("constructor() { Lib.app().total = 1; } function get() external { Lib.app(); }"), [""; 0]);
    assert_eq!(with("uint a; uint b; function reset() external { Lib.app().total = 0; }"), [""; 0]);
    let inherited = "contract Stored { uint a; uint b; }
        contract First is Stored { function f() external { a = 1; } } contract Second is Stored { function g() external { b = a; } }";
    assert_eq!(shared(inherited), ["First Second"]);
}
