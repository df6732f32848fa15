//! What compilers have answered. Several analyzers ask the same, and so does the next run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use miesc_project::whole_file::{self, Access};
use sha2::{Digest, Sha256};

use crate::{Result, Solc};

/// The folder for this version of the stored form.
const FORMAT: &str = "solc-v1";
/// Beyond this, the answers that were used longest ago are removed.
const MAX_STORED_BYTES: u64 = 1 << 30;

#[derive(Debug, Default)]
pub(crate) struct Answers {
    /// Whoever asks first holds the slot while the compiler runs, and the others wait for it.
    slots: Mutex<BTreeMap<String, Slot>>,
    folder: Option<PathBuf>,
}

type Slot = Arc<Mutex<Option<Arc<str>>>>;

impl Answers {
    pub(crate) fn stored_under(cache: Option<&Path>) -> Self {
        Self { slots: Mutex::default(), folder: cache.map(|cache| cache.join(FORMAT)) }
    }

    pub(super) fn get_or_ask(
        &self,
        solc: &Solc,
        input: &[u8],
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Arc<str>> {
        let compiler = format!("{solc} {}\n", solc.program.path().display());
        let name = format!("{:x}.json", Sha256::new_with_prefix(compiler).chain_update(input).finalize());
        let slot =
            Arc::clone(self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(name.clone()).or_default());
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = &*slot {
            return Ok(Arc::clone(known));
        }
        let path = self.folder.as_ref().map(|folder| folder.join(name));
        let answer = match path.as_deref().and_then(load) {
            Some(stored) => stored,
            None => {
                let answer = ask()?;
                if let Some(Err(error)) = path.map(|path| store(&path, &answer)) {
                    tracing::info!(%error, "the compiler's output is not cached");
                }
                answer
            }
        };
        Ok(Arc::clone(slot.insert(answer.into())))
    }
}

/// A damaged answer counts as none.
fn load(path: &Path) -> Option<String> {
    let answer = fs::read_to_string(path).ok()?;
    serde_json::from_str::<serde::de::IgnoredAny>(&answer).ok()?;
    let _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(answer)
}

fn store(path: &Path, answer: &str) -> io::Result<()> {
    whole_file::store(path, answer.as_bytes(), Access::Private)?;
    let folder = path.parent().unwrap_or(path);
    let describe = |entry: fs::DirEntry| entry.metadata().ok().map(|it| (it.modified().ok(), it.len(), entry.path()));
    let mut stored: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    stored.sort_unstable();
    let mut total = 0;
    for (_, bytes, old) in stored.into_iter().rev() {
        total += bytes;
        if total > MAX_STORED_BYTES {
            fs::remove_file(old)?;
        }
    }
    Ok(())
}
