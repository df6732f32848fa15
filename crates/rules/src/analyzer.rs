//! Runs every rule over a project.

use std::cmp::Reverse;

use miesc_engine::{Analyzer, AnyInspector, Context, Cost, Error, Info, Inspector};
use miesc_findings::{Check, GapKind, Layer, Observation, Technique, catalog};
use miesc_sema::ir;
use rayon::prelude::*;

use crate::prelude::*;
use crate::registry::RULES;

pub struct StaticAnalyzer;

impl Analyzer for StaticAnalyzer {
    fn info(&self) -> Info {
        Info::built_in("static", Layer::Static, Technique::Static, Cost::Instant)
    }

    fn checks(&self) -> Vec<Check> {
        RULES
            .iter()
            .map(|rule| Check { name: rule.name, weakness: rule.weakness, explanation: rule.explanation })
            .collect()
    }

    fn inspector(&self) -> Option<&dyn AnyInspector> {
        Some(self)
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        cx.inspect(self)
    }
}

impl Inspector for StaticAnalyzer {
    type Notes = Vec<Observation>;

    fn contract(&self, facts: &Facts, cx: &Context) -> Self::Notes {
        behaviour(facts, cx)
    }

    fn conclude(&self, model: &Model, notes: Vec<Self::Notes>, cx: &Context) {
        let found = written_code(model, cx).into_iter().chain(notes.into_iter().flatten()).collect();
        strongest(found).into_iter().for_each(|observation| cx.report(observation));
    }
}

impl StaticAnalyzer {
    /// What the rules for one weakness find in a contract's behaviour, for an analyzer that has more to say about it.
    pub fn observe(weakness: &str, facts: &Facts) -> Vec<Observation> {
        let ask = |&rule: &&'static Rule| match rule.query {
            Query::Behaviour(run) => Sink::run(facts.model, rule, |sink| run(facts, sink)),
            _ => Vec::new(),
        };
        RULES.iter().filter(|rule| rule.weakness == weakness).flat_map(ask).collect()
    }
}

/// The rules that need no trace.
fn written_code(model: &Model, cx: &Context) -> Vec<Observation> {
    let in_scope = |file| model.file(file).in_scope && !cx.should_stop();
    let files = model.project.files.par_iter().filter(|file| in_scope(file.id)).flat_map_iter(|file| {
        each_rule(model, |query, sink| {
            if let Query::Source(run) = query {
                run(model, file, sink);
            }
        })
    });
    let contracts = model.contracts.par_iter().filter(|contract| in_scope(contract.file)).flat_map_iter(|contract| {
        each_rule(model, |query, sink| {
            if let Query::Declarations(run) = query {
                run(model, contract, sink);
            }
        })
    });
    let has_code = |function: &&Function| function.ast.body.is_some() && in_scope(function.site.file);
    let functions = model.functions.par_iter().filter(has_code).flat_map_iter(|function| {
        let code = Code::new(model, function);
        record_coverage(&code, cx);
        each_rule(model, |query, sink| {
            if let Query::Code(run) = query {
                run(&code, sink);
            }
        })
    });
    files.chain(contracts).chain(functions).collect()
}

fn behaviour(facts: &Facts, cx: &Context) -> Vec<Observation> {
    let truncated = facts.entries.iter().filter(|entry| entry.truncated).filter_map(|entry| entry.function);
    for header in truncated.map(|function| facts.model[function].header()) {
        cx.gap(GapKind::FunctionNotExamined, header, "it runs so much code that the last of it was not followed");
    }
    each_rule(facts.model, |query, sink| {
        if let Query::Behaviour(run) = query {
            run(facts, sink);
        }
    })
}

fn each_rule(model: &Model, ask: impl Fn(&Query, &mut Sink)) -> Vec<Observation> {
    let mut found = Vec::new();
    for rule in RULES {
        found.append(&mut Sink::run(model, rule, |sink| ask(&rule.query, sink)));
    }
    found
}

fn record_coverage(code: &Code, cx: &Context) {
    cx.functions_examined(1);
    for ir::Gap { kind, span } in &code.body.gaps {
        let (kind, reason) = match kind {
            ir::GapKind::UnknownName(name) => {
                (GapKind::UnknownName, format!("`{name}` is not declared in any file that was read"))
            }
            ir::GapKind::StackAssembly => {
                (GapKind::UnmodelledAssembly, "jumps and stack operations are not followed".into())
            }
            // Loading the project has reported it.
            ir::GapKind::SyntaxError => continue,
        };
        cx.gap(kind, code.loc(*span), reason);
    }
}

/// Code that several entry points or contracts share is one bug, as bad as its worst use.
fn strongest(mut found: Vec<Observation>) -> Vec<Observation> {
    let severity = |found: &Observation| found.severity.or(catalog::get(found.weakness).map(|entry| entry.severity));
    found.sort_by_cached_key(|it| (it.loc, it.check.clone(), Reverse((severity(it), it.confidence.to_bits()))));
    found.dedup_by(|later, first| later.loc == first.loc && later.check == first.check);
    found
}
