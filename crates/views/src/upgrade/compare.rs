//! Whether code with a new layout reads the data of an old one correctly.

use std::collections::VecDeque;

use miesc_sema::model::StructId;
use miesc_syntax::ast::Elementary;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Row, Variable};
use miesc_sema::layout::{Item, Layouts, Record, Result, Ty};
use miesc_sema::natspec;

pub(super) struct Comparison<'a, 'm> {
    pub old: &'a Layouts<'m>,
    pub new: &'a Layouts<'m>,
    /// Why each pair of structs does not fit, if it does not. A pair being compared fits, which ends recursion.
    pub structs: FxHashMap<(StructId, StructId), Option<String>>,
}

impl Comparison<'_, '_> {
    /// A row for each variable, in the order of their places.
    pub(super) fn rows(&mut self, old: &Record, new: &Record) -> Result<Vec<Row>> {
        let successors = self.successors(old, new);
        let mut rows = Vec::new();
        for (before, after) in old.items.iter().zip(&successors) {
            let after = after.map(|index| &new.items[index]);
            let (change, problem) = match after {
                Some(after) if before.is_gap() => gap(before, after),
                Some(after) => self.kept(before, after)?,
                None if before.is_gap() && new.overlapping(before).is_empty() => (Change::Deleted, None),
                None if before.is_gap() => (Change::GapUsed, None),
                None => (
                    Change::Deleted,
                    Some(format!("`{}` is gone, but its data stays in slot {}", before.name, before.start)),
                ),
            };
            let (old, new) = (Some(Variable::new(self.old, before)), after.map(|it| Variable::new(self.new, it)));
            rows.push((after.unwrap_or(before).start, Row { old, new, change, problem }));
        }
        let taken: FxHashSet<_> = successors.iter().flatten().collect();
        for (_, added) in new.items.iter().enumerate().filter(|(index, _)| !taken.contains(index)) {
            let occupant = old.overlapping(added).iter().find(|item| !item.is_gap() && !added.is_gap());
            let problem = occupant.map(|it| {
                format!("`{}` is new in slot {}, which holds the data of `{}`", added.name, added.start, it.name)
            });
            let change = if problem.is_some() { Change::Inserted } else { Change::Added };
            rows.push((added.start, Row { old: None, new: Some(Variable::new(self.new, added)), change, problem }));
        }
        rows.sort_by_key(|(position, _)| *position);
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    /// For each old item, the index of the new one that it became: by name, and failing that by place. Names repeat
    /// across bases, so the surest matches are made first.
    fn successors(&self, old: &Record, new: &Record) -> Vec<Option<usize>> {
        let owner = |layouts: &Layouts, item: &Item| item.owner.map(|id| layouts.model[id].name().clone());
        let former_names: Vec<_> = new.items.iter().map(|item| self.former_name(item)).collect();
        let mut successors = vec![None; old.items.len()];
        let mut taken = vec![false; new.items.len()];
        for (by_name, by_owner, by_place) in
            [(true, true, true), (true, false, true), (true, true, false), (true, false, false), (false, false, true)]
        {
            let key = |layouts, item: &Item, name: &str| {
                let place = if item.is_gap() { item.end } else { item.start };
                let name = by_name.then(|| name.to_owned());
                (
                    item.is_gap(),
                    name,
                    owner(layouts, item).filter(|_| by_owner),
                    by_place.then_some((place.slot, place.offset)),
                )
            };
            let mut candidates: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
            for (index, item) in new.items.iter().enumerate().filter(|&(index, _)| !taken[index]) {
                let former = former_names[index].as_deref().filter(|&name| old.items.iter().any(|it| it.name == name));
                candidates.entry(key(self.new, item, former.unwrap_or(&item.name))).or_default().push_back(index);
            }
            for (item, successor) in old.items.iter().zip(&mut successors).filter(|(_, successor)| successor.is_none())
            {
                // Another contract's gap is no successor, unless it ends in the same place.
                if !(item.is_gap() && !by_owner && !by_place) {
                    *successor = candidates.get_mut(&key(self.old, item, &item.name)).and_then(VecDeque::pop_front);
                    successor.iter().for_each(|&index| taken[index] = true);
                }
            }
        }
        successors
    }

    fn former_name(&self, item: &Item) -> Option<String> {
        natspec::tag(self.new.model, item.loc, "oz-renamed-from")
    }

    fn kept(&mut self, before: &Item, after: &Item) -> Result<(Change, Option<String>)> {
        let (name, old_type, new_type) = (&before.name, self.old.label(&before.ty), self.new.label(&after.ty));
        let is_renamed = *name != after.name;
        if is_renamed && self.former_name(after).as_deref() != Some(name) {
            let advice = format!("if it is only a new name, say so with `@custom:oz-renamed-from {name}`");
            return Ok((Change::Replaced, Some(format!("`{}` takes over the data of `{name}`; {advice}", after.name))));
        }
        if before.start != after.start {
            return Ok((Change::Moved, Some(format!("`{name}` moves from slot {} to {}", before.start, after.start))));
        }
        let misfit = self.misfit(&before.ty, &after.ty)?;
        let is_meant = || {
            let former = natspec::tags(self.new.model, after.loc, "oz-retyped-from");
            before.end == after.end && former.iter().any(|written| names_type(written, &old_type))
        };
        Ok(match misfit {
            Some(why) if !is_meant() => (Change::Retyped, Some(format!("`{name}`: {why}"))),
            _ if is_renamed => (Change::Renamed, None),
            _ if old_type != new_type || before.end != after.end => (Change::Retyped, None),
            _ => (Change::Unchanged, None),
        })
    }

    /// Why data of one type is misread as another. Growth at the end is no misfit: what it pushes aside is seen to move.
    fn misfit(&mut self, old: &Ty, new: &Ty) -> Result<Option<String>> {
        let becomes = || Some(format!("`{}` becomes `{}`", self.old.label(old), self.new.label(new)));
        Ok(match (old, new) {
            (Ty::Struct(before), Ty::Struct(after)) => self.struct_misfit(*before, *after)?,
            (Ty::Mapping { key, value }, Ty::Mapping { key: new_key, value: new_value }) => {
                match self.misfit(key, new_key)? {
                    Some(why) => Some(format!("in its keys, {why}")),
                    None => self.misfit(value, new_value)?,
                }
            }
            (Ty::Array { length, .. }, Ty::Array { length: new_length, .. })
                if length.is_some() != new_length.is_some() || new_length < length =>
            {
                becomes()
            }
            (Ty::Array { element, .. }, Ty::Array { element: new_element, .. }) => {
                let is_resized = self.old.size(element)? != self.new.size(new_element)?;
                let shifts =
                    || format!("`{}` changes size, which moves every element but the first", self.old.label(element));
                let shifts = is_resized.then(shifts);
                self.misfit(element, new_element)?.or(shifts)
            }
            (Ty::Enum(before), Ty::Enum(after)) => {
                let (before, after) = (self.old.model[*before], self.new.model[*after]);
                let is_lost = |&(index, member): &(usize, &miesc_syntax::ast::Ident)| {
                    after.variants.get(index).is_none_or(|it| it.name != member.name)
                };
                match before.variants.iter().enumerate().find(is_lost) {
                    Some((index, member)) => {
                        Some(format!("{index} no longer means `{}.{}`", before.name.name, member.name))
                    }
                    None if self.old.size(old)? != self.new.size(new)? => {
                        Some(format!("`{}` changes size", before.name.name))
                    }
                    None => None,
                }
            }
            (Ty::Function { external: true }, Ty::Function { external: true }) => None,
            (Ty::Function { external: false }, Ty::Function { external: false }) => {
                Some("an internal function is stored as a place in the code, which an upgrade changes".to_owned())
            }
            _ if stored_as(old).is_some() && stored_as(old) == stored_as(new) => None,
            _ => becomes(),
        })
    }

    fn struct_misfit(&mut self, old: StructId, new: StructId) -> Result<Option<String>> {
        if let Some(known) = self.structs.get(&(old, new)) {
            return Ok(known.clone());
        }
        self.structs.insert((old, new), None);
        let rows = self.rows(&*self.old.record(old)?, &*self.new.record(new)?)?;
        let name = &self.new.model[new].ast.name.name;
        let misfit = rows.into_iter().find_map(|row| row.problem).map(|problem| format!("in `{name}`, {problem}"));
        self.structs.insert((old, new), misfit.clone());
        Ok(misfit)
    }
}

fn gap(before: &Item, after: &Item) -> (Change, Option<String>) {
    if before.end == after.end {
        return (if before.start == after.start { Change::Unchanged } else { Change::GapUsed }, None);
    }
    let mut problem =
        format!("`{}` must end before slot {}, and now ends before {}", before.name, before.end, after.end);
    if let Some(slots) = before.end.slot.checked_sub(after.start.slot).filter(|slots| !slots.is_zero()) {
        problem += &format!("; give it {slots} slots");
    }
    (Change::Moved, Some(problem))
}

/// The elementary type that has the same bytes and meaning.
fn stored_as(ty: &Ty) -> Option<Elementary> {
    match *ty {
        Ty::Contract(_) | Ty::Elementary(Elementary::Address { .. }) | Ty::Value(_, Elementary::Address { .. }) => {
            Some(Elementary::Address { payable: false })
        }
        Ty::Elementary(elementary) | Ty::Value(_, elementary) => Some(elementary),
        _ => None,
    }
}

/// Whether an annotation names a type. It may use solc's labels, such as `struct Box.Item`.
fn names_type(written: &str, label: &str) -> bool {
    fn words(text: &str) -> Vec<String> {
        let words =
            text.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).filter_map(|word| word.rsplit('.').next());
        let words = words.filter(|word| !matches!(*word, "" | "struct" | "enum" | "contract"));
        words.map(|word| Elementary::from_name(word).map_or_else(|| word.to_owned(), |ty| ty.to_string())).collect()
    }
    words(written) == words(label)
}
