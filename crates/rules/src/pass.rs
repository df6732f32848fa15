//! Runs the rules of several analyzers over a project. Tracing is most of a scan's time, so it is done once for all.

use std::cell::LazyCell;

use miesc_engine::{Context, Error, PassMember, isolate};
use miesc_sema::{Surveyed, survey};
use miesc_syntax::FileId;
use rayon::prelude::*;

use crate::prelude::*;
use crate::report::Found;
use crate::{ANALYZERS, SourceAnalyzer, coverage, one_cause};

/// One analyzer in one run.
struct Member<'r> {
    analyzer: &'static SourceAnalyzer,
    cx: &'r Context,
}

/// What a member has taken from the facts of contracts.
#[derive(Default)]
struct Harvest {
    found: Vec<Found>,
    overview: Overview,
}

/// One analyzer's panic costs the others nothing.
pub(crate) fn run(members: &[PassMember]) -> Vec<Result<(), Error>> {
    let members: Vec<_> = members.iter().map(|&(name, cx)| Member::new(name, cx)).collect();
    let harvests = trace_contracts(&members);
    let conclusions = members.par_iter().zip(harvests).with_max_len(1);
    conclusions.map(|(member, harvest)| isolate(|| member.conclude(harvest))).collect()
}

fn trace_contracts(members: &[Member]) -> Vec<Harvest> {
    let host = members[0].cx;
    let visit = |facts: &Facts| -> Vec<_> { members.iter().map(|it| isolate(|| Ok(it.examine(facts))).ok()).collect() };
    let mut harvests: Vec<_> = members.iter().map(|_| Harvest::default()).collect();
    for Surveyed { site, result } in survey(host.model(), || host.should_stop(), visit) {
        let mut of_each_member = result.into_iter().flatten();
        for (Member { cx, .. }, harvest) in members.iter().zip(&mut harvests) {
            match of_each_member.next().flatten() {
                Some(Harvest { found, overview }) => {
                    harvest.found.extend(found);
                    harvest.overview.extend(overview);
                }
                None if cx.should_stop() => {}
                None => {
                    cx.file_not_examined(site.file, "the analysis of a contract broke, which is a fault of MIESC's");
                }
            }
        }
    }
    harvests
}

impl<'r> Member<'r> {
    fn new(name: &str, cx: &'r Context) -> Self {
        let analyzer = ANALYZERS.iter().find(|it| it.name == name).expect("only these analyzers name this pass");
        Self { analyzer, cx }
    }

    fn examine(&self, facts: &Facts) -> Harvest {
        if self.analyzer.reports_coverage {
            coverage::record_trace(facts, self.cx);
        }
        let found = self.ask(|query, sink| {
            if let Query::Behaviour(run) = query {
                run(facts, sink);
            }
        });
        Harvest { found, overview: (self.analyzer.keep)(facts) }
    }

    fn conclude(&self, Harvest { found: of_behaviour, overview }: Harvest) -> Result<(), Error> {
        let model = self.cx.model();
        let protocol = LazyCell::new(|| Protocol::new(model, &overview.summaries));
        let of_project = self.ask(|query, sink| match query {
            Query::Project(run) => run(model, &overview, sink),
            Query::Protocol(run) => run(&protocol, sink),
            _ => {}
        });
        let found = [self.read_files(), self.read_declarations(), self.read_functions(), of_behaviour, of_project];
        let is_advice = |found: &Found| self.analyzer.advice.iter().any(|rule| rule.name == found.observation.check);
        let (advice, findings) = found.into_iter().flatten().partition(is_advice);
        for observation in [one_cause::findings(findings), one_cause::advice(advice)].into_iter().flatten() {
            self.cx.report(observation);
        }
        (self.analyzer.describe)(&overview, self.cx);
        if self.cx.should_stop() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn read_files(&self) -> Vec<Found> {
        let model = self.cx.model();
        self.ask_of_each(
            &model.project.files,
            |file| file.id,
            |file, query, sink| {
                if let Query::Source(run) = query {
                    run(model, file, sink);
                }
            },
        )
    }

    fn read_declarations(&self) -> Vec<Found> {
        let model = self.cx.model();
        self.ask_of_each(
            &model.contracts,
            |contract| contract.file,
            |contract, query, sink| {
                if let Query::Declarations(run) = query {
                    run(model, contract, sink);
                }
            },
        )
    }

    fn read_functions(&self) -> Vec<Found> {
        let model = self.cx.model();
        if !self.analyzer.all_rules().any(|rule| matches!(rule.query, Query::Code(_))) {
            return Vec::new();
        }
        let functions = model.functions.par_iter().filter(|it| it.ast.body.is_some() && self.is_due(it.site.file));
        functions.flat_map_iter(|function| self.read_function(&Code::new(model, function))).collect()
    }

    fn read_function(&self, code: &Code) -> Vec<Found> {
        if self.analyzer.reports_coverage {
            coverage::record_function(code, self.cx);
        }
        self.ask(|query, sink| {
            if let Query::Code(run) = query {
                run(code, sink);
            }
        })
    }

    fn is_due(&self, file: FileId) -> bool {
        self.cx.project().file(file).in_scope && !self.cx.should_stop()
    }

    fn ask_of_each<T: Sync>(
        &self,
        items: &[T],
        file: impl Fn(&T) -> FileId + Sync,
        ask: impl Fn(&T, &Query, &mut Sink) + Sync,
    ) -> Vec<Found> {
        let due = items.par_iter().filter(|item| self.is_due(file(item)));
        due.flat_map_iter(|item| self.ask(|query, sink| ask(item, query, sink))).collect()
    }

    fn ask(&self, ask: impl Fn(&Query, &mut Sink)) -> Vec<Found> {
        let (model, mut found) = (self.cx.model(), Vec::new());
        for rule in self.analyzer.all_rules() {
            found.append(&mut Sink::run(model, rule, |sink| ask(&rule.query, sink)));
        }
        found
    }
}
