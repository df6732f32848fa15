//! From exploits to observations: one for each bug, placed where it will merge with the earlier finding of it.

use miesc_evm::{Exploit, Harm, Role, Step, World};
use miesc_findings::{Observation, Proof, Severity};
use miesc_sema::Model;
use miesc_sema::model::Function;
use miesc_syntax::Loc;

use crate::checks;
use crate::narrate::Narrator;
use crate::search::Searched;
use crate::subject::Subject;

/// An unexplained gain is seldom a bug.
const GAIN_CONFIDENCE: f32 = 0.2;

/// An exploit that a search found, with the observation that reports it.
pub struct Discovery<'a> {
    pub observation: Observation,
    pub searched: &'a Searched<'a>,
    pub exploit: &'a Exploit,
}

pub(crate) fn discoveries<'a>(searches: &'a [Searched<'a>]) -> Vec<Discovery<'a>> {
    let of = |searched: &'a Searched| {
        let discovery = move |exploit| {
            Some(Discovery { observation: observation(searched.subject, searched.world, exploit)?, searched, exploit })
        };
        searched.campaign.exploits.iter().filter_map(discovery)
    };
    let mut all: Vec<_> = searches.iter().flat_map(of).collect();
    all.sort_by_key(|Discovery { exploit, searched, .. }| {
        let Exploit { verdict, steps, setup, culprit, .. } = exploit;
        let is_theft = matches!(verdict.harm, Harm::Theft { .. });
        let rank = [
            verdict.proven,
            searched.world.oddity.is_none(),
            matches!(verdict.harm, Harm::Role { .. }),
            verdict.suspect.is_some(),
            checks::is_critical(&verdict.harm),
            is_theft,
            verdict.harm != Harm::Obstructed,
            !searched.world.is_in_use,
        ];
        // A batch or a signed form of a function comes after the function itself.
        let data = steps[*culprit].call.data(searched.world).len();
        (std::cmp::Reverse(rank), steps.len(), setup.len(), data)
    });
    let mut kept: Vec<Discovery> = Vec::new();
    for discovery in all {
        if !kept.iter().any(|better| better.covers(&discovery)) {
            kept.push(discovery);
        }
    }
    kept
}

impl Discovery<'_> {
    /// Whether `other` is the same bug, or only a further harm that it does.
    fn covers(&self, other: &Discovery) -> bool {
        let place = |discovery: &Discovery| (discovery.observation.loc, discovery.observation.weakness);
        let verdict = &other.exploit.verdict;
        let stands_alone = verdict.suspect.is_some() || matches!(verdict.harm, Harm::Property(_) | Harm::Assert);
        let culprit = self.header(&self.exploit.steps[self.exploit.culprit]);
        let is_same_build = std::ptr::eq(self.searched.subject, other.searched.subject);
        let is_culprit = |step: &Step| {
            let function = &other.searched.world.functions[step.call.function];
            culprit.is_some() && other.header(step) == culprit
                || self.exploit.verdict.suspect.is_some_and(|it| is_same_build && function.reaches(it))
        };
        let ours = &self.searched.world.functions[self.exploit.steps[self.exploit.culprit].call.function];
        let uses_culprit =
            || other.exploit.steps.iter().any(is_culprit) || is_same_build && other.exploit.passes_on_to(ours);
        let is_grave =
            self.exploit.verdict.proven && !matches!(self.exploit.verdict.harm, Harm::Property(_) | Harm::Assert);
        // Two invariants of a suite may both be placed at one function, since the suite is no part of the report.
        let property = |it: &Discovery| match it.exploit.verdict.harm {
            Harm::Property(index) => Some(it.searched.world.functions[index].name.clone()),
            _ => None,
        };
        let has_same_cause =
            is_same_build && (self.exploit.is_cause_of(other.exploit) || other.exploit.is_cause_of(self.exploit));
        // All that a role allows follows from taking it.
        let uses_role = matches!(self.exploit.verdict.harm, Harm::Role { .. })
            && other.exploit.steps[..other.exploit.culprit]
                .iter()
                .any(|step| culprit.is_some() && other.header(step) == culprit);
        place(self) == place(other) && property(self) == property(other)
            || is_grave && uses_role
            || !stands_alone && is_grave && (has_same_cause || uses_culprit())
    }

    fn header(&self, step: &Step) -> Option<Loc> {
        let Searched { subject, world, .. } = self.searched;
        subject.audited_loc(subject.header(&world.functions[step.call.function])?)
    }
}

pub(crate) fn observation(subject: &Subject, world: &World, exploit: &Exploit) -> Option<Observation> {
    let verdict = &exploit.verdict;
    let narrator = Narrator::new(world, exploit);
    let check = checks::of(verdict);
    // A place in a test or a mock is none that a report can show.
    let is_shown = |loc: &Loc| {
        let file = subject.model.file(loc.file);
        subject.audited_loc(*loc).is_some() && (file.in_scope || !subject.workspace.is_for_tests(file))
    };
    let audited_call = exploit.last_audited.and_then(|(program, selector)| {
        let abi = world.build.function(selector)?;
        Some(subject.header_of(program, &abi.name, abi.inputs.len()))
    });
    let last = &world.functions[exploit.steps[exploit.culprit].call.function];
    let own_call = subject.header(last).filter(|_| last.role == Role::Audited);
    // A gift runs no audited code, and so its harm is placed at the call that it spoils.
    let spoilt = exploit.steps.last().and_then(|step| subject.header(&world.functions[step.call.function]));
    let entry = own_call.into_iter().chain(audited_call).chain(spoilt).find(is_shown);
    // A `transfer` that is inherited from a dependency does its harm in an override.
    let is_in_scope = |loc: &Loc| subject.model.file(loc.file).in_scope;
    let own_store = || exploit.stores.iter().filter_map(|&site| subject.loc(site)).find(is_in_scope);
    let entry = entry.filter(is_in_scope).or_else(own_store).or(entry);
    let contract = subject.audited_contract(world.target)?.name_loc();
    let operation = match verdict.harm {
        Harm::Property(index) => subject.header(&world.functions[index]),
        _ => verdict.site.and_then(|site| subject.loc(site)),
    };
    let is_helper = |loc: &Loc| {
        matches!(verdict.harm, Harm::Theft { .. } | Harm::Unusable { .. }) && is_in_a_wrapper(subject.model, *loc)
    };
    let operation = operation.filter(|loc| is_shown(loc) && !is_helper(loc));
    let flagged = verdict.suspect.map(|index| subject.flagged[index]);
    let loc = flagged.map(|it| it.loc).or(operation).or(entry).unwrap_or(contract);
    let weakness = flagged.map_or(check.weakness, |it| &it.weakness.id);

    let mut observation = Observation::new(weakness, check.name, loc, narrator.outcome());
    if let Some(operation) =
        operation.filter(|it| flagged.is_some_and(|flagged| !flagged.region.contains(*it) && !it.contains(loc)))
    {
        observation = observation.with_related(operation, "the harm is done here");
    }
    if let Some(entry) = entry.filter(|&entry| flagged.is_none() && entry != loc) {
        observation = observation.with_related(
            entry,
            if exploit.culprit + 1 == exploit.steps.len() {
                "the last call of the sequence"
            } else {
                "the call that does the harm"
            },
        );
    }
    if observation.place_in_scope(subject.model.project).is_none() {
        observation = observation.with_related(contract, "the contract that was deployed");
    }
    observation.loc = subject.audited_loc(observation.loc)?;
    for (loc, _) in &mut observation.related {
        *loc = subject.audited_loc(*loc)?;
    }
    if !verdict.proven {
        observation.message += &format!(" Check that this is by design: {}.", narrator.steps().join("; "));
        return Some(observation.with_severity(Severity::Low).with_confidence(GAIN_CONFIDENCE));
    }
    let is_insolvency = matches!(verdict.harm, Harm::Stranded { .. });
    observation.severity = flagged
        .map(|it| if is_insolvency { Severity::High } else { it.finding.severity })
        .or(matches!(verdict.harm, Harm::Property(_)).then_some(Severity::High));
    if world.oddity.is_some() {
        observation.severity = Some(Severity::Medium);
    }
    if exploit.verdict.is_dust {
        observation.severity = Some(Severity::Low);
    }
    observation.proof = Some(proof(&narrator));
    Some(observation.with_confidence(1.0))
}

/// A library's `safeTransfer` or a private `_send` is where every payment ends, and so says nothing of this one.
fn is_in_a_wrapper(model: &Model, loc: Loc) -> bool {
    let is_short = |function: &Function| function.ast.body.as_ref().is_some_and(|body| body.stmts.len() <= 2);
    model
        .functions
        .iter()
        .filter(|it| it.loc().contains(loc))
        .any(|it| model.in_library(it.id) || !it.is_entry() && is_short(it))
}

pub(crate) fn proof(narrator: &Narrator) -> Proof {
    Proof {
        trace: narrator.steps().into_iter().map(|description| miesc_findings::Step { description }).collect(),
        outcome: narrator.outcome(),
        balances: narrator.balances(),
        assumptions: narrator.assumptions(),
        critical: checks::is_critical(&narrator.exploit.verdict.harm) && narrator.world.oddity.is_none(),
        test: None,
    }
}
