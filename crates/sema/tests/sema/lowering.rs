use expect_test::expect;
use miesc_sema::ir;

use super::*;

fn lowered(pragma: &str, members: &str) -> String {
    let project = project(&[("Main.sol", &format!("{pragma} contract Main {{ {members} }}"))]);
    let model = Model::build(&project);
    ir::print(&model, model.functions.last().unwrap().id)
}

#[test]
fn solidity_and_assembly_share_one_language() {
    let code = "uint total; function run(address to, uint count) external {
        for (uint i; i < count; ++i) { unchecked { total -= i; } }
        assembly { if iszero(call(gas(), to, sload(total.slot), 0, 0, 0, 0)) { revert(0, 0) } }
    }";
    expect![[r#"
        Main.run@1(to#0, count#1) -> ():
            let i#2
            while (i#2 < count#1):
                state.total -%= i#2
            step:
                i#2 += 1
            if !Call to#0(memory 0, 0) value storage[Slot(state.total)] gas gasleft():
                Revert(0, 0)
    "#]]
    .assert_eq(&lowered(PRAGMA, code));
}

#[test]
fn old_forms_lower_like_new_ones() {
    let code = "function run(address to) { var i = 0; if (!to.call.value(1 ether).gas(5000)()) throw; suicide(to); }";
    expect![[r#"
        Main.run@1(to#0) -> ():
            let i#1 = 0
            if !Call to#0() value 1000000000000000000 gas 5000:
                Revert()
            SelfDestruct(to#0)
    "#]]
    .assert_eq(&lowered("pragma solidity ^0.4.11;", code));
}
