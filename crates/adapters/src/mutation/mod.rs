//! The `mutation` analyzer: which faults would the project's own tests let through?

mod mutants;
mod runner;

use std::sync::Arc;
use std::time::{Duration, Instant};

use miesc_engine::{Analyzer, Availability, Context, Cost, Error, Info, Layer, Technique};
use miesc_findings::Severity::{Informational, Low};
use miesc_findings::{Check, Observation};
use miesc_toolchain::{Installed, Sources};

use self::mutants::{Kind, Mutant};
use self::runner::{Fate, Runner, from_toolchain};
use crate::foundry::Foundry;
use crate::{Adapter, Toolbox, Trouble, suite};

const CHECK: Check = Check {
    name: "surviving-mutant",
    weakness: "test-gap",
    explanation: "Reports a fault that was put into the code and that no Foundry test noticed.\n\n\
        The faults are a modifier or a guard removed, a write moved after an outside call, and a comparison reversed.",
};

pub struct Mutation(pub(crate) Arc<Toolbox>);

impl Analyzer for Mutation {
    fn info(&self) -> Info {
        Info::built_in("mutation", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes)
    }

    fn checks(&self) -> Vec<Check> {
        Self::CHECKS.to_vec()
    }

    fn only_when_named(&self) -> bool {
        true
    }

    fn availability(&self) -> Availability {
        match self.forge() {
            Ok(forge) => {
                Availability::Ready { version: format!("{} with forge {}", env!("CARGO_PKG_VERSION"), forge.version) }
            }
            Err(Trouble { reason, remedy, .. }) => {
                Availability::Missing { reason: format!("it needs forge: {reason}"), remedy }
            }
        }
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let runners = self.runners(cx)?;
        let mutants = mutants::of(cx.model());
        let (mut fates, mut slowest) = (Vec::new(), Duration::ZERO);
        // Ending of its own accord keeps the score, which the deadline would lose.
        for mutant in &mutants {
            let started = Instant::now();
            if started + 2 * slowest >= cx.deadline() {
                break;
            }
            let fate = fate(&runners, mutant, cx)?;
            slowest = slowest.max(started.elapsed());
            fates.push(fate);
            let word = match fate {
                Fate::Survived => "survived",
                Fate::Killed => "killed",
                Fate::Uncompilable => "does not compile",
            };
            cx.notify(format!("mutant {} of {}: {word}", fates.len(), mutants.len()));
            if fate == Fate::Survived {
                let severity = if mutant.kind == Kind::FlipComparison { Informational } else { Low };
                let message = format!("no test fails when {}", mutant.change);
                let observation = Observation::new(CHECK.weakness, CHECK.name, mutant.loc, message);
                cx.report(observation.with_severity(severity).with_confidence(0.9));
            }
        }
        cx.note(score(&fates, mutants.len(), runners.iter().map(|runner| runner.tests).sum()));
        Ok(())
    }
}

impl Mutation {
    pub const CHECKS: &[Check] = &[CHECK];

    fn forge(&self) -> Result<Installed, Trouble> {
        Foundry.profile().find(&self.0.store)
    }

    /// One for each compiler that the tests need.
    fn runners(&self, cx: &Context) -> Result<Vec<Runner>, Error> {
        let forge = self.forge().map_err(|trouble| Error::Failed(trouble.to_string()))?.program;
        if let Some(reason) = forge.confinement().why_unconfined() {
            cx.note(format!("forge ran unconfined: {reason}"));
        }
        let no_tests = || Error::NotApplicable("there are no Foundry tests".to_owned());
        let Toolbox { compilers, options, .. } = &*self.0;
        let tests = suite::load_foundry(cx.project(), &options.remaps).map_err(Error::Failed)?.ok_or_else(no_tests)?;
        let (sources, groups) = (Sources::new(&tests), compilers.plan(&tests).map_err(from_toolchain)?);
        let runners = groups.iter().map(|group| Runner::prepare(&forge, compilers, &sources, group, cx));
        let mut runners = runners.collect::<Result<Vec<_>, _>>()?;
        runners.retain(|runner| runner.tests > 0);
        if runners.is_empty() { Err(no_tests()) } else { Ok(runners) }
    }
}

fn fate(runners: &[Runner], mutant: &Mutant, cx: &Context) -> Result<Fate, Error> {
    let original = cx.project().file(mutant.loc.file).disk_path.clone().unwrap_or_default();
    let mut fates = runners.iter().map(|runner| runner.test(mutant, &original, cx));
    fates.find(|fate| *fate != Ok(Fate::Survived)).unwrap_or(Ok(Fate::Survived))
}

fn score(fates: &[Fate], mutants: usize, tests: usize) -> String {
    let [killed, survived, uncompilable] =
        [Fate::Killed, Fate::Survived, Fate::Uncompilable].map(|fate| fates.iter().filter(|&&it| it == fate).count());
    let mut score = match (100 * killed).checked_div(killed + survived) {
        Some(percent) => {
            format!("mutation score {percent}%: {tests} tests killed {killed} of {} mutants", killed + survived)
        }
        None => "no mutant was tested".to_owned(),
    };
    for (count, what) in [(uncompilable, "did not compile"), (mutants - fates.len(), "did not fit in the time")] {
        if count > 0 {
            score += &format!("; {count} more {what}");
        }
    }
    score
}
