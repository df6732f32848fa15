//! Decides whether a symptom is harm, and whose fault it is.
//!
//! A contract does not say what it is meant to allow, so most questions are settled by experiment: replay the sequence
//! with one thing changed, and see whether the symptom goes.

mod blame;
mod checkup;
mod comparison;
mod counterparty;
pub(crate) mod drain;
mod endless;
mod enlarge;
pub(crate) mod exits;
pub(crate) mod exploit;
mod fairness;
pub(crate) mod gain;
mod gifts;
mod inflation;
mod latecomer;
pub(crate) mod loans;
mod locked_in;
mod loss;
pub(crate) mod notices;
mod obstruction;
mod odd_tokens;
mod outage;
mod panics;
mod precedent;
mod prelude;
mod reentrancy;
mod refusal;
mod replay;
mod rights;
mod role;
mod round_trip;
mod rounding;
mod run;
mod sandwich;
pub(crate) mod screening;
pub(crate) mod shrink;
mod stranded;
pub(crate) mod suggested;
pub(crate) mod symptom;
mod taken;
mod trapped;
mod twice;
mod unbacked;
mod victim;
mod ways;
pub(crate) mod ways_out;
mod wind_down;
pub(crate) mod worth;

use std::sync::Arc;

use alloy_primitives::{Address, U256};

use self::symptom::{Breach, Symptom, Watch};
use self::worth::Flow;
use crate::runtime::machine::{Machine, Outcome, Write};
use crate::runtime::program::{Site, Suspicion};
use crate::runtime::seen::Event;
use crate::runtime::state::State;
use crate::search::payloads;
use crate::step::{Call, Step};
use crate::worlds::cast::{self, Actor, Oddity};
use crate::worlds::{Asset, World};

#[derive(Clone, Debug, PartialEq)]
pub enum Harm {
    /// `fair` is the most that the outsider could have ended with and done no wrong.
    Theft {
        asset: Asset,
        fair: U256,
        cause: Cause,
    },
    /// After the write, the outsider can make the call `unlocked`, which they could not before.
    Role {
        write: Write,
        unlocked: Option<Call>,
    },
    Destroyed(Address),
    Delegated(Address),
    Wrapped(Write),
    Blocked,
    /// A user's call would have paid them this much more, and now fails although the books still owe it.
    Stranded {
        asset: Asset,
        amount: U256,
    },
    /// The outsider's call costs the victim funds, and pays the outsider nothing. They would have had `fair`.
    Lost {
        victim: Address,
        asset: Asset,
        fair: U256,
    },
    /// After a gift of one unit, a user's call fails for good.
    Jammed,
    /// After cheap calls of the outsider's, an honest call fails for good.
    Obstructed,
    /// The outsider sends a user's signature again, and so repeats a write that the user had taken back.
    Replayed(Write),
    /// What was good for one payment is paid again. The payee should have ended with `fair`.
    PaidTwice {
        payee: Address,
        asset: Asset,
        fair: U256,
        reused: Reused,
    },
    /// A function never works, because another audited contract turns its call away, or its own lock does.
    Unusable {
        callee: Address,
        /// As in "reverts with `Unauthorized`".
        reason: String,
        fault: Fault,
    },
    /// An honest call fails with such a token, and works with a plain one.
    Incompatible(Oddity),
    Assert,
    /// An index into [`World::functions`].
    Property(usize),
    Breach(Breach),
}

/// Why a function can never succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The callee lacks the function, or keeps it for another caller.
    Refusal,
    /// The callee turns away plain ether.
    Ether,
    /// It takes a reentrancy guard twice.
    Lock,
    /// The callee is a token, which it moves from itself by `transferFrom`.
    Allowance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reused {
    Signature,
    /// A Merkle proof.
    Proof,
    /// One that is in a batch twice.
    Item,
    /// A record that paying does not clear.
    Claim,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The same calls, made one after another, gain less.
    Reentrancy,
    /// The call works only while the deployer is the origin of the transaction.
    Phishing,
    /// The sequence runs through a statement that was flagged for a weakness that explains it.
    Suspect,
    /// This withdrawal paid its user before, and now fails for lack of funds.
    Insolvency(Box<Step>),
    /// It came out of the wallets of users who did nothing.
    Wallets,
    /// This user can get out that much less, through a call that cost the outsider nothing.
    Taken(Address),
    /// The same, by calls that the outsider had to pay for or prepare.
    Robbed(Address),
    /// This user's deposit was rounded down, after the outsider had raised the price of a share by a donation.
    Inflated(Address),
    /// The step that is to blame trades at a price that the outsider has moved just before, and moves back.
    Sandwiched,
    /// It is a loan. This liquidation works at once, and at its price all the collateral would not repay it.
    Unbacked(Box<Step>),
    /// Going in and out with no time passed pays.
    RoundTrip,
    /// It is a large part of what this contract held, and the outsider took it alone and at once.
    Drained(Address),
    /// Nothing shows that it is not by design.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub harm: Harm,
    /// The index into [`Build::suspects`](crate::Build::suspects) of the finding that this bears out.
    pub suspect: Option<usize>,
    /// The offending instruction.
    pub site: Option<Site>,
    /// If not, the symptom is real but may be by design, or the doing of the deployer or of a stand-in.
    pub proven: bool,
    /// It is a round trip that pays only by rounding.
    pub is_dust: bool,
    /// If the harm shows only in further steps.
    pub(crate) demonstration: Option<Demonstration>,
}

impl Verdict {
    fn proof(harm: Harm, site: Option<Site>, suspect: Option<usize>) -> Self {
        Self { harm, site, suspect, proven: true, is_dust: false, demonstration: None }
    }
}

/// The sequence that was judged, with the steps that show its harm: people's leaving, or the repaying of a loan.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Demonstration {
    pub steps: Vec<Step>,
    /// The index of the step that is to blame.
    pub culprit: usize,
}

impl Demonstration {
    /// The last of the case's steps is to blame, and `leaving` follows it after a wait.
    fn after<'s>(case: &Case, wait: u64, leaving: impl Iterator<Item = &'s Step>) -> Self {
        let (mut steps, culprit) = (case.steps.to_vec(), case.steps.len() - 1);
        steps.extend(leaving.cloned());
        if let Some(first) = steps.get_mut(culprit + 1) {
            first.wait = wait;
        }
        Self { steps, culprit }
    }
}

pub(crate) struct Judge<'w> {
    watch: &'w Watch<'w>,
    world: &'w World<'w>,
    pub machine: Machine<'w>,
}

/// A sequence that was just replayed.
struct Case<'s> {
    steps: &'s [Step],
    /// One for each step.
    outcomes: Vec<Outcome>,
}

impl Case<'_> {
    fn last(&self) -> (&Step, &Outcome) {
        (&self.steps[self.steps.len() - 1], &self.outcomes[self.steps.len() - 1])
    }

    fn played(&self) -> impl DoubleEndedIterator<Item = (&Step, &Outcome)> + Clone {
        self.steps.iter().zip(&self.outcomes)
    }

    fn outsiders(&self) -> impl DoubleEndedIterator<Item = &Outcome> + Clone {
        self.played().filter(|(step, outcome)| !step.actor.is_honest() && outcome.ok).map(|(_, outcome)| outcome)
    }

    /// The outsider's last step that ran audited code. A later one may only collect, as with an approval.
    fn culprit(&self) -> usize {
        let is_culprit = |(step, outcome): (&Step, &Outcome)| !step.actor.is_honest() && ran_audited_code(outcome);
        self.played().map(is_culprit).collect::<Vec<_>>().iter().rposition(|&it| it).unwrap_or(self.steps.len() - 1)
    }

    fn has_loan(&self) -> bool {
        self.steps.iter().any(|step| step.actor == Actor::Lender)
    }

    fn waits(&self) -> bool {
        self.steps.iter().any(|step| step.wait > 0)
    }

    fn is_lured(&self) -> bool {
        self.steps.iter().any(|step| step.actor == Actor::Lure)
    }

    fn reentry(&self) -> Option<Site> {
        self.outsiders().find_map(|outcome| site_of(outcome, |event| matches!(event, Event::Reentered(_))))
    }
}

/// The index of the outsider's first step.
fn start_of_attack(steps: &[Step]) -> Option<usize> {
    steps.iter().position(|step| !step.actor.is_honest())
}

fn ran_audited_code(outcome: &Outcome) -> bool {
    outcome.ok && outcome.seen.ran_audited_code
}

fn site_of(outcome: &Outcome, wanted: impl Fn(&Event) -> bool) -> Option<Site> {
    outcome.seen.events.iter().find(|event| wanted(event)).map(Event::site)
}

impl<'w> Judge<'w> {
    pub(crate) fn new(watch: &'w Watch<'w>) -> Self {
        let mut machine = watch.world.machine();
        machine.probe.notes_calls = true;
        machine.probe.known = Arc::clone(&watch.unsuspected_points);
        Self { watch, world: watch.world, machine }
    }

    /// `None` if the last step does not show the symptom, or it is plainly harmless.
    pub(crate) fn judge(&mut self, symptom: Symptom, steps: &[Step]) -> Option<Verdict> {
        let (last, earlier) = steps.split_last()?;
        if !steps.iter().all(|step| self.is_allowed(step)) {
            return None;
        }
        let mut outcomes = self.replay(earlier);
        let (outcome, symptoms) = self.watch.play(last, &mut self.machine);
        let is_about_tokens = matches!(symptom, Symptom::OddToken | Symptom::Gain(_));
        if !symptoms.contains(&symptom) || self.world.oddity.is_some() && !is_about_tokens {
            return None;
        }
        outcomes.push(outcome);
        let case = Case { steps, outcomes };
        let mut verdict = self.verdict(symptom, &case).filter(|_| self.takes_odd_tokens(symptom, steps))?;
        if case.has_loan() {
            let is_alone =
                steps.iter().all(|step| step.wait == 0 && !step.actor.is_honest() && step.actor != Actor::Lure);
            let culprit = verdict.demonstration.as_ref().map_or(case.culprit(), |shown| shown.culprit);
            verdict.demonstration =
                Some(self.repaid(&case, culprit).filter(|_| is_alone && matches!(symptom, Symptom::Gain(_)))?);
        } else if matches!(symptom, Symptom::Gain(_)) && verdict.demonstration.is_none() {
            verdict.demonstration = Some(Demonstration { steps: steps.to_vec(), culprit: case.culprit() });
        }
        verdict.proven = verdict.proven
            && self.is_fair(&verdict.harm, &case)
            && !self.is_keepers_call(&verdict, &case)
            && !self.is_a_bargain(&verdict, &case);
        verdict.is_dust = self.is_dust(&verdict, steps);
        if verdict.proven && !case.has_loan() {
            self.blame_the_entry(&mut verdict, &case);
        }
        if verdict.proven && verdict.suspect.is_none() {
            verdict.suspect = self.explanation(&verdict.harm, &case);
        }
        Some(verdict)
    }

    /// The flagged statement that a proof, which did not need it, bears out.
    fn explanation(&mut self, harm: &Harm, case: &Case) -> Option<usize> {
        let has_payload = case.steps.iter().any(|it| !it.actor.is_honest() && !payloads::selectors(it).is_empty());
        let last = [case.last().1].into_iter();
        match harm {
            Harm::Theft { cause: Cause::Drained(_), .. } if has_payload => {
                self.suspect(&[Suspicion::Access], case.outsiders(), None)
            }
            Harm::Theft { cause: Cause::Drained(_), .. } if !self.quotes(case.steps).is_empty() => {
                self.suspect(&[Suspicion::SpotPrice], case.outsiders(), None)
            }
            Harm::PaidTwice { .. } => self.suspect(&[Suspicion::Reuse, Suspicion::Accounting], last, None),
            Harm::Stranded { .. } => self.suspect(&[Suspicion::Books], last, None),
            _ => None,
        }
    }

    fn verdict(&mut self, symptom: Symptom, case: &Case) -> Option<Verdict> {
        let (step, outcome) = case.last();
        let proof = Verdict::proof;
        let access = if case.is_lured() { Suspicion::TxOrigin } else { Suspicion::Access };
        Some(match symptom {
            Symptom::Gain(asset) => self.gain(asset, case)?,
            Symptom::Change => self.checkup(case)?,
            Symptom::Rejected => self.unusable(case)?,
            Symptom::Setback => self.obstructed(case)?,
            Symptom::OddToken => self.incompatible(case)?,
            Symptom::Claim => self.claim(case)?,
            Symptom::Refused => self.blocked(case)?,
            Symptom::Destroyed => {
                let (site, contract) = symptom::destroyed(outcome).filter(|&(_, it)| self.is_at_stake(it, case))?;
                let suspect = self.suspect(&[access], case.outsiders(), Some(site));
                // Games and sales may end this way once their time is up or their price is paid.
                let is_free = !case.waits() && case.steps.iter().all(|step| step.call.value.is_zero());
                Verdict {
                    proven: suspect.is_some() || is_free && !case.is_lured(),
                    ..proof(Harm::Destroyed(contract), Some(site), suspect)
                }
            }
            Symptom::Delegated => {
                let site = site_of(outcome, |event| matches!(event, Event::Delegated(_)));
                let is_mark = |it: &&Write| it.slot == *cast::DELEGATION_MARK && self.is_at_stake(it.contract, case);
                let mark = outcome.writes.iter().find(is_mark)?;
                proof(Harm::Delegated(mark.contract), site, self.suspect(&[access], case.outsiders(), site))
            }
            Symptom::Wrapped(site) => {
                let suspect = self.suspect_at(Suspicion::Overflow, site);
                // A wrap that follows from a reentrancy is that bug, not another.
                let proven = case.reentry().is_none() && !step.actor.is_admin();
                let (_, write) =
                    symptom::wrapped_write(outcome).filter(|(_, it)| self.is_at_stake(it.contract, case))?;
                Verdict { proven, ..proof(Harm::Wrapped(write), Some(site), suspect) }
            }
            Symptom::Assert(site) => {
                Verdict { proven: case.reentry().is_none(), ..proof(Harm::Assert, Some(site), None) }
            }
            Symptom::Property(index) => proof(Harm::Property(index), None, None),
            Symptom::Breach(breach) => {
                let overflow = site_of(outcome, |event| matches!(event, Event::Overflowed(_)));
                let suspect = match breach {
                    Breach::SpendsWithoutAllowance | Breach::MovedWithoutApproval => {
                        self.suspect(&[Suspicion::Access], [outcome].into_iter(), None)
                    }
                    Breach::TransferCreatesTokens => {
                        self.suspect(&[Suspicion::Accounting], [outcome].into_iter(), None)
                    }
                    _ => None,
                };
                let suspect = overflow.and_then(|site| self.suspect_at(Suspicion::Overflow, site)).or(suspect);
                proof(Harm::Breach(breach), overflow, suspect)
            }
        })
    }

    /// Whether harm to a contract counts. The outsider's own wallet, which they had a factory make, is theirs to ruin.
    fn is_at_stake(&self, contract: Address, case: &Case) -> bool {
        let made_it = |(step, outcome): (&Step, &Outcome)| {
            step.actor.is_honest() && outcome.seen.ran_audited_code && outcome.created.contains(&contract)
        };
        self.world.is_audited(contract) || case.played().any(made_it)
    }

    /// The state that the last step was made in.
    fn before_last(&mut self, case: &Case) -> State {
        self.replay(&case.steps[..case.steps.len() - 1]);
        self.machine.state_mut().elapsed += case.last().0.wait;
        self.machine.state().clone()
    }

    fn replay(&mut self, steps: &[Step]) -> Vec<Outcome> {
        self.machine.restore(&self.world.start);
        steps.iter().map(|step| step.run(self.world, &mut self.machine)).collect()
    }

    /// Replays the steps, and gives what the outsider holds before each and after it.
    fn outsiders_flows(&mut self, steps: &[Step]) -> Vec<Flow> {
        let (world, outsiders) = (self.world, self.world.cast.outsiders());
        self.machine.restore(&world.start);
        let mut held = world.outsider_start.clone();
        let flow = |step: &Step| {
            step.run(world, &mut self.machine);
            let has = world.holdings(&outsiders, &mut self.machine);
            Flow { had: std::mem::replace(&mut held, has.clone()), has }
        };
        steps.iter().map(flow).collect()
    }

    /// A suspect that one of the transactions ran through: the one at `site`, or else the first.
    fn suspect<'o>(
        &self,
        kinds: &[Suspicion],
        outcomes: impl Iterator<Item = &'o Outcome> + Clone,
        site: Option<Site>,
    ) -> Option<usize> {
        let suspects = self.world.build.suspects.iter().enumerate().filter(|(_, it)| kinds.contains(&it.suspicion));
        let reached = suspects.filter_map(|(index, suspect)| {
            let step = outcomes.clone().position(|outcome| !suspect.points.is_disjoint(&outcome.seen.points))?;
            Some((!site.is_some_and(|site| suspect.sites.contains(&site)), step, index))
        });
        reached.min().map(|(.., index)| index)
    }

    fn suspect_at(&self, kind: Suspicion, site: Site) -> Option<usize> {
        let suspects = self.world.build.suspects.iter().enumerate();
        let at_site = suspects.filter(|(_, suspect)| suspect.suspicion == kind && suspect.sites.contains(&site));
        at_site.min_by_key(|(_, suspect)| suspect.sites.len()).map(|(index, _)| index)
    }
}
