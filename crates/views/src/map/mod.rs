//! The map of the code: each contract's entry points, who can call them, and the steps that they take.
//!
//! A [`Sheet`] is what is kept of one contract's facts. Joining the sheets follows `delegatecall`s to modules, and roles
//! to the contracts that keep them. `inspect`, the threat model, policies and the language server all read this, so they
//! agree on who can do what.

mod choice;
mod conditions;
mod impact;
mod join;
mod links;
mod relays;
mod sheet;

use itertools::Itertools;
use miesc_findings::threats::Impact;
use miesc_protocol::ContractSummary;
use miesc_sema::model::{ContractId, FunctionId, VariableId};
use miesc_sema::trace::EntryId;
use miesc_sema::{Facts, Model, survey};
use miesc_syntax::{Loc, ast};
use rayon::prelude::*;

pub(crate) use choice::{is_deployed, standalone_bases};
pub(crate) use conditions::on_one_line;
pub(crate) use impact::{asset_name, moves_balance};
pub(crate) use join::{Implementers, join};

use crate::access::Ways;

#[derive(Default)]
pub struct Options {
    /// A base or an abstract contract to show by itself, besides those that are deployed.
    pub also: Vec<ContractId>,
    /// The variables for which [`Step::companions`] is worked out.
    pub companions: Vec<String>,
}

pub struct CodeMap {
    pub sheets: Vec<Sheet>,
    /// A function that is called from outside, and one that answers the call.
    pub answers: Vec<(FunctionId, FunctionId)>,
    /// The contracts that could not be analysed.
    pub failed: Vec<String>,
}

/// A contract, or the facets that share one storage.
#[derive(Clone)]
pub struct Sheet {
    pub contract: ContractId,
    pub entries: Vec<Entry>,
    /// The roles that it keeps.
    pub offices: Vec<String>,
    /// The views that other contracts may ask, as `isAdmin()`, each with the role or the variable that it tells of.
    pub(crate) getters: Vec<(String, String)>,
    /// The views of other contracts that tell it which code to run.
    pub(crate) asks_for_code: Vec<String>,
}

#[derive(Clone)]
pub struct Entry {
    /// The contract that is called: for a facet its diamond, if that is in scope.
    pub contract: ContractId,
    /// `None` for a deployment with no constructor of the contract's own.
    pub function: Option<FunctionId>,
    pub name: String,
    pub is_deployment: bool,
    pub is_read_only: bool,
    /// Who can make it change something or, if it changes nothing, call it.
    pub callers: Ways,
    pub steps: Vec<Step>,
    pub reads: Vec<Read>,
    /// The functions and modifiers that it runs.
    pub runs: Vec<FunctionId>,
    /// The checks that can revert it, as they are written.
    pub checks: Vec<String>,
    pub waits: Vec<Wait>,
    /// The entry points of other contracts that it calls.
    pub links: Vec<Link>,
    /// The functions of modules that it runs by `delegatecall`.
    pub modules: Vec<FunctionId>,
    /// The contract that runs this one as a module.
    pub module_of: Option<ContractId>,
    pub assumptions: Vec<String>,
    pub notes: Vec<String>,
    /// Why it may take steps that are not listed.
    pub gaps: Vec<&'static str>,
    pub(crate) trace: EntryId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StepKind {
    Write,
    /// Taking or releasing a lock, which leaves no mark.
    Lock,
    Payment,
    Call,
    /// A call that changes nothing.
    Question,
    Create,
    SelfDestruct,
}

#[derive(Clone)]
pub struct Step {
    pub kind: StepKind,
    /// The variable with its fields, as `market.fee`, or the callee, as `IPool.supply`.
    pub target: String,
    /// For a call: the address, as the code refers to it.
    pub account: Option<String>,
    pub variable: Option<VariableId>,
    /// As "sets `fee`".
    pub text: String,
    pub impact: Impact,
    /// It sends ether or tokens, or changes the balances that the contract keeps.
    pub moves_funds: bool,
    pub callers: Ways,
    /// The function that holds it, libraries aside.
    pub function: Option<FunctionId>,
    /// The last place in scope on the way to it.
    pub loc: Loc,
    /// The roles that it can give.
    pub grants: Vec<String>,
    /// The variables and views that are tested on every way to it, and each that must be false as `!paused`.
    pub checked: Vec<String>,
    /// Those of [`Options::companions`] that every transaction which takes this step writes.
    pub companions: Vec<String>,
    /// It stores a time that lies ahead.
    pub(crate) schedules: bool,
    pub(crate) relay: Option<relays::Relay>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Read {
    pub target: String,
    pub variable: Option<VariableId>,
    pub function: Option<FunctionId>,
}

/// `require(block.timestamp >= pending.validAt)`
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wait {
    pub variable: String,
    /// Every transaction waits, and not only some.
    pub is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    pub sheet: usize,
    pub entry: usize,
    /// No other contract in scope can answer the call.
    pub is_sole: bool,
}

impl CodeMap {
    /// Call it on a thread of the pool, which has the stack that tracing needs.
    pub fn build(model: &Model, options: &Options, stopped: impl Fn() -> bool + Sync) -> Self {
        let mut bases = standalone_bases(model);
        bases.extend(options.also.iter().filter(|&&id| model.is_base(id) || !model.file(model[id].file).in_scope));
        bases.sort_unstable();
        bases.dedup();
        let read = |facts: &Facts| {
            let is_shown = facts.contract.is_some_and(|id| choice::has_entry_points(model, id) && !model.is_base(id));
            (is_shown.then(|| Sheet::of(facts, Some(options))).flatten(), ContractSummary::of(facts))
        };
        let (mut sheets, mut summaries, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        for surveyed in survey(model, &stopped, read) {
            let Some((sheet, summary)) = surveyed.result else {
                failed.extend(surveyed.site.contract.map(|id| model[id].name().to_string()));
                continue;
            };
            sheets.extend(sheet);
            summaries.extend(summary);
        }
        let due = bases.par_iter().filter(|_| !stopped());
        sheets.par_extend(due.filter_map(|&base| Sheet::of(&Facts::of(model, base), Some(options))));
        sheets.sort_by_key(|sheet| sheet.contract);
        join(model, &mut sheets);
        let answers = links::add(model, &mut sheets, &summaries);
        Self { sheets, answers, failed }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.sheets.iter().flat_map(|sheet| &sheet.entries)
    }

    pub fn linked(&self, link: Link) -> &Entry {
        &self.sheets[link.sheet].entries[link.entry]
    }
}

impl Entry {
    /// The steps that leave a mark.
    pub fn changes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !matches!(step.kind, StepKind::Lock | StepKind::Question))
    }

    /// Locks included.
    pub fn writes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| matches!(step.kind, StepKind::Write | StepKind::Lock))
    }

    /// Who can call it, with code between backticks.
    pub fn callers_in_words(&self, model: &Model) -> String {
        if self.is_deployment {
            return "the deployer".to_owned();
        }
        let who = self.callers.words(model[self.contract].name());
        match self.waits.iter().find(|wait| wait.is_certain) {
            Some(wait) => format!("{who}, after the time in `{}`", wait.variable),
            None => who,
        }
    }

    /// All that [`Self::callers`] rests on and the code does not show.
    pub fn all_assumptions(&self) -> Vec<String> {
        self.assumptions.iter().chain(self.callers.assumptions()).unique().cloned().collect()
    }

    /// As `transfer(address,uint256)`, with the types as they are written.
    pub fn signature(&self, model: &Model) -> String {
        self.function.map_or_else(|| "constructor()".to_owned(), |id| signature(model, id))
    }
}

pub fn signature(model: &Model, function: FunctionId) -> String {
    let function = &model[function];
    let written = |param: &ast::Variable| on_one_line(model.text(Loc::new(function.site.file, param.ty.span)));
    format!("{}({})", function.name(), function.ast.params.iter().map(written).collect::<Vec<_>>().join(","))
}

/// Whether a name, as a user gives it, means a place: `market` and `market.fee` both mean `market.fee`.
pub fn names_place(name: &str, place: &str) -> bool {
    place.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether a write to one place changes another, as `delete market` changes `market.fee`.
pub fn overlap(left: &str, right: &str) -> bool {
    names_place(left, right) || names_place(right, left)
}
