//! Reads the compiler's output for one contract.

use alloy_primitives::hex;
use miesc_syntax::Loc;
use miesc_toolchain::{Selection, Sources, Unit};
use serde::Deserialize;
use serde_json::Value;

pub const SELECTION: Selection = Selection {
    ast: false,
    per_contract: &[
        "abi",
        "evm.bytecode.object",
        "evm.bytecode.linkReferences",
        "evm.deployedBytecode.object",
        "evm.deployedBytecode.sourceMap",
    ],
};

/// Takes what it can: an entry that old compilers wrote differently costs that entry.
pub(crate) fn abi(output: &Value) -> alloy_json_abi::JsonAbi {
    let entries = output["abi"].as_array().into_iter().flatten();
    entries.filter_map(|entry| alloy_json_abi::AbiItem::deserialize(entry).ok()).collect()
}

/// `part` is `bytecode` or `deployedBytecode`. The placeholders of libraries become zeros.
pub(crate) fn code(output: &Value, part: &str) -> Vec<u8> {
    const PLACEHOLDER: usize = 40;
    let mut digits = output["evm"][part]["object"].as_str().unwrap_or_default().as_bytes().to_vec();
    let mut at = 0;
    while let Some(found) = digits.get(at..).and_then(|rest| rest.iter().position(|&digit| digit == b'_')) {
        at += found + PLACEHOLDER;
        digits.iter_mut().take(at).skip(at - PLACEHOLDER).for_each(|digit| *digit = b'0');
    }
    hex::decode(digits).unwrap_or_default()
}

/// The offset in the creation code, the source's name if the compiler gives it, and the library's name.
pub(crate) fn links(output: &Value) -> Vec<(usize, &str, &str)> {
    fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
        value.as_object().into_iter().flatten()
    }
    let mut links = Vec::new();
    for (source, libraries) in entries(&output["evm"]["bytecode"]["linkReferences"]) {
        // Before 0.4.11 the places come straight under `source:library`.
        let flat = libraries.is_array().then(|| (source.rsplit(':').next().unwrap_or(source), libraries));
        for (library, places) in entries(libraries).map(|(name, places)| (name.as_str(), places)).chain(flat) {
            let starts = places.as_array().into_iter().flatten().filter_map(|place| place["start"].as_u64());
            links.extend(starts.map(|start| (start as usize, source.as_str(), library)));
        }
    }
    links
}

/// The source of each instruction of the deployed code. `None` for what the compiler made up.
pub(crate) fn source_map(output: &Value, unit: &Unit, sources: &Sources) -> Vec<Option<Loc>> {
    let mut fields = [0_i64; 3];
    let entry = |entry: &str| {
        // An empty field repeats the one before.
        for (field, text) in fields.iter_mut().zip(entry.split(':')) {
            *field = text.parse().unwrap_or(*field);
        }
        let [start, length, file] = fields;
        sources.loc(unit.file_at_index(file)?, start, start + length)
    };
    output["evm"]["deployedBytecode"]["sourceMap"].as_str().unwrap_or_default().split(';').map(entry).collect()
}
