use crate::*;

#[test]
fn init_writes_settings_whose_every_example_is_valid_and_overwrites_nothing() {
    let tree = Tree::of(&[("src/core/Bank.sol", BANK)]);
    tree.run(&["init"]).assert_told(0, &["Wrote miesc.toml"]);
    assert!(!tree.path(".github").exists());
    let settings = fs::read_to_string(tree.path("miesc.toml")).unwrap();
    let all: String =
        settings.lines().filter(|line| line.contains(" = ")).map(|line| line.replace("# ", "") + "\n").collect();
    tree.write("miesc.toml", &all);
    assert_eq!(tree.scan(&[]).0, 1);

    tree.run(&["init", "--workflow"]).assert_told(0, &["miesc.toml exists", "Wrote .github"]);
    assert_eq!(fs::read_to_string(tree.path("miesc.toml")).unwrap(), all);
    // The workflow checks MIESC out there.
    tree.write("miesc.toml", "");
    tree.write("node_modules/miesc-action/examples/Bank.sol", BANK);
    assert_eq!(tree.scan(&[]).1["summary"]["files_in_scope"], 1);
}

#[test]
fn completions_and_manual_pages_cover_the_commands() {
    let tree = Tree::of(&[]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(tree.run(&["completions", shell]).stdout.contains("baseline"), "{shell}");
    }
    assert!(tree.run(&["man"]).stdout.contains(".TH miesc 1"));
    tree.run(&["man", "--output", "man1"]).assert_told(0, &[]);
    assert!(fs::read_to_string(tree.path("man1/miesc-triage-set.1")).unwrap().contains("false\\-positive"));
}

#[test]
fn the_workflow_names_the_repository_itself_for_the_sake_of_forks() {
    let tree = Tree::of(&[(".git/HEAD", "")]);
    tree.run(&["init", "--workflow", "--repository", "a/b\"c"]).assert_told(2, &["OWNER/NAME"]);
    tree.run(&["init", "--workflow", "--repository", "acme/miesc"]).assert_told(0, &[]);
    let workflow = fs::read_to_string(tree.path(".github/workflows/miesc.yml")).unwrap();
    assert!(workflow.contains("repository: \"acme/miesc\"") && !workflow.contains("vars."), "{workflow}");
}
