//! The profiles of `foundry.toml`, merged as forge merges them.

use std::path::Path;

use serde_json::{Map, Value};

use crate::{MAX_FILE_BYTES, read};

const DEFAULT: &str = "default";
/// Each one is a layout to work out.
const MAX_PROFILES: usize = 64;

#[derive(Default)]
pub(crate) struct Profiles(Value);

impl Profiles {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map(Self).map_err(|error| {
            let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.split('\n').count());
            format!("line {}: {}", line.unwrap_or(1), error.message().trim())
        })
    }

    /// The one that forge would use now.
    pub(crate) fn selected() -> String {
        std::env::var("FOUNDRY_PROFILE").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| DEFAULT.to_owned())
    }

    /// The default one first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let declared = self.0["profile"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        [DEFAULT].into_iter().chain(declared.filter(|&name| name != DEFAULT)).take(MAX_PROFILES)
    }

    /// Whether Soldeer manages dependencies.
    pub(super) fn has_dependencies(&self) -> bool {
        self.0["dependencies"].is_object()
    }

    /// The settings of a profile over those of the default one. Keys are in lower case, with no `_` or `-`.
    pub(super) fn settings(&self, name: &str, root: &Path) -> Result<Value, String> {
        // Only the `extends` of the profile in use counts, but for the default profile too.
        let extends = self.table(name).remove("extends").unwrap_or_default();
        let base = match extends.as_str().or(extends["path"].as_str()) {
            Some(path) => Self::base(root, path).map_err(|cause| format!("`extends` names {path}: {cause}"))?,
            None => Self::default(),
        };
        let joins_lists = matches!(extends["strategy"].as_str(), None | Some("extend-arrays"));
        let mut settings = Map::new();
        for layer in [DEFAULT, name] {
            let mut table = base.table(layer);
            for (key, value) in self.table(layer) {
                match (table.get_mut(&key), value) {
                    (Some(Value::Array(inherited)), Value::Array(own)) if joins_lists => inherited.extend(own),
                    (_, value) => _ = table.insert(key, value),
                }
            }
            settings.extend(table);
        }
        Ok(settings.into())
    }

    fn base(root: &Path, path: &str) -> Result<Self, String> {
        let real = root.join(path).canonicalize().map_err(|error| error.to_string())?;
        if real.extension().is_none_or(|ending| ending != "toml") {
            return Err("it is not named *.toml".to_owned());
        }
        Self::parse(read::text(&real, MAX_FILE_BYTES).map_err(|problem| problem.to_string())?.as_str())
    }

    fn table(&self, name: &str) -> Map<String, Value> {
        let mut declared = self.0["profile"].as_object().into_iter().flatten();
        let table = declared.find(|(declared, _)| declared.eq_ignore_ascii_case(name)).map(|(_, table)| table);
        // Early files had `[default]` for `[profile.default]`.
        let table = table.or((name == DEFAULT).then(|| &self.0[DEFAULT])).and_then(Value::as_object);
        let mut plain = Map::new();
        for (key, value) in table.into_iter().flatten() {
            // Foundry takes `via_ir`, `via-ir` and `viaIR` alike.
            plain.insert(key.replace(['_', '-'], "").to_lowercase(), value.clone());
        }
        if let Some(version) = plain.remove("solcversion") {
            plain.entry("solc").or_insert(version);
        }
        plain
    }
}
