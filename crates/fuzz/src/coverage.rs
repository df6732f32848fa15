//! Says how far each search went, and what stopped it.

use std::collections::{BTreeMap, BTreeSet};

use miesc_engine::Context;
use miesc_evm::{End, Obstacle, ProgramId, Role, Source};
use miesc_findings::GapKind;
use miesc_findings::execution::{BlockedFunction, BlockingCheck, ContractReach, Execution, FileReach, SetupKind};
use miesc_harness::{Search, Searched};
use miesc_syntax::{FileId, Loc};

const LONGEST_CHECK: usize = 200;

/// The lines in scope on which deployed code starts, each with whether it ran.
type Lines = BTreeMap<(FileId, u32), bool>;

/// One contract, over all the worlds that have it.
#[derive(Default)]
struct Reach {
    lines: Lines,
    /// By header and name: `None` once it has succeeded anywhere.
    functions: BTreeMap<(Loc, String), Option<Blocked>>,
    calls: u64,
    end: Option<End>,
}

#[derive(Clone, Default)]
struct Blocked {
    /// `None` if it was never called.
    reason: Option<String>,
    check: Option<BlockingCheck>,
}

pub(crate) fn record(cx: &Context, search: &Search) -> Execution {
    let mut contracts: BTreeMap<Loc, Reach> = BTreeMap::new();
    for searched in search.worlds.iter().filter(|it| it.world.oddity.is_none()) {
        let Searched { subject, world, campaign } = searched;
        for program in world.audited_programs() {
            let Some(loc) = subject.audited_contract(program).and_then(|it| subject.audited_loc(it.name_loc())) else {
                continue;
            };
            let reach = contracts.entry(loc).or_default();
            merge(&mut reach.lines, lines_of(searched, program));
            reach.add_functions(searched, program);
            // In a guessed world, the other contracts only serve its target.
            if world.source != Source::Guessed || program == world.target {
                reach.calls += campaign.calls;
                reach.end.get_or_insert(campaign.end);
            }
        }
        note_false_properties(cx, searched);
    }

    let mut all = Lines::new();
    for (&loc, reach) in &contracts {
        merge(&mut all, reach.lines.clone());
        let why = match reach.end {
            Some(End::NothingNew) => "nothing new turned up",
            Some(End::Allowance) => "its calls were used up",
            Some(End::Stopped) => "its time was up",
            None => continue,
        };
        cx.gap(
            GapKind::BoundedSearch,
            loc,
            format!("{} calls reached {}, until {why}", reach.calls, share(&reach.lines)),
        );
    }
    let Search { ready, tried, took, .. } = *search;
    let (calls, seconds) = (search.worlds.iter().map(|it| it.campaign.calls).sum::<u64>(), took.as_secs_f64());
    cx.note(format!(
        "deployed {ready} of {tried} contracts; {calls} calls reached {} in {seconds:.2} s after compiling",
        share(&all)
    ));
    note_setups(cx, search);
    let contracts = contracts.into_iter().map(|(loc, reach)| reach.into_report(cx, loc)).collect();
    Execution { setups: search.setups.clone(), contracts, files: files(cx, &all) }
}

fn merge(all: &mut Lines, more: Lines) {
    more.into_iter().for_each(|(line, ran)| *all.entry(line).or_default() |= ran);
}

fn lines_of(Searched { subject, campaign, .. }: &Searched, program: ProgramId) -> Lines {
    let mut lines = Lines::new();
    for &(instruction, loc) in subject.code(program) {
        let file = subject.model.file(loc.file);
        if let Some(own) = subject.audited_loc(loc).filter(|_| file.in_scope) {
            *lines.entry((own.file, file.source.line(loc.span.start))).or_default() |=
                campaign.reached(instruction.point);
        }
    }
    lines
}

fn share(lines: &Lines) -> String {
    format!("{} of {} lines", lines.values().filter(|&&ran| ran).count(), lines.len())
}

fn files(cx: &Context, lines: &Lines) -> Vec<FileReach> {
    let of = |id: FileId| {
        let (reached, missed): (Vec<_>, Vec<_>) = lines.range((id, 0)..=(id, u32::MAX)).partition(|(_, ran)| **ran);
        let numbers = |lines: Vec<(&(FileId, u32), &bool)>| lines.into_iter().map(|((_, line), _)| *line).collect();
        FileReach { file: cx.project().file(id).path.clone(), reached: numbers(reached), missed: numbers(missed) }
    };
    lines.keys().map(|(file, _)| *file).collect::<BTreeSet<_>>().into_iter().map(of).collect()
}

fn note_false_properties(cx: &Context, Searched { subject, world, .. }: &Searched) {
    for (index, _) in world.properties_at_start().into_iter().filter(|(_, holds)| *holds == Ok(false)) {
        let reason = "is false as soon as the contract is deployed, so no search was made for it";
        match subject.header(&world.functions[index]).and_then(|header| subject.audited_loc(header)) {
            Some(header) => cx.gap(GapKind::FunctionNotExamined, header, format!("the property {reason}")),
            None => cx.note(format!("the property `{}` {reason}", world.functions[index].name)),
        }
    }
}

fn note_setups(cx: &Context, search: &Search) {
    for setup in &search.setups {
        let kind = match setup.kind {
            SetupKind::Fixture => "fixture",
            SetupKind::Script => "script",
            SetupKind::Suite => "invariant suite",
        };
        let name = format!("the {kind} {} in {}", setup.contract, setup.file);
        cx.note(match (&setup.problem, setup.tests_passed, setup.failed_tests.len()) {
            (Some(problem), ..) => format!("could not use {name}: {problem}"),
            (None, 0, 0) => format!("started from {name}"),
            (None, passed, 0) => format!("started from {name}, and learned from its tests: {passed} passed"),
            (None, passed, failed) => {
                let first = &setup.failed_tests[0];
                let test = first.function.as_ref().map_or(first.contract.as_str(), |it| it.split('(').next().unwrap_or(it));
                format!(
                    "started from {name}, and learned from its tests: {passed} passed and {failed} failed, such as `{test}`: {}",
                    first.reason
                )
            }
        });
    }
}

impl Reach {
    fn add_functions(&mut self, searched: &Searched, program: ProgramId) {
        let Searched { subject, world, campaign } = searched;
        let nested: BTreeSet<_> = campaign.called().filter(|(it, _)| *it == program).map(|(_, it)| it).collect();
        for abi in world.build.programs[program].abi.functions().filter(|it| nested.contains(&it.selector().0)) {
            let header = subject.header_of(program, &abi.name, abi.inputs.len());
            self.functions.extend(subject.audited_loc(header).map(|header| ((header, abi.name.clone()), None)));
        }
        for (index, function) in world.functions.iter().enumerate().filter(|(_, it)| it.program == Some(program)) {
            if function.role != Role::Audited || function.read_only || function.is_property {
                continue;
            }
            let Some(header) = subject.header(function).and_then(|header| subject.audited_loc(header)) else {
                continue;
            };
            let name = if function.name.is_empty() { "fallback" } else { &function.name };
            let known = self.functions.entry((header, name.to_owned())).or_insert(Some(Blocked::default()));
            if campaign.succeeded(index) {
                *known = None;
            } else if let Some(blocked) = known.as_mut().filter(|it| it.reason.is_none())
                && let Some(obstacle) = campaign.obstacle(world, index)
            {
                *blocked = Blocked { check: check(searched, &obstacle), reason: Some(obstacle.reason) };
            }
        }
    }

    fn into_report(self, cx: &Context, loc: Loc) -> ContractReach {
        let place = |loc: Loc| {
            let file = cx.project().file(loc.file);
            (file.path.clone(), file.source.line(loc.span.start))
        };
        let blocked = |((header, function), blocked): ((Loc, String), Option<Blocked>)| {
            let (Blocked { reason, check }, (file, line)) = (blocked?, place(header));
            let reason = reason.unwrap_or_else(|| "was never called".to_owned());
            Some(BlockedFunction { function, file, line, reason, check })
        };
        let (file, line) = place(loc);
        ContractReach {
            file,
            line,
            contract: cx.model().text(loc).to_owned(),
            lines: self.lines.len(),
            lines_reached: self.lines.values().filter(|&&ran| ran).count(),
            blocked: self.functions.into_iter().filter_map(blocked).collect(),
        }
    }
}

/// The first of its places that is a statement or less. The dispatcher is mapped to the whole contract.
fn check(Searched { subject, .. }: &Searched, obstacle: &Obstacle) -> Option<BlockingCheck> {
    let is_contract = |loc: &Loc| subject.model.contracts.iter().any(|it| Loc::new(it.file, it.ast.span) == *loc);
    let mut locs = obstacle.sites.iter().filter_map(|&site| subject.loc(site)).filter(|loc| !is_contract(loc));
    let loc = locs.next()?;
    let file = subject.model.file(loc.file);
    let line = file.source.line(loc.span.start);
    let code = file.source.slice(file.source.line_span(line)).trim().chars().take(LONGEST_CHECK).collect();
    Some(BlockingCheck { file: subject.path(file), line, code })
}
