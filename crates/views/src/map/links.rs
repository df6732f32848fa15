//! Ties each entry point to those that it calls in other contracts.

use itertools::Itertools;
use miesc_protocol::{ContractSummary, Edge, Protocol};
use miesc_sema::Model;
use miesc_sema::model::{ContractId, FunctionId};
use rustc_hash::FxHashMap;

use super::{Link, Sheet};

/// The result is each declaration that is called, with a function that answers.
pub(super) fn add(model: &Model, sheets: &mut [Sheet], summaries: &[ContractSummary]) -> Vec<(FunctionId, FunctionId)> {
    let protocol = Protocol::new(model, summaries);
    let mut positions: FxHashMap<FunctionId, Vec<(ContractId, usize, usize)>> = FxHashMap::default();
    for (sheet, it) in sheets.iter().enumerate() {
        for (position, entry) in it.entries.iter().enumerate().filter(|(_, entry)| entry.module_of.is_none()) {
            entry
                .function
                .into_iter()
                .for_each(|id| positions.entry(id).or_default().push((it.contract, sheet, position)));
        }
    }
    let by_function = protocol.edges.iter().filter_map(|edge| Some((edge.from.function?, edge))).into_group_map();
    let links_of = |edge: &Edge| -> Vec<Link> {
        let answering = edge.entry().and_then(|entry| positions.get(&entry.function?)).into_iter().flatten();
        let fitting = answering.filter(|&&(contract, ..)| model.inherits(edge.callee.contract, contract));
        fitting.map(|&(_, sheet, entry)| Link { sheet, entry, is_sole: edge.is_sole }).collect()
    };
    for Sheet { contract, entries, .. } in sheets {
        for entry in entries {
            // A base that is deployed by itself has no summary, but its heirs have.
            let own = entry.function.and_then(|id| by_function.get(&id)).into_iter().flatten();
            let own = own.filter(|edge| model.inherits(edge.caller.contract, *contract));
            let of_modules = entry.modules.iter().filter_map(|id| by_function.get(id)).flatten();
            entry.links = own.chain(of_modules).flat_map(|edge| links_of(edge)).unique().collect();
        }
    }
    let answer = |edge: &Edge| Some((edge.call.declaration?, edge.entry()?.function?));
    protocol.edges.iter().filter_map(answer).filter(|(declared, answering)| declared != answering).unique().collect()
}
