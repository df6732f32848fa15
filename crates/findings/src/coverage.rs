//! What was examined, and what was not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// A function that was left out.
    FunctionNotExamined,
    /// A name whose declaration was not found.
    UnknownName,
    /// Inline assembly whose effect is not modelled.
    UnmodelledAssembly,
}
