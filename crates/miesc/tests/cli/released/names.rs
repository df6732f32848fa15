use std::collections::{BTreeMap, BTreeSet};

use super::*;

fn lines_of(list: &str) -> Vec<String> {
    let lines: Vec<_> = fs::read_to_string(released("names").join(list)).unwrap().lines().map(str::to_owned).collect();
    assert!(!lines.is_empty(), "{list} is empty");
    lines
}

/// For each subcommand, argument or flag in a page of help, the words that name it or its values, but not its prose.
fn entries(help: &str) -> Vec<BTreeSet<String>> {
    let mut entries: Vec<BTreeSet<String>> = Vec::new();
    for line in help.lines().filter(|line| line.starts_with("  ")) {
        let text = line.trim_start();
        // A deeper line goes on with the entry above it.
        if line.len() - text.len() <= "  -x, ".len() {
            entries.push(words(text.split("  ").next().unwrap()).collect());
        }
        for label in ["[env: ", "[alias: ", "[aliases: ", "[possible values: "] {
            if let Some((_, rest)) = text.split_once(label) {
                entries.last_mut().unwrap().extend(words(rest.split(']').next().unwrap()));
            }
        }
    }
    entries
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !(c.is_alphanumeric() || "-_".contains(c))).filter(|word| !word.is_empty()).map(str::to_owned)
}

#[test]
fn every_command_and_flag_exists_with_its_short_form_variable_and_values() {
    let (tree, mut pages) = (Tree::of(&[]), BTreeMap::new());
    for line in lines_of("commands.txt") {
        let (command, names) = line.split_once(": ").unwrap();
        let args: Vec<_> = command.split(' ').skip(1).chain(["-h"]).collect();
        let page = pages.entry(command.to_owned()).or_insert_with(|| entries(&tree.run(&args).stdout));
        let wanted: BTreeSet<_> = words(names).collect();
        assert!(page.iter().any(|entry| entry.is_superset(&wanted)), "gone: {line}");
    }
}

#[test]
fn every_setting_is_a_key_of_the_settings_file() {
    let run = Tree::of(&[("miesc.toml", "no-such-key = 1")]).run(&["scan"]);
    let (_, known) = run.stderr.split_once("`no-such-key`, only ").expect(&run.stderr);
    let known: Vec<_> = known.split(';').next().unwrap().split(", ").collect();
    for key in lines_of("settings.txt") {
        assert!(known.contains(&key.as_str()), "gone: {key}");
    }
}

#[test]
fn every_analyzer_has_its_name_and_layer() {
    let analyzers = Run::of(Tree::of(&[]).command(&["tools", "--format", "json"]).env("PATH", "")).json();
    let now: Vec<_> = items(&analyzers).map(|it| format!("{} {}", text(&it["name"]), it["layer"])).collect();
    for analyzer in lines_of("analyzers.txt") {
        assert!(now.contains(&analyzer), "gone: {analyzer}");
    }
}

#[test]
fn every_weakness_has_its_rules() {
    let weaknesses = Tree::of(&[]).run(&["rules", "--format", "json"]).json();
    for line in lines_of("rules.txt") {
        let mut names = line.split(' ');
        let id = names.next().unwrap();
        let weakness = items(&weaknesses).find(|it| it["id"] == id).unwrap_or_else(|| panic!("gone: {id}"));
        for rule in names {
            assert!(items(&weakness["rules"]).any(|it| it["name"] == rule), "gone from {id}: {rule}");
        }
    }
}
