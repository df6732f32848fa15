//! Storage whose place the code chooses.

use miesc_views::upgrade::Verdict;

use crate::*;

const ROOT: &str = "keccak256(abi.encode(uint256(keccak256(\"box\")) - 1)) & ~bytes32(uint256(0xff))";
const MARK: &str = "/** @custom:storage-location erc7201:box */";

fn verdict(old: &str, new: &str) -> Verdict {
    let [old, new] = [old, new].map(|source| Project::from_sources([("Box.sol", source)]));
    assert!([&old, &new].iter().all(|project| project.files[0].errors.is_empty()));
    Verdict::of(&old, &new, &["Box".to_owned()]).unwrap()
}

#[track_caller]
fn assert_safe(old: &str, new: &str) {
    let verdict = verdict(old, new);
    assert!(verdict.safe, "{:?} {:?}", verdict.contracts, verdict.not_compared);
}

#[track_caller]
fn assert_fault(old: &str, new: &str, words: &str) {
    let verdict = verdict(old, new);
    let mut faults = verdict.contracts.iter().flat_map(|upgrade| upgrade.faults());
    assert!(!verdict.safe && faults.any(|fault| fault.contains(words)), "{:?}", verdict.contracts);
}

/// Every place where a struct and its getter can be declared.
fn boxes(mark: &str, fields: &str, slot: &str) -> [String; 3] {
    let main = format!("{mark} struct Main {{ {fields} }}");
    let getter = |visibility| {
        format!(
            "function main() {visibility} pure returns (Main storage m) {{
                bytes32 at = {slot}; assembly {{ m.slot := at }} }}"
        )
    };
    let user = |call| format!("function set() external {{ {call}.x = 1; }}");
    [
        format!("contract Box {{ {main} {} {} }}", getter("internal"), user("main()")),
        format!("library L {{ {main} {} }} contract Box {{ {} }}", getter("internal"), user("L.main()")),
        format!("{main} {} contract Box {{ {} }}", getter(""), user("main()")),
    ]
}

#[test]
fn a_placed_struct_is_compared_wherever_it_is_declared_and_however_it_is_marked() {
    for (mark, slot) in [
        (MARK, ROOT),
        (MARK, "bytes32(erc7201(\"box\"))"),
        ("/** @custom:storage-location erc8042:box */", "keccak256(\"box\")"),
        ("/** @custom:storage-location erc9999:box */", "keccak256(bytes(\"box\"))"),
        ("", "keccak256(abi.encodePacked(\"box\"))"),
    ] {
        let version = |fields, slot| boxes(mark, fields, slot);
        for (place, old) in version("uint x; uint y;", slot).iter().enumerate() {
            version("uint x; uint y; uint z;", slot).iter().for_each(|appended| assert_safe(old, appended));
            assert_fault(old, &version("uint y; uint x;", slot)[place], "`x` moves");
            assert_fault(old, &version("uint x; uint y;", "keccak256(\"other\")")[place], "the code moves");
        }
    }
}

#[test]
fn the_slot_in_the_code_is_the_one_that_the_formula_gives() {
    let unplaced = format!("contract Box {{ {MARK} struct Main {{ uint x; }} }}");
    assert_safe(&unplaced, &boxes(MARK, "uint x;", ROOT)[0]);
    let diamond = |source: &str| source.replace("erc7201:", "erc8042:");
    assert_safe(&diamond(&unplaced), &diamond(&boxes(MARK, "uint x;", "keccak256(\"box\")")[0]));
}

#[test]
fn an_override_can_move_a_namespace() {
    let base = format!(
        "contract Base {{ {MARK} struct Main {{ uint x; }}
            function root() internal pure virtual returns (bytes32) {{ return {ROOT}; }}
            function main() internal pure returns (Main storage m) {{ bytes32 at = root(); assembly {{ m.slot := at }} }} }}"
    );
    let old = format!("{base} contract Box is Base {{}}");
    let root = "function root() internal pure override returns (bytes32) { return keccak256('other'); }";
    assert_safe(&old, &old);
    assert_fault(&old, &format!("{base} contract Box is Base {{ {root} }}"), "the code moves `erc7201:box`");
}

#[test]
fn variables_may_not_land_on_a_namespace() {
    let at = |base| format!("contract Box {base} {{ {MARK} struct Main {{ uint x; uint y; }} uint a; }}");
    let old = format!("contract Box {{ {MARK} struct Main {{ uint x; uint y; }} }}");
    assert_safe(&old, &at("layout at erc7201('box') + 2"));
    assert_fault(&old, &at("layout at erc7201('box') + 1"), "`a` lies in slot");
}

#[test]
fn a_single_slot_must_stay_in_use() {
    let direct = |id| {
        format!(
            "contract Box {{ function set() external {{ bytes32 at = keccak256('{id}'); assembly {{ sstore(at, 1) }} }} }}"
        )
    };
    let wrapped = |id| {
        format!(
            "struct Word {{ uint value; }}
            function word(bytes32 at) pure returns (Word storage w) {{ assembly {{ w.slot := at }} }}
            contract Box {{ bytes32 constant SLOT = keccak256('{id}'); function set() external {{ word(SLOT).value = 1; }} }}"
        )
    };
    for old in [direct("owner"), wrapped("owner")] {
        [direct("owner"), wrapped("owner")].iter().for_each(|new| assert_safe(&old, new));
        [direct("other"), wrapped("other")].iter().for_each(|new| assert_fault(&old, new, "is no longer used"));
    }
}

#[test]
fn what_was_not_compared_is_never_safe() {
    let computed = "contract Box { function set() external { assembly { sstore(caller(), 1) } } }";
    let unknown_root = &boxes(MARK, "uint x;", "sha256('box')")[1];
    for (source, reason) in
        [("contract Box {}", "stores nothing"), (computed, "computes slots"), (unknown_root, "not a constant")]
    {
        let verdict = verdict(source, source);
        assert!(!verdict.safe && verdict.not_compared[0].reason.contains(reason), "{:?}", verdict.not_compared);
    }
}
