//! Says how far each search went.

use std::collections::BTreeMap;

use miesc_engine::Context;
use miesc_evm::{End, ProgramId};
use miesc_findings::GapKind;
use miesc_harness::{Search, Searched};
use miesc_syntax::FileId;

/// The lines in scope on which deployed code starts, each with whether it ran.
type Lines = BTreeMap<(FileId, u32), bool>;

pub(crate) fn record(cx: &Context, search: &Search) {
    let Search { contracts, ready, tried, took, .. } = *search;
    let mut all = Lines::new();
    for searched @ Searched { subject, world, campaign } in contracts {
        let lines = lines_of(searched, world.target);
        let why = match campaign.end {
            End::NothingNew => "nothing new turned up",
            End::Allowance => "its calls were used up",
            End::Stopped => "its time was up",
        };
        let bounds = format!("{} calls reached {}, until {why}", campaign.calls, share(&lines));
        cx.gap(GapKind::BoundedSearch, subject.contract(world.target).name_loc(), bounds);
        for (line, ran) in world.contracts.iter().flat_map(|instance| lines_of(searched, instance.program)) {
            *all.entry(line).or_default() |= ran;
        }
        for function in world.stillborn_properties().into_iter().map(|index| &world.functions[index]) {
            let reason = "the property is false as soon as the contract is deployed, so no search was made for it";
            subject
                .header(function)
                .into_iter()
                .for_each(|header| cx.gap(GapKind::FunctionNotExamined, header, reason));
        }
    }
    let calls: u64 = contracts.iter().map(|searched| searched.campaign.calls).sum();
    let seconds = took.as_secs_f64();
    cx.note(format!(
        "deployed {ready} of {tried} contracts; {calls} calls reached {} in {seconds:.2} s after compiling",
        share(&all)
    ));
}

fn lines_of(searched: &Searched, program: ProgramId) -> Lines {
    let mut lines = Lines::new();
    for (instruction, loc) in searched.subject.code(program) {
        let file = searched.subject.model.file(loc.file);
        if file.in_scope {
            *lines.entry((loc.file, file.source.line(loc.span.start))).or_default() |=
                searched.campaign.reached(instruction.point);
        }
    }
    lines
}

fn share(lines: &Lines) -> String {
    format!("{} of {} lines", lines.values().filter(|&&ran| ran).count(), lines.len())
}
