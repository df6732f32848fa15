//! What version 0.1.0 wrote and offered still works. Rules may reword and add findings, and formats may add fields.

mod files;
mod names;

use crate::*;

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}
