use miesc_project::{MAX_FILE_BYTES, UsageError};

use crate::*;

#[test]
fn each_bad_path_is_explained_and_the_rest_is_loaded() {
    let tree = Tree::new(&[("empty/README.md", ""), ("src/Good.sol", "import './Binary.sol';")]);
    tree.write("src/Binary.sol", b"\x7fELF\x02\x01\0\0");
    fs::File::create(tree.path("src/Huge.sol")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();

    let project = tree.load(&["src", "empty", "missing"]);
    assert_eq!(in_scope(&project), ["src/Good.sol"]);
    assert_eq!(targets(&project, "src/Good.sol"), ["?"]);
    assert_eq!(
        problems(&project),
        [
            "empty: the folder holds no Solidity files",
            "missing: no such file or folder",
            "src/Binary.sol: not a text file",
            "src/Huge.sol: 16777217 bytes is over the limit of 16 MB",
        ]
    );
}

#[test]
fn a_scope_with_nothing_in_it_is_explained() {
    assert_eq!(problems(&Tree::of_empty_files(&["test/T.sol"]).load(&[])), [".: no Solidity file is in scope"]);
}

#[test]
fn an_unresolved_import_has_a_place_and_a_cause() {
    let main = importing(&["./Gone.sol", "oz/A.sol", "other/A.sol", "https://example.com/A.sol"]);
    let tree = Tree::new(&[("remappings.txt", "oz/=lib/oz/"), ("src/A.sol", &main), ("node_modules/oz/A.sol", "")]);
    let project = tree.load(&[]);
    let causes = ["no file src/Gone.sol", "remapped to lib/oz/A.sol", "no remapping applies", "nothing is downloaded"];
    assert_eq!(project.problems.len(), causes.len());
    for ((problem, cause), line) in project.problems.iter().zip(causes).zip(1..) {
        assert!(problem.to_string().contains(cause), "{problem}");
        assert_eq!(project.files[0].source.line(problem.loc.unwrap().span.start), line);
    }
}

#[test]
fn a_broken_configuration_falls_back_on_the_usual_layout() {
    let tree = Tree::of_empty_files(&["src/A.sol", "lib/L.sol"]);
    tree.write("foundry.toml", "[profile.default]\nsrc = ");
    tree.write("remappings.txt", "a/=lib/a/\nnonsense\n");
    let project = tree.load(&[]);
    assert_eq!(in_scope(&project), ["src/A.sol"]);
    assert_eq!(problems(&project).iter().filter(|problem| problem.contains("line 2")).count(), 2);
}

#[test]
fn options_that_make_no_sense_are_refused() {
    let tree = Tree::new(&[]);
    let refusal = |options| Project::load(&options).unwrap_err();
    assert!(matches!(refusal(LoadOptions { exclude: strings(&["a["]), ..tree.options(&[]) }), UsageError::Glob { .. }));
    assert!(matches!(refusal(LoadOptions { remaps: strings(&["a"]), ..tree.options(&[]) }), UsageError::Remapping(_)));
    let no_list = LoadOptions { scope_file: Some("gone.txt".into()), ..tree.options(&[]) };
    assert!(matches!(refusal(no_list), UsageError::ScopeFile { .. }));
}

#[cfg(unix)]
#[test]
fn link_loops_end() {
    let tree = Tree::of_empty_files(&["src/A.sol"]);
    for (link, target) in
        [("src/up", ".."), ("src/self", "self"), ("src/Self.sol", "Self.sol"), ("src/gone", "nowhere")]
    {
        tree.link(link, target);
    }
    let project = tree.load(&[]);
    assert_eq!(in_scope(&project), ["src/A.sol"]);
    let found: Vec<_> =
        project.problems.iter().map(|problem| (&*problem.path, problem.kind.makes_incomplete())).collect();
    assert_eq!(found, [("src/Self.sol", true), ("src/self", false), ("src/up", false)]);
}

#[cfg(unix)]
#[test]
fn the_tree_cannot_have_other_files_read() {
    let tree = Tree::new(&[("notes.txt", "private"), ("app/A.sol", "import '../notes.txt';")]);
    tree.link("app/Link.sol", "../notes.txt");
    for paths in [&["app"][..], &["app/A.sol", "app/Link.sol"]] {
        let project = tree.load(paths);
        assert_eq!(project.files.len(), 1);
        assert_eq!(problems(&project).iter().filter(|problem| problem.contains("outside the project")).count(), 2);
    }
}

#[test]
fn how_files_are_saved_changes_nothing() {
    let savings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|latin_1| latin_1 as u8).collect(),
    ];
    for save in savings {
        let tree = Tree::of_empty_files(&["lib/my dep/D.sol"]);
        tree.write("foundry.toml", save("[profile.default] # é\nsolc = '0.8.20'\n"));
        tree.write("remappings.txt", save("dep/=lib/my dep/\n"));
        tree.write("src/front desk/É.sol", save("// é\npragma solidity ^0.8.0;\nimport 'dep/D.sol';\n"));

        let project = tree.load(&[]);
        let file = project.file_at("src/front desk/É.sol").unwrap();
        assert!(project.problems.is_empty() && file.errors.is_empty());
        assert_eq!(targets(&project, &file.path), ["lib/my dep/D.sol"]);
        assert_eq!(versions(&project, &file.path), "0.8.20");
        assert_eq!(file.source.line(file.unit.imports().next().unwrap().span.start), 3);
    }
}

#[test]
fn a_named_file_with_no_code_is_not_audited() {
    let tree =
        Tree::new(&[("Empty.sol", ""), ("Cut.sol", "// MIT\npragma solidity ^0.8.0;"), ("A.sol", "contract A {}")]);
    let project = tree.load(&["A.sol", "Cut.sol", "Empty.sol"]);
    assert_eq!(problems(&project), ["Cut.sol: the file holds no code", "Empty.sol: the file holds no code"]);
    assert_eq!(problems(&tree.load(&[])), [""; 0]);
}
