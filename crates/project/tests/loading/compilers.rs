use miesc_project::CompilerSettings;

use crate::*;

fn source(pragma: &str, imports: &[&str]) -> String {
    format!("pragma solidity {pragma};\n{}", importing(imports))
}

fn compiler(project: &Project, path: &str) -> CompilerSettings {
    project.file_at(path).unwrap().compiler.clone()
}

#[test]
fn every_framework_gives_the_same_settings() {
    let settings = r#"{"optimizer": {"enabled": true, "runs": 999}, "viaIR": true, "evmVersion": "cancun"}"#;
    let entry = format!("{{ version: '0.8.26', settings: {settings} }}");
    let build = format!(r#"{{"output": {{}}, "solcVersion": "0.8.26", "input": {{"settings": {settings}}}, "id": 1}}"#);
    let foundry = "[profile.default]\nsolc_version = '0.8.26'\noptimizer-runs = 999\nvia_ir = true\n\
        evm_version = 'Cancun'\n[profile.debug]\nvia_ir = false";
    for (name, text) in [
        ("foundry.toml", foundry.into()),
        ("hardhat.config.js", format!("module.exports = {{ solidity: {entry} }};")),
        ("hardhat.config.cjs", format!("const solidity = {{ compilers: [{entry}] }}\nmodule.exports = {{ solidity }}")),
        (
            "hardhat.config.ts",
            format!("({{ solidity: {{ profiles: {{ default: {entry} }} }}, test: {{ solidity: {{}} }} }})"),
        ),
        ("truffle-config.js", format!("module.exports = {{ compilers: {{ solc: {entry} }} }};")),
        ("artifacts/build-info/1.json", build),
    ] {
        let project = Tree::new(&[(name, &text), ("contracts/A.sol", &source(">=0.6.0", &[]))]).load(&[]);
        let expected = CompilerSettings {
            version: "0.8.26".parse().ok(),
            optimizer: Some(true),
            optimizer_runs: Some(999),
            via_ir: Some(true),
            evm_version: Some("cancun".into()),
        };
        assert_eq!(compiler(&project, "contracts/A.sol"), expected, "{name}");
        assert_eq!(versions(&project, "contracts/A.sol"), "0.8.26");
    }
}

#[test]
fn hardhat_takes_an_override_or_the_newest_compiler_that_fits() {
    let config = "({ solidity: { compilers: [{ version: '0.6.12' }, { version: '0.8.4' }],
        overrides: { 'contracts/Pinned.sol': { version: '0.7.6' } } } })";
    let tree = Tree::new(&[("hardhat.config.js", config)]);
    let files = [
        ("Any", ">=0.5.0", "0.8.4"),
        ("Old", "^0.6.0", "0.6.12"),
        ("Pinned", "*", "0.7.6"),
        ("Unfit", "^0.4.0", "^0.4.0"),
    ];
    for (name, pragma, _) in files {
        tree.write(&format!("contracts/{name}.sol"), source(pragma, &[]));
    }
    let project = tree.load(&[]);
    assert_eq!(files.map(|(name, ..)| versions(&project, &format!("contracts/{name}.sol"))), files.map(|file| file.2));
}

#[test]
fn a_configuration_cannot_name_a_program_or_add_flags() {
    let config = "[profile.default]\nsolc = './bin/solc'\nevm_version = 'paris --allow-paths /'";
    let project = Tree::new(&[("foundry.toml", config), ("src/A.sol", "")]).load(&[]);
    let usual = CompilerSettings { evm_version: Some("osaka".into()), ..CompilerSettings::default() };
    assert_eq!(compiler(&project, "src/A.sol"), usual);
}

#[test]
fn imports_narrow_the_importer_also_around_a_cycle() {
    let project = Project::from_sources([
        ("A.sol", source(">=0.5.0", &["B.sol"])),
        ("B.sol", source("<0.8.0", &["C.sol"])),
        ("C.sol", source(">=0.6.0", &["B.sol", "D.sol", "C.sol"])),
        ("D.sol", source("<0.7.5", &[])),
    ]);
    for path in ["A.sol", "B.sol", "C.sol"] {
        assert_eq!(versions(&project, path), ">=0.6.0 <0.7.5");
    }
    assert_eq!(versions(&project, "D.sol"), "<0.7.5");
}

#[test]
fn a_long_chain_of_imports_is_closed_without_recursion() {
    let link =
        |n: usize| (format!("{n}.sol"), source(&format!(">=0.8.{n}"), &[&format!("{}.sol", (n + 1).min(20_000))]));
    assert_eq!(versions(&Project::from_sources((0..=20_000).map(link)), "0.sol"), ">=0.8.20000");
}

#[test]
fn a_contradiction_is_reported_once_and_each_file_keeps_its_own_pragma() {
    let project = Project::from_sources([
        ("Flat.sol", source("^0.6.0", &[]) + &source("^0.8.0", &[])),
        ("New.sol", source("^0.8.0", &["Old.sol"])),
        ("Old.sol", source("^0.7.0", &[])),
        ("Top.sol", source(">=0.5.0", &["New.sol", "Flat.sol"])),
        ("Typo.sol", source("latest", &[])),
    ]);
    assert_eq!(
        problems(&project),
        [
            "Flat.sol: no compiler satisfies both `^0.6.0` and `^0.8.0` in one file",
            "New.sol: no compiler satisfies both `^0.8.0`, needed so far, and `^0.7.0`, needed to import Old.sol",
            "Typo.sol: `pragma solidity latest` names no range of versions",
        ]
    );
    assert_eq!(
        ["Flat.sol", "New.sol", "Top.sol"].map(|path| versions(&project, path)),
        ["^0.6.0", "^0.8.0", ">=0.5.0"]
    );
}
