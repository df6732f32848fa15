//! Where each contract keeps its variables.

use miesc_findings::threats::Place;
use miesc_sema::layout::{Item, Layouts, Record, Size, Ty};
use miesc_sema::model::ContractId;
use miesc_sema::{Model, U256};
use miesc_syntax::ast::ContractKind;
use serde::Serialize;

use super::Filter;
use crate::map;

/// Structs within structs can unfold to any number of fields.
const MAX_DEPTH: usize = 2;

#[derive(Serialize)]
pub struct ContractLayout {
    pub contract: String,
    pub areas: Vec<Area>,
    /// Why its layout is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Serialize)]
pub struct Area {
    /// `storage`, `transient`, or a namespace such as `erc7201:example.main`.
    pub name: String,
    pub variables: Vec<Slot>,
}

/// A variable. The fields of a struct follow it, as `pending.value`.
#[derive(Serialize)]
pub struct Slot {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    /// Decimal, or hexadecimal if it is large.
    pub slot: String,
    pub offset: u8,
    /// Decimal.
    pub bytes: String,
    pub declared_in: Option<String>,
    pub place: Place,
}

pub(super) fn contracts(model: &Model, filter: &Filter) -> Vec<ContractLayout> {
    let layouts = Layouts::new(model);
    let is_shown = |&id: &ContractId| {
        matches!(model[id].ast.kind, ContractKind::Contract | ContractKind::Abstract)
            && (filter.contract.is_some() || !model.is_base(id) || map::is_deployed(model, id))
    };
    // The variable is looked for in the layout itself, where fields have their full names.
    let contracts = Filter { variable: None, ..filter.clone() };
    let all = contracts.contracts(model).filter(is_shown).map(|id| of_contract(&layouts, id, filter));
    all.filter(|it| filter.variable.is_none() || !it.areas.is_empty() || it.problem.is_some()).collect()
}

fn of_contract(layouts: &Layouts, id: ContractId, filter: &Filter) -> ContractLayout {
    let contract = layouts.model[id].name().to_string();
    let layout = match layouts.contract(id) {
        Ok(layout) => layout,
        Err(error) => return ContractLayout { contract, areas: Vec::new(), problem: Some(error.to_string()) },
    };
    let plain = [("storage", U256::ZERO, &layout.storage), ("transient", U256::ZERO, &layout.transient)];
    let namespaces = layout.namespaces.iter().map(|it| (it.id.as_str(), it.root, &*it.record));
    let area = |(name, root, record): (&str, U256, &Record)| {
        let mut variables = Vec::new();
        record.items.iter().for_each(|item| add_slots(layouts, item, root, "", &mut variables));
        variables.retain(|slot| filter.is_variable(&slot.name));
        (!variables.is_empty()).then(|| Area { name: name.to_owned(), variables })
    };
    ContractLayout { contract, areas: plain.into_iter().chain(namespaces).filter_map(area).collect(), problem: None }
}

fn add_slots(layouts: &Layouts, item: &Item, root: U256, prefix: &str, slots: &mut Vec<Slot>) {
    let (model, slot, name) = (layouts.model, root.wrapping_add(item.start.slot), format!("{prefix}{}", item.name));
    slots.push(Slot {
        name: name.clone(),
        ty: layouts.label(&item.ty),
        slot: if slot.bit_len() > 32 { format!("{slot:#066x}") } else { slot.to_string() },
        offset: item.start.offset,
        bytes: match layouts.size(&item.ty) {
            Ok(Size::Bytes(bytes)) => bytes.to_string(),
            _ => (item.end.slot - item.start.slot).saturating_mul(U256::from(32)).to_string(),
        },
        declared_in: item.owner.map(|id| model[id].name().to_string()),
        place: Place::new(model.project, item.loc),
    });
    if let Ty::Struct(id) = item.ty
        && name.matches('.').count() < MAX_DEPTH
        && let Ok(record) = layouts.record(id)
    {
        record.items.iter().for_each(|field| add_slots(layouts, field, slot, &format!("{name}."), slots));
    }
}
