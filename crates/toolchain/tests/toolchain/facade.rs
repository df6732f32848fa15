//! solc-js as other tools call it.

use std::fs;

use miesc_toolchain::{CompilerOptions, Output};
use serde_json::{Value, json};

use crate::{compilers, never};

const TOKEN: &str = "import './lib/Base.sol'; contract Token is Base { function f(bool b) public { require(b); } }";

fn solc(version: &str, args: &[&str], input: &Value) -> Output {
    let solc = compilers(CompilerOptions::default()).get(&version.parse().unwrap(), &never, &drop).unwrap();
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("lib")).unwrap();
    fs::write(dir.path().join("lib/Base.sol"), "contract Base {}").unwrap();
    fs::write(dir.path().join("Token.sol"), TOKEN).unwrap();
    fs::write(dir.path().join("Broken.sol"), "contract {").unwrap();
    solc.program.process(dir.path()).args(args).input(input.to_string().into_bytes()).run(&never).unwrap()
}

#[test]
fn standard_json_reads_urls_and_signs_built_in_ids() {
    let settings = json!({ "outputSelection": { "*": { "": ["ast"] } } });
    let input =
        json!({ "language": "Solidity", "sources": { "Token.sol": { "urls": ["Token.sol"] } }, "settings": settings });
    let output = solc("0.8.39", &["--standard-json", "--allow-paths=.,", "--base-path=."], &input).success().unwrap();
    assert!(output.stdout.contains(r#""referencedDeclaration":-18"#), "{}", output.stdout);
    assert!(output.stdout.contains(r#""overloadedDeclarations":[-18,-18"#));

    let confined = solc(
        "0.8.39",
        &["--standard-json", "--base-path", "lib"],
        &json!({
            "language": "Solidity", "sources": { "A.sol": { "urls": ["../Token.sol"] } }
        }),
    );
    assert!(confined.stdout.contains("outside of allowed directories"), "{}", confined.stdout);
}

#[test]
fn combined_json_has_the_shape_of_its_era() {
    for (version, abi_is_text) in [("0.4.26", true), ("0.8.39", false)] {
        let fields = if abi_is_text { "abi,ast,bin,compact-format" } else { "abi,ast,bin" };
        let output = solc(version, &["Token.sol", "--combined-json", fields], &Value::Null).success().unwrap();
        let answer: Value = serde_json::from_str(&output.stdout).unwrap();
        let token = &answer["contracts"]["Token.sol:Token"];
        assert_eq!(token["abi"].is_string(), abi_is_text);
        assert!(token["bin"].as_str().unwrap().starts_with("6080"));
        assert_eq!(answer["sourceList"], json!(["Token.sol", "lib/Base.sol"]));
        assert_eq!(answer["sources"]["Token.sol"]["AST"]["nodeType"], "SourceUnit");
    }
}

#[test]
fn errors_give_a_failing_status() {
    for (args, words) in
        [(&["Broken.sol", "--combined-json", "abi"][..], "ParserError"), (&["--nonsense"], "--nonsense")]
    {
        let output = solc("0.8.39", args, &Value::Null);
        assert!(!output.status.success() && output.stderr.contains(words), "{output:?}");
    }
}

#[test]
fn certoras_command_line_is_taken() {
    let input = json!({ "language": "Solidity", "sources": { "Token.sol": { "urls": ["Token.sol"] } } });
    let args = ["-o", "out/", "--overwrite", "--allow-paths", ".,.", "--standard-json"];
    assert!(solc("0.8.39", &args, &input).success().unwrap().stdout.contains("lib/Base.sol"));
}
