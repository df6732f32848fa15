//! The `mutation` analyzer: which faults would the project's own tests let through?

mod mutants;
mod suite;

use std::sync::Arc;
use std::time::{Duration, Instant};

use miesc_engine::Availability;
use miesc_toolchain::{Compilers, Confinement, Installed, Sources};

use self::mutants::{Kind, Mutant};
use self::suite::{Fate, Suite, from_toolchain};
use crate::prelude::*;

const CHECK: Check = Check {
    name: "surviving-mutant",
    weakness: "test-gap",
    explanation: "Reports a fault that was put into the code and that no Foundry test noticed.\n\n\
        The faults are a modifier or a guard removed, a write moved after an outside call, and a comparison reversed.",
};

pub struct Mutation {
    /// Finds `forge`, or gives the reason and the remedy.
    pub forge: Box<dyn Fn() -> Result<Installed, (String, String)> + Send + Sync>,
    pub compilers: Arc<Compilers>,
}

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
        match (self.forge)() {
            Ok(forge) => {
                Availability::Ready { version: format!("{} with forge {}", env!("CARGO_PKG_VERSION"), forge.version) }
            }
            Err((reason, remedy)) => Availability::Missing { reason: format!("it needs forge: {reason}"), remedy },
        }
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let suites = self.suites(cx)?;
        let mutants = mutants::of(&Model::build(cx.project()));
        let (mut fates, mut slowest) = (Vec::new(), Duration::ZERO);
        // Ending of its own accord keeps the score, which the deadline would lose.
        for mutant in &mutants {
            let started = Instant::now();
            if started + 2 * slowest >= cx.deadline() {
                break;
            }
            let fate = fate(&suites, mutant, cx)?;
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
                cx.report(observation(&CHECK, mutant.loc, message).with_severity(severity).with_confidence(0.9));
            }
        }
        cx.note(score(&fates, mutants.len(), suites.iter().map(|suite| suite.tests).sum()));
        Ok(())
    }
}

impl Mutation {
    pub const CHECKS: &[Check] = &[CHECK];

    fn suites(&self, cx: &Context) -> Result<Vec<Suite>, Error> {
        let forge = (self.forge)().map_err(|(reason, remedy)| Error::Failed(format!("{reason}; {remedy}")))?.program;
        if let Confinement::Unconfined(reason) = forge.confinement() {
            cx.note(format!("forge ran unconfined: {reason}"));
        }
        let tests = suite::tests_of(cx.project())?;
        let (sources, groups) = (Sources::new(&tests), self.compilers.plan(&tests).map_err(from_toolchain)?);
        let suites = groups.iter().map(|group| Suite::prepare(&forge, &self.compilers, &sources, group, cx));
        let mut suites = suites.collect::<Result<Vec<_>, _>>()?;
        suites.retain(|suite| suite.tests > 0);
        if suites.is_empty() { Err(Error::NotApplicable("there are no Foundry tests".to_owned())) } else { Ok(suites) }
    }
}

fn fate(suites: &[Suite], mutant: &Mutant, cx: &Context) -> Result<Fate, Error> {
    let original = cx.project().file(mutant.loc.file).disk_path.clone().unwrap_or_default();
    let mut fates = suites.iter().map(|suite| suite.test(mutant, &original, cx));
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
