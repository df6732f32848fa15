//! Joins the sheets: follows modules, finds the keeper of each role, and sees which writes replace code.

use miesc_findings::threats::Impact;
use miesc_sema::Model;
use miesc_sema::model::ContractId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Sheet, StepKind, relays};
use crate::access::{Need, NeedKind, Ways};

/// By the name of a contract or an interface, the sheets that are or inherit it.
pub(crate) struct Implementers<'m> {
    model: &'m Model<'m>,
    by_name: FxHashMap<&'m str, Vec<(usize, ContractId)>>,
}

impl<'m> Implementers<'m> {
    pub(crate) fn new(model: &'m Model<'m>, sheets: &[Sheet]) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (position, sheet) in sheets.iter().enumerate().filter(|(_, sheet)| sheet.host() == sheet.contract) {
            for &base in &model[sheet.contract].linearization {
                by_name.entry(model[base].name().as_str()).or_default().push((position, sheet.contract));
            }
        }
        Self { model, by_name }
    }

    /// The one sheet that answers for an interface. Variants that inherit it do not count.
    pub(crate) fn sole(&self, interface: &str) -> Option<usize> {
        let all = self.by_name.get(interface)?;
        let &(position, base) = all.iter().min_by_key(|(_, it)| self.model[*it].linearization.len())?;
        all.iter().all(|&(_, other)| self.model.inherits(other, base)).then_some(position)
    }
}

impl Sheet {
    /// The contract whose storage it runs on.
    pub fn host(&self) -> ContractId {
        self.entries.iter().find_map(|entry| entry.module_of).unwrap_or(self.contract)
    }

    fn office_behind<'s>(&'s self, name: &'s String) -> Option<&'s String> {
        let name = self.getters.iter().find(|(view, _)| view == name).map_or(name, |(_, office)| office);
        self.offices.contains(name).then_some(name)
    }
}

pub(crate) fn join(model: &Model, sheets: &mut [Sheet]) {
    relays::follow(model, sheets);
    let implementers = Implementers::new(model, sheets);
    for position in 0..sheets.len() {
        let home = model[sheets[position].host()].name().to_string();
        let mut entries = std::mem::take(&mut sheets[position].entries);
        let resolve = |need| Some(with_keeper(model, sheets, &implementers, &home, need));
        for entry in &mut entries {
            relays::settle(model, entry);
            for ways in entry.steps.iter_mut().map(|step| &mut step.callers).chain([&mut entry.callers]) {
                ways.rewrite(resolve);
                ways.drop_lesser_needs();
            }
            narrow_callers(entry);
        }
        sheets[position].entries = entries;
    }
    mark_code_changes(sheets, &implementers);
}

/// In `if (msg.sender == owner) fee = next;` anyone may call, but only the owner changes anything.
fn narrow_callers(entry: &mut Entry) {
    if !entry.is_deployment && entry.changes().next().is_some() {
        entry.callers = entry.changes().fold(Ways::NOBODY, |ways, step| ways.or(&step.callers));
    }
}

fn with_keeper(model: &Model, sheets: &[Sheet], implementers: &Implementers, home: &str, mut need: Need) -> Need {
    if need.kind != NeedKind::Role {
        return need;
    }
    let Some(interface) = need.contract.clone() else { return Need { contract: Some(home.to_owned()), ..need } };
    let keeper = implementers.sole(&interface).map(|position| &sheets[position]);
    let Some((keeper, office)) = keeper.and_then(|it| Some((it, it.office_behind(&need.name)?))) else { return need };
    let (keeper, office) = (model[keeper.contract].name().to_string(), office.clone());
    need.assumptions = vec![format!("the `{interface}` that is asked is the `{keeper}` in scope")];
    Need { name: office, contract: Some(keeper), ..need }
}

/// A beacon's `implementation` is another contract's code, and so is whatever a proxy asks for before it delegates.
fn mark_code_changes(sheets: &mut [Sheet], implementers: &Implementers) {
    let mut views: FxHashSet<_> = sheets.iter().flat_map(|sheet| sheet.asks_for_code.clone()).collect();
    views.insert("implementation()".to_owned());
    let mut upgraders = FxHashSet::default();
    for (position, Sheet { entries, getters, .. }) in sheets.iter_mut().enumerate() {
        let pointers: Vec<_> = getters.iter().filter(|(view, _)| views.contains(view)).map(|(_, it)| it).collect();
        for entry in entries {
            for step in entry.steps.iter_mut().filter(|it| it.kind == StepKind::Write) {
                if step.impact != Impact::Code && pointers.contains(&&step.target) {
                    (step.impact, step.text) = (Impact::Code, format!("replaces the code at `{}`", step.target));
                }
                if step.impact == Impact::Code {
                    upgraders.insert((position, entry.name.clone()));
                }
            }
        }
    }
    let steps = sheets.iter_mut().flat_map(|sheet| &mut sheet.entries).flat_map(|entry| &mut entry.steps);
    for step in steps.filter(|step| step.kind == StepKind::Call) {
        let Some((interface, name)) = step.target.rsplit_once('.') else { continue };
        if implementers.sole(interface).is_some_and(|callee| upgraders.contains(&(callee, name.to_owned()))) {
            step.impact = Impact::Code;
        }
    }
}
