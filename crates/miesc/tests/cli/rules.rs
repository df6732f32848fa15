use crate::*;

#[test]
fn every_rule_is_listed_and_explained_under_its_name() {
    let tree = Tree::of(&[]);
    let table = tree.run(&["rules"]).stdout;
    let catalog = tree.run(&["rules", "--format", "json"]).json();
    let rules: Vec<_> = items(&catalog).flat_map(|weakness| items(&weakness["rules"])).collect();
    assert!(!rules.is_empty());
    for rule in rules {
        let name = text(&rule["name"]);
        assert!(table.contains(name), "{name}");
        assert!(tree.run(&["explain", name]).stdout.contains(text(&rule["explanation"])), "{name}");
    }
}

#[test]
fn a_tag_leads_to_each_weakness_that_has_it() {
    let tree = Tree::of(&[]);
    for tag in ["swc-107", "SC08:2026", "SC01:2023-Reentrancy"] {
        let page = tree.run(&["explain", tag]).stdout;
        let headings: Vec<_> = page.lines().filter(|line| line.starts_with("## ")).collect();
        assert_eq!(headings, ["## read-only-reentrancy", "## reentrancy"], "{tag}");
    }
}

#[test]
fn an_unknown_id_gets_a_guess() {
    Tree::of(&[]).run(&["explain", "reentrency"]).assert_told(2, &["did you mean `reentrancy`", "miesc rules"]);
}

/// `UPDATE_EXPECT=1` rewrites the page.
#[test]
fn the_manual_s_page_of_rules_is_current() {
    let page = Tree::of(&[]).run(&["rules", "--format", "markdown"]).stdout;
    expect_test::expect_file!["../../../../docs/rules.md"].assert_eq(&page);
}
