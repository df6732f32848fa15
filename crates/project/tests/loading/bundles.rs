use serde_json::{Value, json};

use crate::*;

fn sources(files: &[(&str, &str)]) -> Value {
    files.iter().map(|&(name, content)| (name, json!({ "content": content }))).collect()
}

fn standard_json() -> Value {
    let main = importing(&["oz/Token.sol", "@org/p/P.sol"]);
    json!({
        "language": "Solidity",
        "sources": sources(&[("src/A.sol", &main), ("lib/oz/Token.sol", ""), ("@org/p/P.sol", "")]),
        "settings": { "remappings": ["oz/=lib/oz/"], "viaIR": true },
    })
}

fn etherscan(code: &str) -> String {
    let record = json!({
        "SourceCode": code, "ContractName": "Vault", "CompilerVersion": "v0.8.19+commit.7dd6d404",
        "OptimizationUsed": "1", "Runs": "500", "EVMVersion": "Default",
    });
    json!({ "status": "1", "message": "OK", "result": [record] }).to_string()
}

fn load(text: &str) -> Project {
    Tree::new(&[("in.json", text)]).load(&["in.json"])
}

#[test]
fn standard_json_is_read_in_every_wrapping() {
    let input = standard_json();
    for (text, version) in [
        (input.to_string(), "*"),
        (format!("\u{feff}{{{input}}}\r\n"), "*"),
        (etherscan(&format!("{{{input}}}")), "0.8.19"),
        (json!({ "solcVersion": "0.8.19", "input": input, "output": {} }).to_string(), "0.8.19"),
        (
            json!({ "stdJsonInput": input, "compilation": { "compilerVersion": "0.8.19+commit.7dd6d404" } })
                .to_string(),
            "0.8.19",
        ),
    ] {
        let project = load(&text);
        assert_eq!(in_scope(&project), ["src/A.sol"], "{text}");
        assert_eq!(targets(&project, "src/A.sol"), ["lib/oz/Token.sol", "@org/p/P.sol"]);
        assert_eq!(project.file_at("src/A.sol").unwrap().compiler.via_ir, Some(true));
        assert_eq!(versions(&project, "src/A.sol"), version);
    }
}

#[test]
fn etherscans_single_file_is_named_after_its_contract() {
    let project = load(&etherscan("contract Vault {}"));
    assert_eq!(in_scope(&project), ["Vault.sol"]);
    let compiler = &project.files[0].compiler;
    assert_eq!((compiler.optimizer, compiler.optimizer_runs, &compiler.evm_version), (Some(true), Some(500), &None));
}

#[test]
fn etherscans_flat_files_are_found_by_name_even_when_saved_as_sol() {
    let flat = sources(&[("Vault.sol", &importing(&["./utils/Math.sol"])), ("Math.sol", "")]).to_string();
    for project in [load(&etherscan(&flat)), Tree::new(&[("saved.sol", &flat)]).load(&["saved.sol"])] {
        assert_eq!(targets(&project, "Vault.sol"), ["Math.sol"]);
    }
}

#[test]
fn a_bundle_of_library_code_alone_is_in_scope() {
    assert_eq!(in_scope(&load(&sources(&[("@oz/Proxy.sol", "")]).to_string())), ["@oz/Proxy.sol"]);
}

#[test]
fn several_bundles_keep_their_files_apart() {
    let text = standard_json().to_string();
    let project = Tree::new(&[("a.json", &text), ("b.json", &text)]).load(&["a.json", "b.json"]);
    assert_eq!(in_scope(&project), ["a.json/src/A.sol", "b.json/src/A.sol"]);
    assert_eq!(targets(&project, "b.json/src/A.sol")[0], "b.json/lib/oz/Token.sol");
}

#[test]
fn paths_and_imports_stay_inside_the_bundle() {
    let tree = Tree::of_empty_files(&["OnDisk.sol"]);
    let main = importing(&["/abs/B.sol", "./OnDisk.sol", tree.path("OnDisk.sol").to_str().unwrap()]);
    let files = [("A.sol", &*main), ("../../A.sol", ""), ("/abs/B.sol", ""), ("C:\\x\\..\\C.sol", ""), ("..", "")];
    tree.write("in.json", sources(&files).to_string());

    let project = tree.load(&["in.json"]);
    assert_eq!(in_scope(&project), ["A.sol", "A~1.sol", "C/x/C.sol", "abs/B.sol", "~0.sol"]);
    assert_eq!(targets(&project, "A.sol"), ["abs/B.sol", "?", "?"]);
    assert_eq!(problems(&project).iter().filter(|problem| problem.contains("outside the bundle")).count(), 4);
}

#[test]
fn what_is_no_bundle_is_refused_with_the_cause() {
    for (text, cause) in [
        (&*etherscan(""), "not verified"),
        (r#"{"status": "0", "result": "Invalid API Key"}"#, "Invalid API Key"),
        (r#"{"language": "Vyper", "sources": {}}"#, "Vyper"),
        (r#"{"sources": {"A.sol": {"urls": ["A.sol"]}}}"#, "no source text"),
        (r#"{"name": "a-package"}"#, "no `sources`"),
        (r#"{"sources": "#, "line 1"),
    ] {
        let problems = problems(&load(text));
        assert!(matches!(&problems[..], [only] if only.contains(cause)), "{problems:?}");
    }
}

#[test]
fn the_deployed_contract_and_its_package_are_in_scope_wherever_they_lie() {
    for home in ["@acme/core", "lib/core", "node_modules/@acme/core", "contracts/mocks"] {
        let [vault, math, nested] = ["Vault.sol", "utils/Math.sol", "lib/oz/O.sol"].map(|it| format!("{home}/{it}"));
        let files = [
            ("contracts/Import.sol", "// contract Vault"),
            (&*vault, "contract Vault {}"),
            (&*math, ""),
            (&*nested, ""),
            ("@acme/other/O.sol", ""),
            ("lib/other/O.sol", ""),
        ];
        let project = load(&etherscan(&sources(&files).to_string()));
        let mut expected = ["contracts/Import.sol", &vault, &math];
        expected.sort_unstable();
        assert_eq!(in_scope(&project), expected);
    }
}

#[test]
fn a_proxy_alone_is_incomplete() {
    let address = format!("0x{}", "ab".repeat(20));
    let code = "contract P {}";
    for record in [
        json!({ "SourceCode": code, "Proxy": "1", "Implementation": address }),
        json!({ "SourceCode": code, "IsProxy": "true", "ImplementationAddress": address }),
    ] {
        let tree = Tree::new(&[("proxy.json", &record.to_string()), ("logic.json", &etherscan("contract Vault {}"))]);
        let alone = tree.load(&["proxy.json"]);
        assert!(alone.problems[0].kind.makes_incomplete() && problems(&alone)[0].contains(&address));
        assert!(!tree.load(&["proxy.json", "logic.json"]).problems[0].kind.makes_incomplete());
    }
}

#[test]
fn blockscout_lists_further_files_apart() {
    let record = json!({
        "SourceCode": importing(&["oz/Token.sol"]), "FileName": "src/Vault.sol", "ContractName": "Vault",
        "AdditionalSources": [{ "Filename": "lib/oz/Token.sol", "SourceCode": "" }], "IsProxy": "false",
        "CompilerVersion": "v0.8.19+commit.7dd6d404", "OptimizationUsed": "true", "OptimizationRuns": 7,
        "CompilerSettings": { "remappings": ["oz/=lib/oz/"], "viaIR": true },
    });
    let project = load(&json!({ "result": [record] }).to_string());
    assert_eq!((targets(&project, "src/Vault.sol"), problems(&project)), (vec!["lib/oz/Token.sol"], vec![]));
    let compiler = &project.file_at("src/Vault.sol").unwrap().compiler;
    assert_eq!((compiler.optimizer, compiler.optimizer_runs, compiler.via_ir), (Some(true), Some(7), Some(true)));
}

#[test]
fn metadata_names_its_compiler_and_its_contract() {
    let metadata = json!({
        "compiler": { "version": "0.8.19+commit.7dd6d404" }, "language": "Solidity",
        "settings": { "compilationTarget": { "lib/core/A.sol": "A" } },
        "sources": sources(&[("lib/core/A.sol", ""), ("lib/oz/O.sol", "")]),
    });
    let project = load(&metadata.to_string());
    assert_eq!((in_scope(&project), versions(&project, "lib/core/A.sol")), (vec!["lib/core/A.sol"], "0.8.19".into()));
}
