//! The `gas` analyzer: when a loop stops fitting in a transaction, and what can be had for less.

mod calldata;
mod fixed;
mod loops;
mod packing;
mod rereads;

use crate::advice::{report_distinct, report_grouped};
use crate::prelude::*;

/// Prices of EIP-2929 and EIP-2200.
mod price {
    pub(super) const COLD_READ: u64 = 2_100;
    pub(super) const WARM_READ: u64 = 100;
    /// Of a slot that held zero.
    pub(super) const FIRST_WRITE: u64 = 20_000;
    pub(super) const REWRITE: u64 = 2_900;
    pub(super) const COLD_ACCOUNT: u64 = 2_600;
}

pub struct Gas;

impl Analyzer for Gas {
    fn info(&self) -> Info {
        Info::built_in("gas", Layer::Review, Technique::Static, Cost::Instant)
    }

    fn checks(&self) -> Vec<Check> {
        vec![loops::CHECK, packing::CHECK, fixed::CONSTANT, fixed::IMMUTABLE, rereads::CHECK, calldata::CHECK]
    }

    fn inspector(&self) -> Option<&dyn AnyInspector> {
        Some(self)
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        cx.inspect(self)
    }
}

pub struct Costs {
    loops: Vec<Observation>,
    rereads: Vec<Advice>,
    variables: Vec<fixed::Verdict>,
}

impl Inspector for Gas {
    type Notes = Costs;

    fn contract(&self, facts: &Facts, _: &Context) -> Costs {
        Costs { loops: loops::check(facts), rereads: rereads::check(facts), variables: fixed::verdicts(facts) }
    }

    fn conclude(&self, model: &Model, notes: Vec<Costs>, cx: &Context) {
        let (mut loops, mut advice, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for costs in notes {
            loops.extend(costs.loops);
            advice.extend(costs.rereads);
            variables.extend(costs.variables);
        }
        advice.extend(fixed::agreed(model, variables));
        advice.extend(packing::check(model));
        advice.extend(calldata::check(model));
        report_distinct(cx, loops);
        report_grouped(cx, advice);
    }
}
