//! Runs the rules again, to tell what they make of one line of source.

use miesc_protocol::ContractSummary;
use miesc_sema::survey;
use miesc_views::why::{self, Outcome, Verdict, Why, starts_in};

use crate::prelude::*;
use crate::report::Found;
use crate::{ANALYZERS, one_cause};

/// Rules that compare the layouts or the variables of several contracts are not asked.
pub fn why(model: &Model, file: &File, line: u32) -> Why {
    let asked = Loc::new(file.id, file.source.line_span(line));
    let mut answer = Why { place: place_name(model, asked), source: model.text(asked).to_owned(), ..Why::default() };
    let visit = |facts: &Facts| {
        let verdicts = verdicts(model, Some(facts), asked, |query, sink| {
            if let Query::Behaviour(run) = query {
                run(facts, sink);
            }
        });
        (why::routes(facts, asked), verdicts, ContractSummary::of(facts))
    };
    let mut summaries = Vec::new();
    for (routes, verdicts, summary) in survey(model, || false, visit).into_iter().filter_map(|contract| contract.result)
    {
        answer.routes.extend(routes);
        answer.verdicts.extend(verdicts);
        summaries.extend(summary);
    }
    let protocol = Protocol::new(model, &summaries);
    answer.verdicts.extend(verdicts(model, None, asked, |query, sink| {
        if let Query::Protocol(run) = query {
            run(&protocol, sink);
        }
    }));
    answer.verdicts.extend(verdicts(model, None, asked, |query, sink| read_file(model, file, query, sink)));
    answer.routes.sort();
    answer.routes.dedup();
    answer.verdicts.sort();
    answer.verdicts.dedup();
    answer
}

fn place_name(model: &Model, loc: Loc) -> String {
    let file = model.file(loc.file);
    format!("{}:{}", file.path, file.source.line(loc.span.start))
}

fn read_file(model: &Model, file: &File, query: &Query, sink: &mut Sink) {
    match query {
        Query::Source(run) => run(model, file, sink),
        Query::Declarations(run) => {
            for contract in model.contracts.iter().filter(|contract| contract.file == file.id) {
                run(model, contract, sink);
            }
        }
        Query::Code(run) => {
            for function in model.functions.iter().filter(|it| it.site.file == file.id && it.ast.body.is_some()) {
                run(&Code::new(model, function), sink);
            }
        }
        Query::Behaviour(_) | Query::Project(_) | Query::Protocol(_) => {}
    }
}

fn verdicts(model: &Model, facts: Option<&Facts>, asked: Loc, ask: impl Fn(&Query, &mut Sink)) -> Vec<Verdict> {
    let (mut verdicts, mut rules, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for analyzer in ANALYZERS {
        for rule in analyzer.all_rules() {
            let (found, passed) = Sink::explain(model, rule, |sink| ask(&rule.query, sink));
            for mut found in found.into_iter().filter(|found| touches(found, asked)) {
                if analyzer.advice.iter().any(|advice| advice.name == rule.name) {
                    found.observation.severity = Some(Informational);
                }
                rules.push(rule.name);
                findings.push(found);
            }
            for passed in passed.into_iter().filter(|it| it.places.iter().any(|&loc| starts_in(loc, asked))) {
                let Exception { name, reason, .. } = passed.exception;
                let entry = facts.zip(passed.entry).map(|(facts, entry)| why::entry_name(facts, entry));
                verdicts
                    .push(Verdict { rule: rule.name, outcome: Outcome::LetPass { exception: name, reason, entry } });
            }
        }
    }
    for (rule, found) in rules.into_iter().zip(&findings) {
        verdicts.push(Verdict { rule, outcome: outcome(model, asked, found, &findings) });
    }
    verdicts
}

fn touches(found: &Found, asked: Loc) -> bool {
    starts_in(found.observation.loc, asked) || found.observation.related.iter().any(|&(loc, _)| starts_in(loc, asked))
}

fn outcome(model: &Model, asked: Loc, found: &Found, others: &[Found]) -> Outcome {
    if let Some(cause) = others.iter().find(|cause| one_cause::follows(found, cause)) {
        return Outcome::FollowsFrom { rule: cause.observation.check.clone() };
    }
    let loc = found.observation.loc;
    Outcome::Reported {
        severity: found.severity(),
        message: found.observation.message.clone(),
        elsewhere: (!starts_in(loc, asked)).then(|| place_name(model, loc)),
    }
}
