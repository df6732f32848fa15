//! What `foundry.toml` can say besides folders. `crates/miesc/tests/cli/forge.rs` compares with forge itself.

use crate::*;

#[test]
fn each_file_is_read_by_a_profile_that_builds_it() {
    let tree = Tree::of_empty_files(&["lib/v1/D.sol", "lib/v2/D.sol", "certora/H.sol", "test/T.sol"]);
    tree.write(
        "foundry.toml",
        "[profile.default]\nsolc = '0.8.20'\nskip = ['*/old/*']\nremappings = ['d/=lib/v1/']
        [profile.bridge]\nsrc = 'bridge'\nremappings = ['d/=lib/v2/']
        [profile.legacy]\nskip = []\nsolc_version = '0.7.6'
        [profile.prover]\nsrc = 'certora'\n[profile.tests]\nsrc = 'test'",
    );
    let files = ["bridge/B.sol", "src/A.sol", "src/old/O.sol"];
    files.iter().for_each(|file| tree.write(file, importing(&["d/D.sol"])));

    let project = tree.load(&[]);
    assert_eq!(in_scope(&project), files);
    assert_eq!(files.map(|file| targets(&project, file)[0]), ["lib/v2/D.sol", "lib/v1/D.sol", "lib/v1/D.sol"]);
    assert_eq!(files.map(|file| versions(&project, file)), ["0.8.20", "0.8.20", "0.7.6"]);
    assert_eq!(targets(&tree.load(&["bridge/B.sol"]), "bridge/B.sol"), ["lib/v2/D.sol"]);
}

#[test]
fn a_skipped_file_is_out_of_scope_unless_it_is_imported_or_named() {
    let tree = Tree::of_empty_files(&["src/old/Unused.sol", "src/old/Used.sol", "src/ADraft.sol"]);
    tree.write("foundry.toml", "[profile.default]\nskip = ['src/old/**', 'Draft']");
    tree.write("src/A.sol", importing(&["./old/Used.sol"]));
    let project = tree.load(&[]);
    assert_eq!(in_scope(&project), ["src/A.sol", "src/old/Used.sol"]);
    let skipped = |file| format!("{file}: matches `skip`, by the layout in foundry.toml");
    assert_eq!(exclusions(&project), ["src/ADraft.sol", "src/old/Unused.sol"].map(skipped));
    assert_eq!(in_scope(&tree.load(&["src/old"])), ["src/old/Unused.sol", "src/old/Used.sol"]);
}

#[test]
fn a_restriction_binds_a_file_and_its_importers() {
    let tree = Tree::of_empty_files(&["src/Big.sol", "src/Free.sol"]);
    tree.write("src/User.sol", importing(&["./Big.sol"]));
    tree.write(
        "foundry.toml",
        "[profile.default]
        additional_compiler_profiles = [{ name = 'a', via_ir = true }, { name = 'b', via_ir = true, optimizer_runs = 9 }]
        compilation_restrictions = [{ paths = 'src/Big.sol', via_ir = true, max_optimizer_runs = 10, version = '>=0.8.20, <0.9' }]",
    );
    let project = tree.load(&[]);
    let settings = |path| {
        let compiler = &project.file_at(path).unwrap().compiler;
        (compiler.via_ir, compiler.optimizer_runs, versions(&project, path))
    };
    let restricted = (Some(true), Some(9), "^0.8.20".to_owned());
    assert_eq!(["src/Big.sol", "src/User.sol"].map(settings), [restricted.clone(), restricted]);
    assert_eq!(settings("src/Free.sol"), (None, None, "*".to_owned()));
}

#[test]
fn a_base_file_that_is_missing_or_not_toml_is_a_problem() {
    for (base, cause) in [("gone.toml", "gone.toml"), ("notes.txt", "not named *.toml")] {
        let tree = Tree::of_empty_files(&["src/A.sol", "notes.txt"]);
        tree.write("foundry.toml", format!("[profile.default]\nextends = '{base}'"));
        let problems = problems(&tree.load(&[]));
        assert!(matches!(&problems[..], [only] if only.contains(cause)), "{problems:?}");
    }
}
