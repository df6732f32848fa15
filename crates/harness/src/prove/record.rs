//! From a trial on the EVM to its record, in the source's names and lines.

use std::collections::BTreeSet;

use miesc_evm::{Exploit, Foul, Harm, Line, LineKind, Ruling, Site, Stop, Taking, World};
use miesc_findings::trial::{FurtherHarm, Judgement, TraceLine, Trial, TrialFacts};
use miesc_syntax::{FileId, Loc};

use super::words;
use crate::checks;
use crate::names::{Names, paying, span_of_time};
use crate::narrate::Narrator;
use crate::subject::Subject;

const MOST_TRACE_LINES: usize = 200;
const MOST_SETUP_LINES: usize = 40;
const LONGEST_LINE: usize = 400;

pub(super) struct Recorder<'a> {
    subject: &'a Subject<'a>,
    trial: &'a miesc_evm::Trial<'a>,
    names: Names<'a>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(subject: &'a Subject<'a>, trial: &'a miesc_evm::Trial<'a>) -> Self {
        let outsider = if trial.party.is_empty() { "an outsider" } else { "the attacker" };
        Self { subject, trial, names: Names { world: &trial.world, made: trial.made.clone(), outsider } }
    }

    /// With `search`, it also says what a short search from the test's calls proves.
    pub(super) fn record(&self, search: Option<Stop>) -> Trial {
        let (trial, (result, reason)) = (self.trial, self.judgement());
        let (weakness, critical, blocks_user) = match &trial.ruling {
            Ruling::Exploit(it) => {
                let blocks = matches!(it.verdict.harm, Harm::Stranded { .. } | Harm::Unusable { .. });
                (Some(checks::of(&it.verdict).weakness), checks::is_critical(&it.verdict.harm), blocks)
            }
            Ruling::Taking(it) => {
                let blocks = matches!(it, Taking::Jammed(_));
                (Some(checks::of_taking(it).weakness), !blocks, blocks)
            }
            Ruling::Harmless(_) | Ruling::Void(_) => (None, false, false),
        };
        let was_judged = !matches!(&trial.ruling, Ruling::Void(foul) if *foul != Foul::NoAttacker);
        let is_users = |line: &&Line| matches!(line.kind, LineKind::Call { from, .. } if !trial.party.contains(&from));
        let last_call = trial.calls.iter().rfind(|it| it.depth == 0 && matches!(it.kind, LineKind::Call { .. }));
        let attack_failed = self
            .failed_calls()
            .last()
            .is_some_and(|it| !is_users(&it) && last_call.is_some_and(|last| std::ptr::eq(last, it)));
        let (lines_run, model) = (self.lines_run(), self.subject.model);
        let path = |file| self.subject.path(model.file(file));
        let facts = TrialFacts {
            test: None,
            file_hashes: lines_run.iter().map(|&(file, _)| (path(file), model.file(file).sha256)).collect(),
            lines_run: lines_run.iter().map(|&(file, line)| (path(file), line)).collect(),
            functions_called: trial.calls.iter().filter_map(|line| self.audited_function(line)).collect(),
            failed_for_users: self.failed_calls().filter(is_users).filter_map(|it| self.audited_function(it)).collect(),
            blocks_user,
            attacker_gains: matches!(trial.ruling, Ruling::Harmless(Some(_))),
            expectation_failed: was_judged && trial.failure.is_some() && !attack_failed,
            was_judged,
            further_harms: search.map(|stop| self.further_harms(stop)).unwrap_or_default(),
        };
        Trial {
            name: String::new(),
            result,
            reason,
            weakness,
            critical,
            test_failure: trial.failure.as_ref().map(|failure| format!("the test {failure}")),
            assumptions: self.assumptions(),
            trace: self.trace().into_iter().chain(self.own_check()).collect(),
            balances: trial.balances.iter().map(|change| self.names.balance(change)).collect(),
            facts,
        }
    }

    fn judgement(&self) -> (Judgement, String) {
        let (trial, names) = (self.trial, &self.names);
        match (&trial.ruling, &trial.failure) {
            (Ruling::Exploit(exploit), _) => (Judgement::Proven, Narrator::new(&trial.world, exploit).outcome()),
            (Ruling::Taking(taking), _) => (Judgement::Proven, words::taking(names, taking)),
            (Ruling::Harmless(_) | Ruling::Void(Foul::NoAttacker), Some(failure)) => {
                (Judgement::Reverted, format!("the test {failure}{}", self.last_revert().unwrap_or_default()))
            }
            (Ruling::Void(foul), _) => (Judgement::Void, words::foul(names, foul)),
            (Ruling::Harmless(doubt), None) => (Judgement::NoHarm, words::doubt(names, *doubt)),
        }
    }

    /// The test's own calls that failed.
    fn failed_calls(&self) -> impl Iterator<Item = &'a Line> {
        self.trial.calls.iter().filter(|it| it.depth == 0 && matches!(it.kind, LineKind::Call { ok: false, .. }))
    }

    /// Where the test's last call failed, if it did.
    fn last_revert(&self) -> Option<String> {
        let calls = &self.trial.calls;
        let last = &calls[calls.iter().rposition(|line| line.depth == 0)?..];
        let place =
            |line: &Line| if let LineKind::Failure { sites, .. } = &line.kind { self.place(sites) } else { None };
        let has_failed = matches!(last[0].kind, LineKind::Call { ok: false, .. });
        last.iter().filter(|_| has_failed).find_map(place).map(|place| format!(", at {place}"))
    }

    fn place(&self, sites: &[Site]) -> Option<String> {
        let loc = sites.iter().filter_map(|&site| self.subject.loc(site)).find(|&loc| !self.is_whole_contract(loc))?;
        let file = self.subject.model.file(loc.file);
        Some(format!("{}:{}", self.subject.path(file), file.source.line(loc.span.start)))
    }

    /// The compiler gives its dispatcher the place of the contract, and every call runs that.
    fn is_whole_contract(&self, loc: Loc) -> bool {
        let text = self.subject.model.text(loc);
        ["contract ", "library ", "abstract "].iter().any(|word| text.starts_with(word))
    }

    fn lines_run(&self) -> BTreeSet<(FileId, u32)> {
        let (subject, model) = (self.subject, self.subject.model);
        let code = (0..subject.build.programs.len()).flat_map(|program| subject.code(program));
        let run =
            code.filter(|(instruction, loc)| self.trial.reached(instruction.point) && !self.is_whole_contract(*loc));
        let in_scope = run.map(|(_, loc)| (model.file(loc.file), loc.span.start)).filter(|(file, _)| file.in_scope);
        in_scope.map(|(file, offset)| (file.id, file.source.line(offset))).collect()
    }

    fn audited_function(&self, line: &Line) -> Option<String> {
        let LineKind::Call { to, function: Some(name), .. } = &line.kind else { return None };
        let program = self.trial.world.contracts.iter().rfind(|it| it.address == *to)?.program;
        Some(format!("{}.{name}", self.subject.audited_contract(program)?.name()))
    }

    fn assumptions(&self) -> Vec<String> {
        let world = &self.trial.world;
        let mut assumptions = Vec::new();
        if let Some(program) = world.fixture().map(|fixture| &world.build.programs[fixture.program]) {
            assumptions.push(format!("the protocol is deployed and funded as `{}` does it", program.name));
        }
        let calls = self.trial.setup.iter().filter(|it| it.depth == 0 && matches!(it.kind, LineKind::Call { .. }));
        let mut calls: Vec<_> = calls.map(|line| format!("beforehand, {}", self.text(line))).collect();
        let more = calls.split_off(calls.len().min(MOST_SETUP_LINES)).len();
        assumptions
            .extend(calls.into_iter().chain((more > 0).then(|| format!("{more} more calls are made beforehand"))));
        let is_called =
            |address| self.trial.calls.iter().any(|it| matches!(it.kind, LineKind::Call { to, .. } if to == address));
        let mocks = world.contracts.iter().filter(|it| world.build.programs[it.program].is_for_tests);
        let mocks = mocks.filter(|it| is_called(it.address) && !self.trial.party.contains(&it.address));
        assumptions
            .extend(mocks.map(|it| format!("the real {} behaves as the tests' own does", self.names.name(it.address))));
        assumptions
    }

    /// A long one keeps its start and its end.
    fn trace(&self) -> Vec<TraceLine> {
        let calls = &self.trial.calls;
        let line = |line: &Line| TraceLine { depth: line.depth, text: self.text(line) };
        let Some(left_out @ 1..) = calls.len().checked_sub(MOST_TRACE_LINES) else {
            return calls.iter().map(line).collect();
        };
        let (start, end) = (&calls[..MOST_TRACE_LINES / 2], &calls[calls.len() - MOST_TRACE_LINES / 2..]);
        let gap = TraceLine { depth: 0, text: format!("({left_out} lines are left out)") };
        start.iter().map(line).chain([gap]).chain(end.iter().map(line)).collect()
    }

    /// The fuzzer's judges may go on from one of the test's calls with calls of their own, such as a user's withdrawal.
    fn own_check(&self) -> Option<TraceLine> {
        let Ruling::Exploit(exploit) = &self.trial.ruling else { return None };
        let steps = Narrator::new(&self.trial.world, exploit).steps();
        Some(TraceLine { depth: 0, text: format!("MIESC replayed the harm as: {}", steps.join("; ")) })
    }

    fn text(&self, line: &Line) -> String {
        let names = &self.names;
        let text = match &line.kind {
            LineKind::Wait(seconds) => format!("time passes: {}", span_of_time(*seconds)),
            LineKind::Call { from, to, function, args, value, .. } => {
                let (from, to, value) = (names.name(*from), names.name(*to), paying(*value));
                match function.as_deref() {
                    None => format!("{from} deploys {to}{value}"),
                    Some("") => format!("{from} calls {to}{value}"),
                    Some(function) => format!("{from} calls {to}.{function}({}){value}", names.list(args)),
                }
            }
            LineKind::Failure { reason, sites } => {
                format!("it {reason}{}", self.place(sites).map(|place| format!(", at {place}")).unwrap_or_default())
            }
            LineKind::Event { name, args } => format!("event {name}({})", names.list(args)),
            LineKind::Console(args) => format!("log {}", names.list(args)),
        };
        if text.len() > LONGEST_LINE { format!("{}…", &text[..text.floor_char_boundary(LONGEST_LINE)]) } else { text }
    }

    fn further_harms(&self, stop: Stop) -> Vec<FurtherHarm> {
        let Some((world, exploits)) = self.trial.search_on(stop) else { return Vec::new() };
        exploits.iter().map(|exploit| self.further_harm(&world, exploit)).collect()
    }

    fn further_harm(&self, world: &World, exploit: &Exploit) -> FurtherHarm {
        let function = |step: &miesc_evm::Step| {
            let function = &world.functions[step.call.function];
            Some(format!("{}.{}", self.subject.audited_contract(function.program?)?.name(), function.name))
        };
        let (narrator, harm) = (Narrator::new(world, exploit), &exploit.verdict.harm);
        FurtherHarm {
            outcome: narrator.outcome(),
            steps: narrator.steps(),
            functions: exploit.steps.iter().filter_map(function).collect(),
            culprit: function(&exploit.steps[exploit.culprit]).unwrap_or_default(),
            takes_funds: checks::is_critical(harm) || matches!(harm, Harm::Stranded { .. }),
        }
    }
}
