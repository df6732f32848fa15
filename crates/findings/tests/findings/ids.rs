use crate::*;

fn id(source: &str, text: &str) -> String {
    let p = &project(source);
    merged(p, &[("static", saw(p, "reentrancy", text))]).remove(0).id
}

#[test]
fn the_recipe_does_not_drift() {
    assert_eq!(id(BANK, SECOND_CALL), "MIESC-ed75821bc6fb1724");
}

#[test]
fn reformatting_moving_and_edits_elsewhere_keep_an_id() {
    let edited = "// A new header.\r\ncontract Bank {
        function added() external {}
        function withdraw( address renamed )
            public
        {
            added();
            other.call{ value : /* wei */ 1000 }(
                \"\"
            );
        }
    }";
    assert_eq!(id(edited, "other.call"), id(BANK, SECOND_CALL));
}

#[test]
fn an_id_does_not_depend_on_who_reports_or_on_the_folder() {
    let p = &Project::from_sources([("elsewhere/Bank.sol", BANK)]);
    let findings = merged(p, &[("tool", saw(p, "read-only-reentrancy", FIRST_STATEMENT))]);
    assert_eq!(findings[0].id, id(BANK, FIRST_CALL));
}

#[test]
fn changed_code_and_a_copy_under_a_new_name_are_new() {
    let original = id(BANK, "other.call");
    for (from, to) in [("1_000", "2_000"), ("withdraw", "withdrawAll"), ("address other", "uint other"), ("Bank", "B")]
    {
        assert_ne!(id(&BANK.replace(from, to), "other.call"), original, "{to}");
    }
}

#[test]
fn the_second_of_two_identical_statements_has_its_id_whether_or_not_the_first_is_reported() {
    let p = &project("contract C { function f(address a) external { a.call(''); /* again */ a .call(''); } }");
    let [first, second] = ["a.call", "a .call"].map(|text| ("static", saw(p, "unchecked-call", text)));
    let both = merged(p, &[first, second.clone()]);
    assert_ne!(both[0].id, both[1].id);
    assert_eq!(merged(p, &[second])[0].id, both[1].id);
}

#[test]
fn an_edit_in_a_loop_s_body_keeps_the_loop_s_id() {
    let with_body =
        |body| id(&format!("contract C {{ function f() external {{ while (go) {{ {body} }} }} }}"), "while");
    assert_eq!(with_body("a();"), with_body("b(); c();"));
}
