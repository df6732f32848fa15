//! Compares the storage whose place the code chooses: namespaces, other structs at fixed slots, and single slots.

use miesc_sema::U256;
use miesc_sema::layout::{Layout, Layouts, Placed, PlacedStruct, Record, Result, Ty};

use super::compare::Comparison;
use super::{Area, NotCompared, Upgrade};

const MAX_FUNCTIONS_NAMED: usize = 3;

impl Upgrade {
    pub(super) fn compare_placed(&mut self, comparison: &mut Comparison, old: &Placed, new: &Placed) -> Result<()> {
        let nothing = Record::default();
        let mut is_successor = vec![false; new.structs.len()];
        for before in &old.structs {
            let name = name_of(comparison.old, before);
            let successors = successors(comparison, before, new);
            if successors.is_empty() {
                self.areas.push(area(name.clone(), before.root, comparison.rows(&before.record, &nothing)?));
            }
            for index in successors {
                is_successor[index] = true;
                let after = &new.structs[index];
                self.compare_roots(&name, before, after);
                let rows = comparison.rows(&before.record, &after.record)?;
                self.areas.push(area(name_of(comparison.new, after), after.root, rows));
            }
        }
        for (added, _) in new.structs.iter().zip(is_successor).filter(|(_, is_successor)| !is_successor) {
            self.areas.push(area(
                name_of(comparison.new, added),
                added.root,
                comparison.rows(&nothing, &added.record)?,
            ));
        }
        self.compare_single_slots(comparison.old, old, new);
        Ok(())
    }

    fn compare_roots(&mut self, name: &str, before: &PlacedStruct, after: &PlacedStruct) {
        match (before.root, after.root) {
            (Some(from), Some(to)) if from == to => {}
            (Some(from), Some(to)) => {
                self.problems
                    .push(format!("the code moves `{name}` from slot {from:#x} to {to:#x}, and its data stays"));
            }
            // A struct that is looked up by a key never had one slot. A namespace should.
            (from, to) => {
                let is_failure = before.namespace.is_some() || from != to;
                self.add_blind_spot(
                    format!("the slot of `{name}` is not a constant, so a move would not show"),
                    is_failure,
                );
            }
        }
    }

    fn compare_single_slots(&mut self, layouts: &Layouts, old: &Placed, new: &Placed) {
        let model = layouts.model;
        for (slot, &loc) in &old.slots_written {
            if !new.slots_used.contains(slot) {
                let (file, text) = (model.file(loc.file), model.text(loc));
                let place = format!("`{text}` in {}:{}", file.path, file.source.line(loc.span.start));
                self.problems
                    .push(format!("slot {slot:#x} is no longer used, but the data that {place} put there stays"));
            }
        }
        let names: Vec<_> = old.computing.iter().map(|&function| format!("`{}`", model[function].name())).collect();
        if !names.is_empty() {
            let more = if names.len() > MAX_FUNCTIONS_NAMED { " and more" } else { "" };
            let named = names[..names.len().min(MAX_FUNCTIONS_NAMED)].join(", ");
            self.add_blind_spot(format!("assembly computes slots at run time, in {named}{more}"), false);
        }
    }

    /// Finds the parts of the new version that lie on each other.
    pub(super) fn find_collisions(&mut self, layouts: &Layouts, layout: &Layout, placed: &Placed) -> Result<()> {
        for (index, namespace) in layout.namespaces.iter().enumerate() {
            if layout.namespaces[..index].iter().any(|earlier| earlier.id == namespace.id) {
                self.problems.push(format!("two structs share the namespace `{}`", namespace.id));
            }
        }
        for (index, one) in placed.structs.iter().enumerate() {
            let Some(root) = one.root else { continue };
            let (name, end) = (name_of(layouts, one), root.saturating_add(one.record.slots));
            let mut variables = layout.storage.items.iter();
            if let Some(variable) = variables.find(|it| it.start.slot < end && it.end.aligned().is_none_or(|it| it.slot > root))
                // `AppStorage s;` as the first variable, and `assembly { s.slot := 0 }` in a library.
                && !(variable.ty == Ty::Struct(one.declaration) && variable.start.slot == root)
            {
                self.problems.push(format!("`{}` lies in slot {}, inside `{name}`", variable.name, variable.start));
            }
            for other in &placed.structs[..index] {
                let Some(start) = other.root else { continue };
                let overlaps = start < end && root < start.saturating_add(other.record.slots);
                if overlaps && !(start == root && are_views_of_one_struct(layouts, one, other)?) {
                    let [one, other] = [one, other].map(|it| &layouts.model[it.declaration].ast.name.name);
                    self.problems.push(format!("the structs `{other}` and `{one}` share slot {:#x}", root.max(start)));
                }
            }
        }
        Ok(())
    }

    fn add_blind_spot(&mut self, reason: String, is_failure: bool) {
        if self.blind_spots.iter().all(|known| known.reason != reason) {
            self.blind_spots.push(NotCompared { contract: self.new.clone(), reason, is_failure });
        }
    }
}

/// The new structs that read the data of `before`, or are meant to: the likest by slot, namespace and name.
fn successors(comparison: &Comparison, before: &PlacedStruct, new: &Placed) -> Vec<usize> {
    let likeness = |after: &PlacedStruct| {
        let same_slot = before.root.is_some() && before.root == after.root;
        let same_namespace = before.namespace.is_some() && before.namespace == after.namespace;
        let [old_name, new_name] = [(comparison.old, before), (comparison.new, after)]
            .map(|(layouts, it)| layouts.model[it.declaration].ast.name.name.as_str());
        let same_name = old_name == new_name && before.namespace == after.namespace;
        (same_slot, same_namespace, same_name, before.root.is_some() == after.root.is_some())
    };
    let best = new.structs.iter().map(likeness).max().filter(|&(slot, namespace, name, _)| slot || namespace || name);
    (0..new.structs.len()).filter(|&index| Some(likeness(&new.structs[index])) == best).collect()
}

/// Facets and their libraries each declare the struct that they share, and some only its first fields.
fn are_views_of_one_struct(layouts: &Layouts, one: &PlacedStruct, other: &PlacedStruct) -> Result<bool> {
    let (shorter, longer) =
        if one.record.items.len() <= other.record.items.len() { (one, other) } else { (other, one) };
    let mut comparison = Comparison { old: layouts, new: layouts, structs: Default::default() };
    Ok(comparison.rows(&shorter.record, &longer.record)?.iter().all(|row| row.problem.is_none()))
}

fn name_of(layouts: &Layouts, placed: &PlacedStruct) -> String {
    placed.namespace.clone().unwrap_or_else(|| layouts.model[placed.declaration].ast.name.name.to_string())
}

fn area(name: String, root: Option<U256>, rows: Vec<super::Row>) -> Area {
    Area { name, root: root.map(|root| format!("{root:#066x}")), rows }
}
