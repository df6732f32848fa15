//! One analyzer's questions, with the account of its claims and of what went unanswered.

use std::cell::{Cell, RefCell};

use miesc_engine::{Context, Error};
use miesc_findings::{Backing, GapKind, ModelScore, ModelUse, Observation};
use miesc_syntax::Loc;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;

use crate::brief::Brief;
use crate::client::{Client, Fault};
use crate::pace::Pace;
use crate::prompt::Question;
use crate::topic::{Extent, Topic};
use crate::{Assistant, check};

const DEFAULT_FUNCTIONS: usize = 40;
/// The tokens kept for our own words and the answer.
pub(crate) const RESERVE: usize = 1_200;

/// Why a claim was dropped, with the reason in words.
pub(crate) enum Dropped {
    /// It quotes code or text that does not exist.
    Invented(&'static str),
    /// It did not stand up to the facts or the verifier.
    Rejected(&'static str),
}

#[derive(Clone, Copy, Default)]
struct Tally {
    invented: usize,
    rejected: usize,
}

pub(crate) struct Session<'a> {
    pub assistant: &'a Assistant,
    pub client: &'a Client,
    pub cx: &'a Context,
    score: Option<ModelScore>,
    dropped: Cell<Tally>,
    kept: RefCell<FxHashSet<(Loc, &'static str, String)>>,
    answered: Cell<usize>,
    unanswered: RefCell<Vec<(String, Fault)>>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(assistant: &'a Assistant, client: &'a Client, cx: &'a Context) -> Self {
        let score = check::last_score(&assistant.options, client);
        cx.report_model(ModelUse {
            name: client.chat.name.clone(),
            server: client.address.to_string(),
            remote: !client.address.is_loopback(),
            score,
        });
        let (dropped, kept, answered, unanswered) = Default::default();
        Self { assistant, client, cx, score, dropped, kept, answered, unanswered }
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<T, Fault> {
        self.client.ask(question, self.cx.seed(), &|| self.cx.should_stop())
    }

    /// Calls `work` on the first of `topics`, as many as the user allows. It may add `extra` tokens to each brief.
    pub(crate) fn each<T>(
        &self,
        topics: &[(Topic, T)],
        extra: usize,
        work: impl Fn(&Brief, &T) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        let most = self.assistant.options.functions.unwrap_or(DEFAULT_FUNCTIONS);
        let (chosen, rest) = topics.split_at(most.min(topics.len()));
        for (topic, _) in rest {
            self.not_examined(topic, format!("it is not among the {most} riskiest; raise --model-functions"));
        }
        let are_functions = topics.iter().all(|(topic, _)| topic.extent == Extent::Function);
        let mut pace = Pace::new(chosen.len(), if are_functions { "functions" } else { "contracts" });
        for (index, (topic, notes)) in chosen.iter().enumerate() {
            match self.examine(topic, extra, |brief| work(brief, notes)) {
                Ok(true) => self.cx.functions_examined(topic.functions()),
                Ok(false) => {}
                Err(error) => {
                    let unreached = chosen[index..].iter();
                    unreached.for_each(|(topic, _)| self.not_examined(topic, "the analyzer did not get to it".into()));
                    return Err(error);
                }
            }
            pace.step().into_iter().for_each(|progress| self.cx.notify(progress));
        }
        Ok(())
    }

    /// Says whether `work` got its answers. The error is for what ends the analyzer.
    fn examine(
        &self,
        topic: &Topic,
        extra: usize,
        mut work: impl FnMut(&Brief) -> Result<(), Fault>,
    ) -> Result<bool, Error> {
        let _turn = self.client.turns.wait(&|| self.cx.should_stop()).map_err(|_| Error::Stopped)?;
        let (room, tally) = (self.client.context.saturating_sub(RESERVE + extra), self.dropped.get());
        let mut within = |room| {
            self.dropped.set(tally);
            let brief = Brief::new(self.cx.project(), topic, room)?;
            work(&brief)?;
            if !brief.left_out.is_empty() {
                let left_out = brief.left_out.join(", ");
                self.cx.gap(
                    GapKind::PartlyShown,
                    topic.home,
                    format!("the model's context had no room for {left_out}"),
                );
            }
            Ok(())
        };
        // Only the server can count tokens.
        match within(room).or_else(|fault| if fault == Fault::TooLong { within(room / 2) } else { Err(fault) }) {
            Ok(()) => {
                self.answered.update(|count| count + 1);
                Ok(true)
            }
            Err(fault) => {
                let fault = survive(fault)?;
                self.not_examined(topic, fault.to_string());
                self.unanswered.borrow_mut().push((topic.name.clone(), fault));
                Ok(false)
            }
        }
    }

    /// For work that is no part of the audit, so that its failure leaves the account of coverage alone.
    pub(crate) fn aside(&self, topic: &Topic, work: impl Fn(&Brief) -> Result<(), Fault>) -> Result<(), Error> {
        let _turn = self.client.turns.wait(&|| self.cx.should_stop()).map_err(|_| Error::Stopped)?;
        let brief = Brief::new(self.cx.project(), topic, self.client.context.saturating_sub(RESERVE));
        if let Err(fault) = brief.and_then(|brief| work(&brief)) {
            self.cx.note(format!("a finding in `{}` is not explained, since {}", topic.name, survive(fault)?));
        }
        Ok(())
    }

    pub(crate) fn not_examined(&self, topic: &Topic, reason: String) {
        tracing::debug!("{}.{} is not examined: {reason}", topic.contract, topic.name);
        self.cx.gap(GapKind::FunctionNotExamined, topic.home, reason);
    }

    /// `claim` says what the model claimed of `topic`, for the log.
    pub(crate) fn drop_claim(&self, topic: &Topic, claim: &str, why: Dropped) {
        let (Dropped::Invented(reason) | Dropped::Rejected(reason)) = &why;
        tracing::info!("a claim on {}.{} is dropped, since {reason}: {claim}", topic.contract, topic.name);
        self.dropped.update(|Tally { invented, rejected }| match why {
            Dropped::Invented(_) => Tally { invented: invented + 1, rejected },
            Dropped::Rejected(_) => Tally { invented, rejected: rejected + 1 },
        });
    }

    pub(crate) fn has_kept(&self, loc: Loc, weakness: &str) -> bool {
        self.kept.borrow().iter().any(|kept| (kept.0, kept.1) == (loc, weakness))
    }

    /// `confirmed` is whether our own facts bear the claim out.
    pub(crate) fn keep_claim(&self, topic: &Topic, mut claim: Observation, confirmed: bool) {
        // One statement can break several requirements or properties, which all have the same weakness.
        let detail = if claim.weakness == "logic-error" { claim.message.as_str() } else { "" };
        if !self.kept.borrow_mut().insert((claim.loc, claim.weakness, detail.to_owned())) {
            return;
        }
        let checked = self.score.is_some_and(|score| score.passed);
        claim.backing = Backing { confirmed, checked, ..claim.backing };
        claim.confidence = match (confirmed, checked) {
            _ if claim.backing.measured => 1.0,
            (true, true) => 0.6,
            (true, false) => 0.4,
            (false, true) => 0.3,
            (false, false) => 0.1,
        };
        if topic.extent == Extent::Function && topic.core.is_some_and(|function| !function.contains(claim.loc)) {
            claim = claim.with_related(topic.loc, "reached from here");
        }
        if claim.place_in_scope(self.cx.project()).is_none() {
            claim = claim.with_related(topic.home, "the code in scope that it runs");
        }
        self.cx.report(claim);
    }

    /// An analyzer with a question unanswered is never `ok`.
    pub(crate) fn finish(self, outcome: Result<(), Error>) -> Result<(), Error> {
        let (Tally { invented, rejected }, kept) = (self.dropped.get(), self.kept.borrow().len());
        if kept + rejected + invented > 0 {
            self.cx.note(format!(
                "claims: {kept} kept, {rejected} rejected on checking, {invented} dropped for quoting what does not exist"
            ));
        }
        outcome?;
        let unanswered = self.unanswered.into_inner();
        let Some((name, fault)) = unanswered.first() else { return Ok(()) };
        let reason = match unanswered.len() - 1 {
            0 => format!("`{name}` was not examined, since {fault}"),
            more => format!("`{name}` and {more} more were not examined, since {fault}"),
        };
        let is_broken = self.answered.get() == 0 && *fault != Fault::TooLong;
        Err(if is_broken { Error::Failed(reason) } else { Error::Partial(reason) })
    }
}

/// Gives back a fault that costs only one question. Any other ends the analyzer.
fn survive(fault: Fault) -> Result<Fault, Error> {
    match fault {
        Fault::Stopped => Err(Error::Stopped),
        Fault::Fatal(_) | Fault::Busy => Err(Error::Failed(fault.to_string())),
        Fault::TooLong | Fault::Cut | Fault::Invalid(_) => Ok(fault),
    }
}
