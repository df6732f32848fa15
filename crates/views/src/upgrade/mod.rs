//! Whether one version of a contract can take the place of another behind a proxy.
//!
//! These types are the JSON format of `miesc upgrade-check`.

mod compare;
mod pairs;
mod placed;
mod verdict;

use miesc_findings::threats::Place;
use miesc_sema::model::ContractId;
use miesc_sema::{Facts, Model};
pub use pairs::{Pairing, named, pair, versions};
use schemars::JsonSchema;
use serde::Serialize;
pub use verdict::{NotCompared, PairingError, Verdict};

use self::compare::Comparison;
use miesc_sema::layout::{self, Item, Layouts};
use miesc_sema::proxy;

#[derive(Debug, Serialize)]
pub struct Upgrade {
    pub old: String,
    pub new: String,
    pub safe: bool,
    /// Faults that belong to no one variable.
    pub problems: Vec<String>,
    pub areas: Vec<Area>,
    /// Storage that could not be compared. A [`Verdict`] lists it.
    #[serde(skip)]
    pub blind_spots: Vec<NotCompared>,
    /// Whether the old version has no variable, struct or fixed slot to compare.
    #[serde(skip)]
    pub compared_nothing: bool,
}

/// Ordinary storage, transient storage or a namespace.
#[derive(Debug, Serialize)]
pub struct Area {
    /// `storage`, `transient`, a namespace's id, or the name of a struct that code places without one.
    pub name: String,
    /// The slot that a namespace's slots are counted from.
    pub root: Option<String>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub old: Option<Variable>,
    pub new: Option<Variable>,
    pub change: Change,
    /// Why the change is not safe.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Variable {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub contract: Option<String>,
    /// In decimal.
    pub slot: String,
    pub offset: u8,
    pub place: Place,
    #[serde(skip)]
    pub position: layout::Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Unchanged,
    /// In room that was free.
    Added,
    Inserted,
    Deleted,
    Moved,
    Renamed,
    Replaced,
    Retyped,
    GapUsed,
}

/// One version of a contract.
#[derive(Clone, Copy)]
pub struct Version<'m> {
    pub model: &'m Model<'m>,
    pub contract: ContractId,
}

impl Upgrade {
    /// Compares the layouts, and checks that a contract that can upgrade itself still can.
    pub fn check(old: Version, new: Version) -> layout::Result<Self> {
        let mut upgrade = Self::of_layouts(old, new)?;
        let upgrades_itself = |it: Version| proxy::upgrades_itself(&Facts::of(it.model, it.contract));
        if upgrades_itself(old) && !upgrades_itself(new) {
            let problem =
                format!("`{}` has no working upgrade function, so this upgrade would be the last", upgrade.new);
            upgrade.problems.insert(0, problem);
            upgrade.safe = false;
        }
        Ok(upgrade)
    }

    pub fn of_layouts(old: Version, new: Version) -> layout::Result<Self> {
        let (old_layouts, new_layouts) = (Layouts::new(old.model), Layouts::new(new.model));
        let (before, after) = (old_layouts.contract(old.contract)?, new_layouts.contract(new.contract)?);
        let mut comparison = Comparison { old: &old_layouts, new: &new_layouts, structs: Default::default() };
        let rows = comparison.rows(&before.storage, &after.storage)?;
        let mut upgrade = Self {
            old: old.model[old.contract].name().to_string(),
            new: new.model[new.contract].name().to_string(),
            safe: false,
            problems: Vec::new(),
            areas: vec![Area { name: "storage".into(), root: None, rows }],
            blind_spots: Vec::new(),
            compared_nothing: false,
        };
        let (old_placed, new_placed) = (old_layouts.placed(old.contract)?, new_layouts.placed(new.contract)?);
        upgrade.compare_placed(&mut comparison, &old_placed, &new_placed)?;
        upgrade.find_collisions(&new_layouts, &after, &new_placed)?;

        // Nothing in transient storage outlives a transaction.
        let mut rows = comparison.rows(&before.transient, &after.transient)?;
        rows.iter_mut().for_each(|row| row.problem = None);
        upgrade.areas.push(Area { name: "transient".into(), root: None, rows });
        upgrade.areas.retain(|area| !area.rows.is_empty());

        upgrade.compared_nothing =
            before.storage.items.is_empty() && old_placed.structs.is_empty() && old_placed.slots_written.is_empty();
        let safe = upgrade.faults().next().is_none();
        upgrade.safe = safe;
        Ok(upgrade)
    }

    /// Every reason why it is not safe.
    pub fn faults(&self) -> impl Iterator<Item = &String> {
        self.areas.iter().flat_map(|area| &area.rows).flat_map(|row| &row.problem).chain(&self.problems)
    }
}

impl Variable {
    fn new(layouts: &Layouts, item: &Item) -> Self {
        Self {
            name: item.name.to_string(),
            ty: layouts.label(&item.ty),
            contract: item.owner.map(|id| layouts.model[id].name().to_string()),
            slot: item.start.slot.to_string(),
            offset: item.start.offset,
            place: Place::new(layouts.model.project, item.loc),
            position: item.start,
        }
    }
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Added => "added",
            Self::Inserted => "inserted",
            Self::Deleted => "deleted",
            Self::Moved => "moved",
            Self::Renamed => "renamed",
            Self::Replaced => "replaced",
            Self::Retyped => "retyped",
            Self::GapUsed => "gap used",
        }
    }
}
