use crate::*;

#[test]
fn remappings_go_by_context_prefix_and_origin() {
    let tree = Tree::of_empty_files(&["lib/v3/A.sol", "lib/v4/A.sol", "lib/v5/A.sol", "lib/x/A.sol", "mine/A.sol"]);
    tree.write(
        "foundry.toml",
        "[profile.default]\nremappings = ['oz/=lib/v4/', 'oz/x/=lib/x', 'src/old/:oz/=lib/v3/']",
    );
    tree.write("remappings.txt", "oz/=lib/v5/\n");
    tree.write("src/New.sol", importing(&["oz/A.sol", "oz/x/A.sol"]));
    tree.write("src/old/Old.sol", importing(&["oz/A.sol"]));

    let project = tree.load(&[]);
    assert_eq!(targets(&project, "src/New.sol"), ["lib/v5/A.sol", "lib/x/A.sol"]);
    assert_eq!(targets(&project, "src/old/Old.sol"), ["lib/v3/A.sol"]);
    assert_eq!(targets(&tree.load(&["src/old/Old.sol"]), "src/old/Old.sol"), ["lib/v3/A.sol"]);
    let remapped = tree.load_with(|options| options.remaps = strings(&["oz/=mine/"]));
    assert_eq!(targets(&remapped, "src/New.sol"), ["mine/A.sol", "lib/x/A.sol"]);
}

#[test]
fn relative_imports_are_remapped_too() {
    let tree = Tree::of_empty_files(&["src/v1/B.sol", "src/v2/B.sol"]);
    tree.write("remappings.txt", "src/v1/=src/v2/");
    tree.write("src/A.sol", importing(&["./v1/B.sol"]));
    assert_eq!(targets(&tree.load(&[]), "src/A.sol"), ["src/v2/B.sol"]);
}

#[test]
fn foundry_libraries_need_no_remappings() {
    let tree = Tree::of_empty_files(&[
        "foundry.toml",
        "lib/kit/lib/deep/src/Deep.sol",
        "lib/kit/lib/std/src/Std.sol",
        "lib/kit/src/Own.sol",
        "lib/oz-contracts/contracts/Token.sol",
        "lib/std/src/Std.sol",
        "src/Own.sol",
    ]);
    tree.write("lib/oz-contracts/remappings.txt", "@oz/contracts/=contracts/");
    tree.write("lib/kit/foundry.toml", "");
    tree.write("lib/kit/src/Kit.sol", importing(&["std/Std.sol", "src/Own.sol"]));
    tree.write("src/A.sol", importing(&["kit/Kit.sol", "deep/Deep.sol", "@oz/contracts/Token.sol", "src/Own.sol"]));

    let project = tree.load(&[]);
    assert_eq!(
        targets(&project, "src/A.sol"),
        ["lib/kit/src/Kit.sol", "lib/kit/lib/deep/src/Deep.sol", "lib/oz-contracts/contracts/Token.sol", "src/Own.sol"]
    );
    assert_eq!(targets(&project, "lib/kit/src/Kit.sol"), ["lib/std/src/Std.sol", "lib/kit/src/Own.sol"]);
}

#[test]
fn packages_are_found_as_node_finds_them() {
    let tree = Tree::of_empty_files(&[
        "app/hardhat.config.js",
        "app/contracts/Own.sol",
        "app/node_modules/b/B.sol",
        "app/node_modules/@org/a/node_modules/b/B.sol",
        "node_modules/hoisted/H.sol",
    ]);
    tree.write("app/package.json", r#"{"name": "@me/app"}"#);
    tree.write("app/remappings.txt", "h/=node_modules/hoisted/");
    tree.write("app/node_modules/@org/a/A.sol", importing(&["b/B.sol"]));
    let imports = ["@org/a/A.sol", "b/B.sol", "hoisted/H.sol", "h/H.sol", "@me/app/contracts/Own.sol"];
    tree.write("app/contracts/Main.sol", importing(&imports));

    let project = tree.load(&["app"]);
    let hoisted = "node_modules/hoisted/H.sol";
    assert_eq!(
        targets(&project, "app/contracts/Main.sol"),
        ["app/node_modules/@org/a/A.sol", "app/node_modules/b/B.sol", hoisted, hoisted, "app/contracts/Own.sol"]
    );
    assert_eq!(targets(&project, "app/node_modules/@org/a/A.sol"), ["app/node_modules/@org/a/node_modules/b/B.sol"]);
}

#[test]
fn each_project_in_a_repository_has_its_own_remappings_and_compiler() {
    let tree = Tree::of_empty_files(&["one/lib/x/D.sol", "two/lib/y/D.sol", "two/test/T.sol"]);
    tree.write("one/foundry.toml", "[profile.default]\nsolc = '0.7.6'\nremappings = ['dep/=lib/x/']");
    tree.write("two/foundry.toml", "[profile.default]\nsolc = '0.8.20'\nremappings = ['dep/=lib/y/']");
    tree.write("one/src/A.sol", importing(&["dep/D.sol"]));
    tree.write("two/src/A.sol", importing(&["dep/D.sol"]));

    let project = tree.load(&[]);
    assert_eq!(in_scope(&project), ["one/src/A.sol", "two/src/A.sol"]);
    for (root, dependency, version) in [("one", "one/lib/x/D.sol", "0.7.6"), ("two", "two/lib/y/D.sol", "0.8.20")] {
        assert_eq!(targets(&project, &format!("{root}/src/A.sol")), [dependency]);
        assert_eq!(project.subproject_of(project.file_at(dependency).unwrap()).path, root);
        assert_eq!(versions(&project, dependency), version);
    }
}

#[test]
fn unconfigured_projects_side_by_side_keep_to_themselves() {
    let main = importing(&["src/B.sol", "B.sol"]);
    let tree = Tree::new(&[("p/src/A.sol", &main), ("p/src/B.sol", ""), ("q/src/A.sol", &main), ("q/src/B.sol", "")]);
    let project = tree.load(&[]);
    assert_eq!(targets(&project, "p/src/A.sol"), ["p/src/B.sol"; 2]);
    assert_eq!(targets(&project, "q/src/A.sol"), ["q/src/B.sol"; 2]);
}

#[cfg(unix)]
#[test]
fn a_file_is_loaded_once_however_it_is_linked() {
    let store = "node_modules/.pnpm/a@1/node_modules";
    let tree = Tree::of_empty_files(&["hardhat.config.js", "contracts/z/Z.sol", &format!("{store}/b/B.sol")]);
    tree.write(&format!("{store}/a/A.sol"), importing(&["b/B.sol"]));
    tree.link("node_modules/a", ".pnpm/a@1/node_modules/a");
    tree.link("contracts/alias", "z");
    tree.link("contracts/vendored", "../node_modules/a");
    tree.write("contracts/Main.sol", importing(&["a/A.sol", "./vendored/A.sol", "./alias/Z.sol"]));

    let project = tree.load(&[]);
    assert_eq!(in_scope(&project), ["contracts/Main.sol", "contracts/z/Z.sol"]);
    let package = format!("{store}/a/A.sol");
    assert_eq!(targets(&project, "contracts/Main.sol"), [&package, &package, "contracts/z/Z.sol"]);
    assert_eq!(targets(&project, &package), [format!("{store}/b/B.sol")]);
}

#[cfg(unix)]
#[test]
fn a_linked_files_imports_start_at_the_link() {
    let tree = Tree::of_empty_files(&["app/foundry.toml", "app/src/B.sol", "shared/B.sol"]);
    tree.write("shared/A.sol", importing(&["./B.sol"]));
    tree.link("app/src/A.sol", "../../shared/A.sol");
    assert_eq!(targets(&tree.load(&["app"]), "shared/A.sol"), ["app/src/B.sol"]);
}

#[test]
fn hardhat_follows_exports_and_builds_the_files_of_packages_that_it_names() {
    let files = ["dist/A.sol", "A.sol", "dist/deep/B.sol", "other/C.sol", "dist/Proxy.sol"];
    let tree = Tree::new(&[("contracts/Main.sol", &importing(&["@o/p/A.sol", "@o/p/x/B.sol", "@o/p/C.sol"]))]);
    files.iter().for_each(|file| tree.write(&format!("node_modules/@o/p/{file}"), ""));
    tree.write(
        "node_modules/@o/p/package.json",
        r#"{"exports": {"./*.sol": "./dist/*.sol", "./x/*": {"default": "./dist/deep/*"}, "./C.sol": ["./other/C.sol"]}}"#,
    );
    tree.write("hardhat.config.ts", "({ solidity: { npmFilesToBuild: ['@o/p/Proxy.sol', '@o/p/Gone.sol'] } })");

    let project = tree.load(&[]);
    let in_package = |file| format!("node_modules/@o/p/{file}");
    assert_eq!(
        targets(&project, "contracts/Main.sol"),
        ["dist/A.sol", "dist/deep/B.sol", "other/C.sol"].map(in_package)
    );
    assert_eq!(in_scope(&project), ["contracts/Main.sol", "node_modules/@o/p/dist/Proxy.sol"]);
    assert!(matches!(&problems(&project)[..], [only] if only.contains("@o/p/Gone.sol")));
    assert_eq!(in_scope(&tree.load(&["contracts"])), ["contracts/Main.sol"]);
}
