//! Runs the rules again, to tell what they make of one place in the source.

use miesc_sema::survey;
use miesc_views::why::{self, Outcome, Verdict, Why, starts_in};

use crate::prelude::*;
use crate::{ANALYZERS, SourceAnalyzer};

/// `asked` is usually one line. Rules that compare contracts are not asked.
pub fn why(model: &Model, asked: Loc) -> Why {
    let mut answer = Why::default();
    let visit = |facts: &Facts| {
        let verdicts = verdicts(model, Some(facts), asked, |query, sink| {
            if let Query::Behaviour(run) = query {
                run(facts, sink);
            }
        });
        (why::routes(facts, asked), verdicts)
    };
    for (routes, verdicts) in survey(model, || false, visit).into_iter().filter_map(|contract| contract.result) {
        answer.routes.extend(routes);
        answer.verdicts.extend(verdicts);
    }
    answer.verdicts.extend(verdicts(model, None, asked, |query, sink| read_file(model, asked, query, sink)));
    answer.routes.sort();
    answer.routes.dedup();
    answer.verdicts.sort();
    answer.verdicts.dedup();
    answer
}

fn read_file(model: &Model, asked: Loc, query: &Query, sink: &mut Sink) {
    match query {
        Query::Source(run) => run(model, model.file(asked.file), sink),
        Query::Declarations(run) => {
            for contract in model.contracts.iter().filter(|contract| contract.file == asked.file) {
                run(model, contract, sink);
            }
        }
        Query::Code(run) => {
            for function in model.functions.iter().filter(|it| it.site.file == asked.file && it.ast.body.is_some()) {
                run(&Code::new(model, function), sink);
            }
        }
        Query::Behaviour(_) | Query::Project(_) => {}
    }
}

fn verdicts(model: &Model, facts: Option<&Facts>, asked: Loc, ask: impl Fn(&Query, &mut Sink)) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for rule in ANALYZERS.iter().flat_map(SourceAnalyzer::all_rules) {
        let (found, passed) = Sink::explain(model, rule, |sink| ask(&rule.query, sink));
        for found in found {
            let (severity, observation) = (found.severity(), found.observation);
            let mut places = [observation.loc].into_iter().chain(observation.related.iter().map(|&(loc, _)| loc));
            if places.any(|loc| starts_in(loc, asked)) {
                let outcome = Outcome::Reported { severity, message: observation.message };
                verdicts.push(Verdict { rule: rule.name, outcome, loc: observation.loc });
            }
        }
        for passed in passed {
            if let Some(&loc) = passed.places.iter().find(|&&loc| starts_in(loc, asked)) {
                let Exception { name, reason, .. } = passed.exception;
                let entry = facts.zip(passed.entry).map(|(facts, entry)| why::entry_name(facts, entry));
                verdicts.push(Verdict {
                    rule: rule.name,
                    outcome: Outcome::LetPass { exception: name, reason, entry },
                    loc,
                });
            }
        }
    }
    verdicts
}
