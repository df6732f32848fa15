//! `UPDATE_EXPECT=1` rebuilds the helpers' code after a change to their source.

use std::io::Write;
use std::process::Stdio;

use miesc_evm::cast::{OUTSIDER_CODE, STANDARDS_CODE, StandIn};
use serde_json::{Map, Value, json};

use crate::*;

#[test]
fn the_helpers_code_is_what_their_source_compiles_to() {
    let stand_ins = StandIn::ALL.into_iter().filter_map(StandIn::helper);
    let helpers: Vec<_> = [&OUTSIDER_CODE, &STANDARDS_CODE].into_iter().chain(stand_ins).collect();
    let sources: Map<_, _> = helpers.iter().map(|it| (it.name.to_owned(), json!({ "content": it.source }))).collect();
    let settings = json!({
        "optimizer": { "enabled": true, "runs": 10_000 },
        "evmVersion": "paris",
        "metadata": { "appendCBOR": false },
        "outputSelection": { "*": { "*": ["evm.deployedBytecode.object"] } },
    });
    let solc = compilers().get(&semver::Version::new(0, 8, 39), &|| false, &drop).unwrap();
    let mut command = Command::new(solc.program.path());
    let mut solc = command.arg("--standard-json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let input = json!({ "language": "Solidity", "sources": sources, "settings": settings });
    solc.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
    let output: Value = serde_json::from_slice(&solc.wait_with_output().unwrap().stdout).unwrap();
    for name in helpers.iter().map(|helper| helper.name) {
        let code = output["contracts"][name][name]["evm"]["deployedBytecode"]["object"].as_str();
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../evm/contracts/{name}.hex"));
        expect_test::expect_file![stored].assert_eq(&format!("{}\n", code.unwrap_or_else(|| panic!("{output}"))));
    }
}
