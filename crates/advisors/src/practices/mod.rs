//! The `best-practices` analyzer.

mod administration;
mod compiler_bugs;
mod dead_code;
mod standards;

use rayon::prelude::*;

use crate::advice::{report_distinct, report_grouped};
use crate::prelude::*;

pub struct BestPractices;

impl Analyzer for BestPractices {
    fn info(&self) -> Info {
        Info::built_in("best-practices", Layer::Review, Technique::Static, Cost::Instant)
    }

    fn checks(&self) -> Vec<Check> {
        [administration::CHECKS, &[standards::CHECK, dead_code::CHECK, compiler_bugs::CHECK]].concat()
    }

    fn inspector(&self) -> Option<&dyn AnyInspector> {
        Some(self)
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        cx.inspect(self)
    }
}

impl Inspector for BestPractices {
    type Notes = (Vec<Advice>, Vec<Observation>);

    fn contract(&self, facts: &Facts, _: &Context) -> Self::Notes {
        (administration::check(facts), standards::check(facts))
    }

    fn conclude(&self, model: &Model, notes: Vec<Self::Notes>, cx: &Context) {
        let (advice, found): (Vec<_>, Vec<_>) = notes.into_iter().unzip();
        let in_scope = model.contracts.par_iter().filter(|contract| model.file(contract.file).in_scope);
        let dead: Vec<_> = in_scope.flat_map_iter(|contract| dead_code::check(model, contract)).collect();
        report_grouped(cx, advice.into_iter().flatten().chain(dead).collect());
        report_distinct(cx, found.into_iter().flatten().chain(compiler_bugs::check(model)).collect());
    }
}
