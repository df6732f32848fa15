//! Tells a bundle's own code from its dependencies, tests and scripts.

use std::path::{Path, PathBuf};

use miesc_syntax::ast::Item;

use crate::config::DEPENDENCIES;
use crate::layout::{Layout, Reserved};
use crate::memory::Unit;

pub(super) struct OwnCode {
    layout: Layout,
    /// The paths of the files that declare the deployed contract.
    deployed: Vec<String>,
    /// The packages or folders that hold those, and that would otherwise be left out.
    homes: Vec<PathBuf>,
    /// A verified proxy can consist of library code alone.
    is_everything: bool,
}

impl OwnCode {
    pub(super) fn of(units: &[Unit], contract: Option<&str>, file: Option<&str>) -> Self {
        let layout = Layout::conventional();
        let mut deployed: Vec<_> = units.iter().filter(|unit| Some(unit.name.as_str()) == file).collect();
        if let (Some(contract), []) = (contract, &deployed[..]) {
            // Namesakes are all taken, since any of them may be the one.
            deployed.extend(units.iter().filter(|unit| declares(unit, contract)));
        }
        let homes = deployed.iter().filter_map(|unit| home(&layout, unit)).collect();
        let is_everything = deployed.is_empty() && units.iter().all(|unit| by_convention(&layout, unit).is_some());
        Self { deployed: deployed.iter().map(|unit| unit.path.clone()).collect(), homes, is_everything, layout }
    }

    /// The folder that puts a source out of scope, if one does.
    pub(super) fn reserved<'u>(&self, unit: &'u Unit) -> Option<(&'u Path, Reserved)> {
        if self.is_everything || self.deployed.contains(&unit.path) {
            return None;
        }
        let path = Path::new(&unit.path);
        let Some(inside) = self.homes.iter().find_map(|home| path.strip_prefix(home).ok()) else {
            return by_convention(&self.layout, unit);
        };
        // The package may have dependencies and tests of its own.
        let (folder, reserved) = self.layout.reserved_around(inside)?;
        let levels_below = inside.iter().count() - folder.iter().count();
        Some((path.ancestors().nth(levels_below)?, reserved))
    }
}

fn declares(unit: &Unit, name: &str) -> bool {
    let Some(text) = unit.text.as_deref().filter(|text| text.contains(name)) else { return false };
    let is_it = |item: &Item| matches!(item, Item::Contract(contract) if contract.name.name == name);
    text.len() as u64 <= crate::MAX_FILE_BYTES && miesc_syntax::parse(text).unit.items.iter().any(is_it)
}

fn by_convention<'u>(layout: &Layout, unit: &'u Unit) -> Option<(&'u Path, Reserved)> {
    let is_package = unit.name.starts_with('@') || unit.name.contains("://");
    let (top, _) = unit.path.split_once('/')?;
    let package = is_package.then_some((Path::new(top), Reserved { role: DEPENDENCIES, origin: None }));
    package.or_else(|| layout.reserved_around(Path::new(&unit.path)))
}

/// `@acme/core`, `lib/core`, `node_modules/@acme/core` or `contracts/mocks`.
fn home(layout: &Layout, unit: &Unit) -> Option<PathBuf> {
    let (folder, reserved) = by_convention(layout, unit)?;
    let mut home = folder.to_owned();
    if reserved.role == DEPENDENCIES {
        for part in Path::new(&unit.path).parent()?.strip_prefix(folder).ok()? {
            home.push(part);
            if !part.as_encoded_bytes().starts_with(b"@") {
                break;
            }
        }
    }
    Some(home)
}
