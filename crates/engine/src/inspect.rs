//! One model and one survey for all analyzers that work from them.
//!
//! Tracing is most of a scan's time, and traces are dropped after use. So the first inspector to run takes the others
//! along, and each of those collects its result when its own layer comes.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use miesc_sema::{Facts, Model, Surveyed, survey};
use rayon::prelude::*;

use crate::{Analyzer, Context, Error, Output};

/// An analyzer that looks at each contract's facts and then draws its conclusions. It sees no earlier findings.
pub trait Inspector: Sync {
    /// What is kept of one contract.
    type Notes: Send + 'static;

    fn contract(&self, facts: &Facts, cx: &Context) -> Self::Notes;

    /// `notes` come in the same order in every run.
    fn conclude(&self, model: &Model, notes: Vec<Self::Notes>, cx: &Context);
}

type AnyNotes = Box<dyn Any + Send>;

/// An [`Inspector`], whatever its notes.
pub trait AnyInspector: Sync {
    fn any_contract(&self, facts: &Facts, cx: &Context) -> AnyNotes;
    fn any_conclude(&self, model: &Model, notes: Vec<AnyNotes>, cx: &Context);
}

impl<T: Inspector> AnyInspector for T {
    fn any_contract(&self, facts: &Facts, cx: &Context) -> AnyNotes {
        Box::new(self.contract(facts, cx))
    }

    fn any_conclude(&self, model: &Model, notes: Vec<AnyNotes>, cx: &Context) {
        self.conclude(model, notes.into_iter().filter_map(|notes| Some(*notes.downcast().ok()?)).collect(), cx);
    }
}

/// What an inspector produced, and whether it finished, was stopped or panicked.
type Inspected = (Output, thread::Result<Result<(), Error>>);

/// The inspectors of one run.
#[derive(Default)]
pub(crate) struct Party {
    members: Vec<Arc<dyn Analyzer>>,
    /// By name, once the survey has been made.
    results: Mutex<Option<HashMap<&'static str, Inspected>>>,
}

impl Party {
    pub(crate) fn new(analyzers: impl Iterator<Item = Arc<dyn Analyzer>>) -> Self {
        Self { members: analyzers.filter(|analyzer| analyzer.inspector().is_some()).collect(), ..Self::default() }
    }

    fn result_of(&self, name: &str, cx: &Context) -> Option<Inspected> {
        let names = || self.members.iter().map(|member| member.info().name);
        names().find(|member| *member == name)?;
        let inspectors: Vec<_> = self.members.iter().filter_map(|member| member.inspector()).collect();
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        results.get_or_insert_with(|| names().zip(inspect(&inspectors, cx)).collect()).remove(name)
    }
}

impl Context {
    /// The whole of [`Analyzer::analyze`] for an inspector.
    pub fn inspect(&self, analyzer: &(impl Analyzer + Inspector)) -> Result<(), Error> {
        let shared = self.party.result_of(analyzer.info().name, self);
        let (output, result) = shared.unwrap_or_else(|| inspect(&[analyzer], self).remove(0));
        *self.output() = output;
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

/// One inspector's panic costs the others nothing.
fn inspect(inspectors: &[&dyn AnyInspector], host: &Context) -> Vec<Inspected> {
    let model = Model::build(host.project());
    let own_context = || Context {
        deadline: host.deadline,
        cancellation: host.cancellation.clone(),
        ..Context::new(Arc::clone(&host.project))
    };
    let members: Vec<_> = inspectors.iter().map(|&inspector| (inspector, own_context())).collect();
    let visit = |facts: &Facts| -> Vec<Option<AnyNotes>> {
        members.iter().map(|(it, cx)| catch_unwind(AssertUnwindSafe(|| it.any_contract(facts, cx))).ok()).collect()
    };
    let mut notes: Vec<Vec<AnyNotes>> = members.iter().map(|_| Vec::new()).collect();
    for Surveyed { site, result } in survey(&model, || host.should_stop(), visit) {
        let mut of_each = result.into_iter().flatten();
        for ((_, cx), notes) in members.iter().zip(&mut notes) {
            match of_each.next().flatten() {
                Some(taken) => notes.push(taken),
                None if cx.should_stop() => {}
                None => {
                    cx.file_not_examined(site.file, "the analysis of a contract broke, which is a fault of MIESC's");
                }
            }
        }
    }

    let conclude = |((inspector, cx), notes): (&(&dyn AnyInspector, Context), _)| {
        let concluded = catch_unwind(AssertUnwindSafe(|| inspector.any_conclude(&model, notes, cx)));
        (cx.take_output(), concluded.map(|()| if cx.should_stop() { Err(Error::Stopped) } else { Ok(()) }))
    };
    let inspected = members.par_iter().zip(notes).with_max_len(1).map(conclude).collect();
    // Their bodies are most of the model's allocations.
    model.functions.into_par_iter().with_min_len(64).for_each(drop);
    inspected
}
