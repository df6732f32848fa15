use super::*;

#[test]
fn super_follows_the_linearisation_of_the_deployed_contract() {
    let code = "contract Root { uint x; function step() internal virtual { x = 1; } }
        contract Left is Root { function step() internal virtual override { super.step(); x = 2; } }
        contract Right is Root { function step() internal virtual override { super.step(); x = 3; } }
        contract Main is Left, Right {
            function step() internal override(Left, Right) { super.step(); }
            function run() external { step(); }
        }";
    assert_eq!(writes_of(code), ["x = 1", "x = 2", "x = 3"]);
}

#[test]
fn a_base_calls_its_heirs_override_and_modifier() {
    let code = "contract Base {
            uint x;
            modifier around() virtual { _; }
            function hook() internal virtual { x = 1; }
            function run() external around { hook(); }
        }
        contract Main is Base {
            modifier around() override { x = 2; _; x = 4; }
            function hook() internal override { x = 3; }
        }";
    assert_eq!(writes_of(code), ["x = 2", "x = 3", "x = 4"]);
}

#[test]
fn overloads_go_by_types_and_named_arguments_by_name() {
    let code = "contract Main {
            uint x;
            function set(address) internal { x = 1; }
            function set(uint8) internal { x = 2; }
            function set(uint a, uint b) internal { x = a - b; }
            function run(uint8 small) external { set(small); set(msg.sender); set({b: 1, a: 10}); }
        }";
    assert_eq!(writes_of(code), ["x = 2", "x = 1", "x = 9"]);
}

#[test]
fn aliases_modules_and_wildcards_lead_to_one_declaration() {
    let library =
        "library Sums { function twice(uint a) internal pure returns (uint) { return a * 2; } } uint constant ONE = 1;";
    let main = "import {Sums as Maths} from './Again.sol'; import * as All from './Sums.sol';
        contract Main { using Maths for uint; uint x; function run(uint a) external { x = a.twice(); x = All.ONE; } }";
    assert_eq!(
        writes(&[("Sums.sol", library), ("Again.sol", "import './Sums.sol';"), ("Main.sol", main)]),
        ["x = a * 2", "x = 1"]
    );
}

#[test]
fn global_operators_and_function_values_are_inlined() {
    let code = "type Price is uint; using {plus as +} for Price global;
        function plus(Price a, Price b) pure returns (Price) { return Price.wrap(Price.unwrap(a) * Price.unwrap(b)); }
        contract Main {
            Price x;
            function store(Price value) internal { x = value; }
            function run(Price a, Price b) external { function(Price) internal chosen = store; chosen(a + b); }
        }";
    assert_eq!(writes_of(code), ["x = a * b"]);
}

#[test]
fn a_storage_reference_writes_through_and_a_copy_does_not() {
    let code = "contract Main {
            struct Account { uint debt; }
            mapping(address => Account) accounts;
            function mine() internal view returns (Account storage) { return accounts[msg.sender]; }
            function run() external { Account memory copy = mine(); copy.debt = 1; Account storage same = mine(); same.debt = 2; }
        }";
    assert_eq!(writes_of(code), ["accounts[msg.sender].debt = 2"]);
}
