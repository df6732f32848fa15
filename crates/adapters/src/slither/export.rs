//! Version 0.0.2 of crytic-compile's export format, with syntax trees and no bytecode.

use miesc_syntax::FileId;
use miesc_toolchain::{CompiledFile, Sources, Unit};
use serde_json::{Value, json};

/// The export of some of a unit's files. Their names are relative, so Slither's output holds no scratch path.
pub(super) fn of(unit: &Unit, sources: &Sources, files: &[FileId]) -> String {
    let compiler = json!({ "compiler": "solc", "version": unit.solc.version, "optimized": unit.settings.optimizer });
    let spellings = |name| json!({ "absolute": name, "relative": name, "short": name, "used": name });
    let filenames: Value = files.iter().map(|&id| spellings(sources.name(id))).collect();

    // The trees are spliced in as text, because a deep one would overflow a `Value`.
    let source_unit = |id| Some(format!(r#"{}:{{"ast":{}}}"#, json!(sources.name(id)), tree(unit.files.get(&id)?)?));
    let source_units = files.iter().copied().filter_map(source_unit).collect::<Vec<_>>().join(",");
    let unit = format!(r#"{{"compiler":{compiler},"filenames":{filenames},"source_units":{{{source_units}}}}}"#);
    format!(r#"{{"crytic_version":"0.0.2","type":1,"working_dir":".","compilation_units":{{"miesc":{unit}}}}}"#)
}

/// Before solc 0.4.12 the root has no `src`, and Slither would guess the file's index from the order.
/// A later compiler's own `src` comes after ours, and so wins.
fn tree(file: &CompiledFile) -> Option<String> {
    let fields = file.ast.as_ref()?.get().strip_prefix('{')?;
    Some(format!(r#"{{"src":"0:0:{}",{fields}"#, file.index))
}
