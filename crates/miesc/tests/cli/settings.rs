use serde_json::json;

use crate::*;

const USER_FILE: &str = "../home/miesc/miesc.toml";

#[test]
fn flags_beat_variables_which_beat_the_project_which_beats_the_user() {
    let tree = Tree::of(&[("Bank.sol", BANK), (USER_FILE, "seed = 1")]);
    let seed = |args: &[&str], variable: Option<&str>| {
        let mut command = tree.command(&[&["audit", "--only", "static", "--format", "json"], args].concat());
        Run::of(command.envs(variable.map(|value| ("MIESC_SEED", value)))).json()["provenance"]["seed"].take()
    };
    assert_eq!(seed(&[], None), 1);
    tree.write("miesc.toml", "seed = 2");
    assert_eq!(seed(&[], None), 2);
    assert_eq!(seed(&["--no-project-config"], None), 1);
    assert_eq!(seed(&[], Some("3")), 3);
    assert_eq!(seed(&["--seed", "4"], Some("3")), 4);
}

#[test]
fn an_output_s_ending_beats_the_project_s_format() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("miesc.toml", "format = 'json'")]);
    tree.run(&["scan", "--output", "audit.html"]).assert_told(1, &[]);
    assert!(fs::read_to_string(tree.path("audit.html")).unwrap().to_lowercase().starts_with("<!doctype html>"));
}

#[test]
fn every_command_that_is_told_to_ignore_a_bad_file_can() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    tree.run(&["scan", "--output", "report.json"]).assert_told(1, &[]);
    tree.write("miesc.toml", "=");
    // No such compiler exists, so `harness` gets past its settings and stops there.
    let harness = ["harness", "out", "--offline", "--solc", "0.8.999"];
    for (command, code) in [(&["report", "report.json"][..], 0), (&["threat-model"], 0), (&harness, 2)] {
        tree.run(command).assert_told(2, &["miesc.toml", "--no-project-config"]);
        let run = tree.run(&[command, &["--no-project-config"]].concat());
        run.assert_told(code, if code == 0 { &[] } else { &["0.8.999"] });
    }
}

#[test]
fn an_exclusion_says_where_it_came_from() {
    let tree = Tree::of(&[("old/Bank.sol", BANK), ("Fixed.sol", FIXED_BANK), ("miesc.toml", "exclude = ['old']")]);
    let origin = |command: &mut Command| {
        let run = Run::of(command.args(["--format", "json"]));
        assert_eq!(run.code, 0);
        run.json()["coverage"]["exclusions"][0]["origin"].take()
    };
    assert_eq!(origin(&mut tree.command(&["scan"])), "miesc.toml");
    assert_eq!(origin(tree.command(&["scan"]).env("MIESC_EXCLUDE", "old")), "MIESC_EXCLUDE");
    assert_eq!(origin(&mut tree.command(&["scan", "--exclude", "old"])), "--exclude");
    assert!(tree.run(&["scan"]).stdout.contains("Out of scope: old (miesc.toml)"));
    assert_eq!(tree.scan(&["--no-project-config"]).0, 1);
}

#[test]
fn a_project_s_paths_start_at_its_file_wherever_the_command_runs() {
    let settings = "\u{feff}exclude = ['code/old/**']\r\nremap = ['dep/=vendor/']\r\nfail_on = 'high'\r\n";
    let user = "import 'dep/Fixed.sol';";
    let files = [("code/old/Bank.sol", BANK), ("code/User.sol", user), ("vendor/Fixed.sol", FIXED_BANK)];
    let tree = Tree::of(&[&files[..], &[("miesc.toml", settings)]].concat());
    for (folder, path) in [("", "code"), ("code", "."), ("..", "project/code")] {
        let run = Run::of(tree.command(&["scan", path]).current_dir(tree.path(folder)));
        assert_eq!(run.code, 0, "in {folder}: {run:?}");
    }
}

#[test]
fn the_search_for_a_project_s_file_ends_at_its_repository() {
    let tree = Tree::of(&[("miesc.toml", "fail-on = 'never'"), ("inner/.git/HEAD", ""), ("inner/Bank.sol", BANK)]);
    assert_eq!([tree.scan(&[]).0, tree.scan(&["inner"]).0], [0, 1]);
}

#[test]
fn a_project_may_name_no_program_address_or_outside_path() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("compiler", ""), ("../outside/scope.txt", "Bank.sol")]);
    let mut refused = vec![
        ("solc = './compiler'".to_owned(), "`solc`"),
        (format!("solc = '{}'", tree.path("compiler").display()), "no program"),
        ("solc-mirror = 'http://127.0.0.1:1'".into(), "address"),
        ("scope = '../outside/scope.txt'".into(), "outside the project"),
        ("remap = ['a/=gone/../../outside/']".into(), "outside the project"),
        ("output = 'Bank.sol'".into(), "no setting `output`"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside", tree.path("link")).unwrap();
        refused.push(("scope = 'link/scope.txt'".into(), "outside the project"));
    }
    for (settings, cause) in refused {
        tree.write("miesc.toml", settings);
        tree.run(&["scan"]).assert_told(2, &["miesc.toml", cause, "--no-project-config"]);
        assert_eq!(tree.scan(&["--no-project-config"]).0, 1);
    }
}

#[test]
fn a_project_cannot_undo_the_user_s_offline() {
    let tree = Tree::of(&[("Bank.sol", BANK), (USER_FILE, "offline = true"), ("miesc.toml", "offline = false")]);
    let offline = |args: &[&str]| {
        tree.run(&[&["audit", "--only", "static", "-f", "json"], args].concat()).json()["provenance"]["offline"].take()
    };
    assert_eq!([offline(&[]), offline(&["--offline=false"])], [true, false]);
}

#[test]
fn a_choice_of_analyzers_replaces_a_weaker_one_whole() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("miesc.toml", "skip = ['static']")]);
    let report = tree.run(&["audit", "--only", "static", "--format", "json"]).json();
    assert_eq!(report["findings"][0]["detected_by"], json!(["static"]));
}

#[test]
fn a_mistake_in_a_file_is_named() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    for (settings, cause) in [
        ("seed = 1\nexclude = [", "line 2"),
        ("exclud = []", "no setting `exclud`"),
        ("fail-on = 'severe'", "expected one of"),
        ("[jobs]", "cannot be a table"),
    ] {
        tree.write("miesc.toml", settings);
        tree.run(&["scan"]).assert_told(2, &["miesc.toml", cause]);
    }
}
