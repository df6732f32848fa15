use std::cmp::Reverse;

use miesc_sema::layout::{Item, Layouts, Size, Ty};
use miesc_sema::model::{StructId, Symbol};

use super::price::{COLD_READ, FIRST_WRITE};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "loose-packing",
    weakness: "gas",
    explanation: "Reports a contract or a struct whose variables would take fewer slots in another order.\n\n\
        It lets pass bases, code that is written for a proxy, and code that addresses slots in assembly, since others \
        rely on their layouts, and structs that no state variable holds.",
    confidence: 0.7,
    query: Query::Declarations(check),
};

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    let has_state = model.state_variables(contract.id).next().is_some();
    if !has_state || model.is_base(contract.id) || is_relied_on(model, contract) {
        return;
    }
    let layouts = Layouts::new(model);
    let Ok(layout) = layouts.contract(contract.id) else { return };
    let items = &layout.storage.items;
    let own = &items[items.partition_point(|item| item.owner != Some(contract.id))..];
    // A first variable that shares a slot with a base's is packed already.
    let own = &own[own.iter().take_while(|item| item.start.offset > 0).count()..];
    advise(&layouts, own, contract.name_loc(), contract.name(), out);
    for id in own.iter().filter_map(|item| stored_struct(&item.ty)) {
        let name = &model[id].ast.name;
        let is_its_own = model.members(contract.id, &name.name).contains(&Symbol::Struct(id))
            || model[id].site.file == contract.file;
        if is_its_own && let Ok(record) = layouts.record(id) {
            advise(&layouts, &record.items, Loc::new(model[id].site.file, name.span), &name.name, out);
        }
    }
}

fn is_relied_on(model: &Model, contract: &Contract) -> bool {
    let addresses_slots = |&id: &FunctionId| {
        model.body(id).exprs().iter().any(|expr| match &expr.kind {
            ir::ExprKind::External(call) => call.kind == CallKind::Delegate,
            kind => matches!(kind, ir::ExprKind::Slot { transient: false, .. }),
        })
    };
    proxy::is_written_for_proxy(model, contract.id)
        || contract.linearization.iter().flat_map(|&base| &model[base].functions).any(addresses_slots)
}

fn stored_struct(ty: &Ty) -> Option<StructId> {
    match ty {
        Ty::Struct(id) => Some(*id),
        Ty::Array { element: inner, .. } | Ty::Mapping { value: inner, .. } => stored_struct(inner),
        _ => None,
    }
}

fn advise(layouts: &Layouts, items: &[Item], loc: Loc, name: &str, out: &mut Sink) {
    let small = items.iter().filter_map(|item| match layouts.size(&item.ty) {
        Ok(Size::Bytes(bytes)) if bytes < 32 => Some((item, bytes)),
        _ => None,
    });
    let mut small: Vec<_> = small.collect();
    let now = small.chunk_by(|a, b| a.0.start.slot == b.0.start.slot).count();
    // Best fit, the largest first.
    small.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let mut by_room: [Vec<Vec<&str>>; 32] = Default::default();
    for (item, bytes) in small {
        let bytes = usize::from(bytes);
        let (room, mut slot) =
            (bytes..32).find_map(|room| Some((room, by_room[room].pop()?))).unwrap_or((32, Vec::new()));
        slot.push(&item.name);
        by_room[room - bytes].push(slot);
    }
    let saved = now.saturating_sub(by_room.iter().map(Vec::len).sum());
    if saved == 0 {
        return;
    }
    let shared: Vec<_> =
        by_room.iter().flatten().filter(|slot| slot.len() > 1).map(|slot| format!("`{}`", slot.join(", "))).collect();
    let gas = saved as u64 * (FIRST_WRITE + COLD_READ);
    let slots = if saved == 1 { "a slot".to_owned() } else { format!("{saved} slots") };
    let message = format!(
        "`{name}` takes {slots} less with {} side by side, which saves about {gas} gas when all are first set",
        shared.join(" and ")
    );
    out.at(loc, message);
}
