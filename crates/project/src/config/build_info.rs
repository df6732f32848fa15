//! The compiler settings that an earlier build recorded.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::solc_settings;
use crate::{CompilerSettings, read};

/// Old builds pile up, and each file takes time to read.
const MAX_FILES: usize = 16;

/// The settings in each build-info file of a folder. They are only a hint, so a file that is not one is passed over.
pub(crate) fn read(folder: &Path) -> Vec<CompilerSettings> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_input = |path: &PathBuf| path.to_str().is_some_and(|p| p.ends_with(".json") && !p.ends_with(".output.json"));
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_input).collect();
    files.sort();
    files.iter().take(MAX_FILES).filter_map(|file| settings(file)).collect()
}

fn settings(path: &Path) -> Option<CompilerSettings> {
    let file = read::open(path, read::MAX_BUNDLE_BYTES).ok()?;
    let mut head = Head::default();
    // Stopping before the end is an error to the parser, and `head` shows whether there was a real one.
    let _ = serde_json::Deserializer::from_reader(BufReader::new(file)).deserialize_map(&mut head);
    Some(solc_settings(Some(&head.version?), &head.input?.settings))
}

/// The start of a build-info file. The compiler's output follows it, and is tens of megabytes.
#[derive(Default)]
struct Head {
    version: Option<String>,
    input: Option<Input>,
}

#[derive(Deserialize)]
struct Input {
    settings: Value,
}

impl<'de> Visitor<'de> for &mut Head {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a build-info object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while (self.version.is_none() || self.input.is_none())
            && let Some(key) = map.next_key::<String>()?
        {
            match key.as_str() {
                "solcVersion" => self.version = Some(map.next_value()?),
                "input" => self.input = Some(map.next_value()?),
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
