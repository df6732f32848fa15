use miesc_project::ProjectKind;

use crate::*;

fn foundry() -> Tree {
    Tree::of_empty_files(&[
        "foundry.toml",
        "lib/dep/src/Dep.sol",
        "node_modules/p/P.sol",
        "out/Vault.sol/Copy.sol",
        "script/Deploy.s.sol",
        "src/Vault.sol",
        "src/Vault.t.sol",
        "src/core/lib/Math.sol",
        "src/core/test/Trial.sol",
        "src/mocks/Mock.sol",
        "test/Vault.t.sol",
    ])
}

const SOURCES: [&str; 3] = ["src/Vault.sol", "src/core/lib/Math.sol", "src/core/test/Trial.sol"];

#[test]
fn the_layout_decides_and_each_exclusion_says_why() {
    let project = foundry().load(&[]);
    assert_eq!(in_scope(&project), SOURCES);
    assert_eq!(project.files.len(), 3, "what nothing imports is not read");
    assert_eq!(
        exclusions(&project),
        [
            "lib: dependencies, by the layout in foundry.toml",
            "node_modules: dependencies, by the usual layout",
            "out: build output, by the layout in foundry.toml",
            "script: scripts, by the layout in foundry.toml",
            "src/Vault.t.sol: tests, by the layout in foundry.toml",
            "src/mocks: mocks, by the layout in foundry.toml",
            "test: tests, by the layout in foundry.toml",
        ]
    );
}

#[test]
fn a_named_path_is_in_scope_and_keeps_its_projects_layout() {
    let tree = foundry();
    assert_eq!(in_scope(&tree.load(&["src"])), SOURCES);
    assert_eq!(in_scope(&tree.load(&["test", "src/mocks/Mock.sol"])), ["src/mocks/Mock.sol", "test/Vault.t.sol"]);
    let overlapping = tree.load(&[".", "./src/", "test"]);
    assert_eq!(in_scope(&overlapping), [&SOURCES[..], &["test/Vault.t.sol"]].concat());
    assert!(overlapping.exclusions.iter().all(|exclusion| exclusion.path != "test"));
}

#[test]
fn configured_folders_replace_the_usual_ones() {
    for (name, text) in [
        ("foundry.toml", "[profile.default]\nsrc = 'lib/code'\ntest = './checks/'"),
        ("hardhat.config.js", "module.exports = { paths: { sources: './lib/code', tests: 'checks' } }"),
        ("hardhat.config.ts", "defineConfig({ paths: { sources: ['lib/code'], tests: { solidity: 'checks' } } })"),
        ("truffle-config.js", "module.exports = { contracts_directory: './lib/code', test_directory: 'checks' }"),
    ] {
        let tree = Tree::of_empty_files(&["lib/code/A.sol", "lib/code/mocks/M.sol", "checks/C.sol", "test/T.sol"]);
        tree.write(name, text);
        let project = tree.load(&[]);
        assert_eq!(in_scope(&project), ["lib/code/A.sol"], "{name}");
        assert!(exclusions(&project).contains(&format!("test: outside the source folder, by the layout in {name}")));
    }
}

#[test]
fn only_the_source_folder_is_in_scope_unless_more_is_asked_for() {
    let tree = Tree::of_empty_files(&[
        "foundry.toml",
        "Loose.sol",
        "certora/harness/H.sol",
        "packages/app/contracts/App.sol",
        "packages/app/hardhat.config.js",
        "src/A.sol",
    ]);
    assert_eq!(in_scope(&tree.load(&[])), ["packages/app/contracts/App.sol", "src/A.sol"]);
    assert_eq!(in_scope(&tree.load(&["certora/harness"])), ["certora/harness/H.sol"]);
    assert_eq!(in_scope(&tree.load_with(|it| it.include = strings(&["certora/**"]))), ["certora/harness/H.sol"]);
    fs::remove_dir_all(tree.path("src")).unwrap();
    assert_eq!(in_scope(&tree.load(&[])).len(), 3, "with no source folder, nothing says where the code is");
}

#[cfg(unix)]
#[test]
fn the_source_folder_may_be_a_link_and_leftovers_are_no_sources() {
    let tree = Tree::of_empty_files(&["foundry.toml", "code/A.sol"]);
    tree.link("src", "code");
    tree.write("code/._A.sol", b"\0\x05\x16\x07\0\x02\0\0Mac OS X");
    tree.link("code/.#A.sol", "me@here.1234:1700000000");
    let project = tree.load(&[]);
    assert_eq!((in_scope(&project), problems(&project)), (vec!["code/A.sol"], vec![]));
}

#[test]
fn backslashes_and_quotes_work_in_every_list() {
    let tree = foundry();
    tree.write("scope.txt", "\"src\\core\\lib\\Math.sol\"\r'src/Vault.sol'");
    assert_eq!(in_scope(&tree.load_with(|it| it.scope_file = Some("scope.txt".into()))), &SOURCES[..2]);
    assert_eq!(in_scope(&tree.load_with(|it| it.include = strings(&["'src\\core\\**\\*.sol'"]))), &SOURCES[1..]);
    assert_eq!(in_scope(&tree.load_with(|it| it.exclude = strings(&["src\\core"]))), &SOURCES[..1]);
}

#[test]
fn a_glob_that_matches_nothing_gets_a_warning() {
    let project = foundry().load_with(|it| it.exclude = strings(&["src/cor/**", "Trial.sol", "lib/dep/**"]));
    assert_eq!(problems(&project), [".: the exclusion `src/cor/**` matches none of the files here"]);
    assert!(!project.problems[0].kind.makes_incomplete());
}

#[test]
fn a_plain_folder_loses_only_what_lies_at_its_top() {
    let tree = Tree::of_empty_files(&["lib/L.sol", "p1/node_modules/N.sol", "p1/src/test/B.sol", "test/T.sol"]);
    assert_eq!(in_scope(&tree.load(&[])), ["lib/L.sol", "p1/src/test/B.sol"]);
}

#[test]
fn an_installed_package_is_a_project_of_its_own() {
    let tree = Tree::of_empty_files(&[
        "hardhat.config.js",
        "node_modules/@org/core/package.json",
        "node_modules/@org/core/contracts/Pool.sol",
        "node_modules/@org/core/contracts/mocks/Mock.sol",
    ]);
    let project = tree.load(&["node_modules/@org/core"]);
    assert_eq!(in_scope(&project), ["node_modules/@org/core/contracts/Pool.sol"]);
    assert_eq!(project.subprojects[0].kind, ProjectKind::Plain);
}

#[test]
fn inclusions_narrow_the_scope_and_reach_what_they_name() {
    let tree = foundry();
    for (glob, expected) in [
        ("src/core/**", &SOURCES[1..]),
        ("src/**", &SOURCES[..]),
        ("./src/*.sol", &["src/Vault.sol", "src/Vault.t.sol"]),
        ("Math.sol", &["src/core/lib/Math.sol"]),
        ("test/**", &["test/Vault.t.sol"]),
        ("**/mocks/**", &["src/mocks/Mock.sol"]),
        ("lib/dep/**", &["lib/dep/src/Dep.sol"]),
        ("**/{Dep,P,Mock}.sol", &["src/mocks/Mock.sol"]),
    ] {
        assert_eq!(in_scope(&tree.load_with(|options| options.include = strings(&[glob]))), expected, "{glob}");
    }
}

#[test]
fn exclusions_cover_whole_folders_and_imports_are_still_read() {
    let tree = Tree::new(&[("all/p01/src/A.sol", "import '../lib/L.sol';"), ("all/p01/lib/L.sol", "")]);
    let absolute = tree.path("all/p01/lib").canonicalize().unwrap().display().to_string();
    for glob in ["**/p[0-9][0-9]/lib/**", "lib", "all/p01/lib/", "p01/lib", &absolute] {
        let project =
            tree.load_with(|options| (options.paths, options.exclude) = (vec!["all".into()], strings(&[glob])));
        assert_eq!(in_scope(&project), ["all/p01/src/A.sol"]);
        assert_eq!(targets(&project, "all/p01/src/A.sol"), ["all/p01/lib/L.sol"]);
        assert_eq!(exclusions(&project), [format!("all/p01/lib: matches the exclusion `{glob}`")]);
    }
}

#[test]
fn a_scope_file_lists_the_scope() {
    let tree = foundry();
    tree.write("src/[v2].sol", "");
    tree.write(
        "scope.txt",
        "\u{feff}# Contest\r\n./src/[v2].sol \r\n\r\nsrc\\mocks\\Mock.sol\r\nsrc/core\r\nVault.sol\r\n",
    );
    let project = tree.load_with(|options| {
        options.scope_file = Some("scope.txt".into());
        options.exclude = strings(&["Trial.sol"]);
    });
    assert_eq!(in_scope(&project), ["src/[v2].sol", "src/core/lib/Math.sol", "src/mocks/Mock.sol"]);
    assert!(exclusions(&project).contains(&"src/Vault.sol: not listed in scope.txt".into()));
    assert_eq!(problems(&project), ["scope.txt: the scope entry \"Vault.sol\" matches no Solidity file"]);
}

#[test]
fn paths_start_at_the_project_when_it_is_not_under_the_working_directory() {
    let (tree, elsewhere) = (foundry(), Tree::new(&[]));
    let project = elsewhere.load_with(|options| options.paths = vec![tree.path("src")]);
    assert_eq!(in_scope(&project), SOURCES);
    assert!(project.base.join(SOURCES[0]).is_file());
}

#[test]
fn sources_in_memory_are_in_scope_unless_they_are_dependencies() {
    let main = importing(&["@org/p/P.sol", "dep/Dep.sol", "../test/T.sol"]);
    let project = Project::from_sources([
        ("test/T.sol", ""),
        ("src/A.sol", &*main),
        ("node_modules/@org/p/P.sol", ""),
        ("lib/dep/src/Dep.sol", ""),
    ]);
    assert_eq!(in_scope(&project), ["src/A.sol", "test/T.sol"]);
    assert_eq!(targets(&project, "src/A.sol"), ["node_modules/@org/p/P.sol", "lib/dep/src/Dep.sol", "test/T.sol"]);
    assert!(project.files.iter().enumerate().all(|(index, file)| file.id.index() == index));
}
