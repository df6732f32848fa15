//! What lenses and hovers say: who can call each entry point, and who writes each variable.

use std::collections::BTreeMap;

use itertools::Itertools;
use lsp_types::{CodeLens, Command};
use miesc_engine::Cancellation;
use miesc_project::{File, Project};
use miesc_render::{markdown_sentence, one_line};
use miesc_sema::Model;
use miesc_sema::ir::ExprKind;
use miesc_sema::model::VariableId;
use miesc_syntax::{Loc, Span};
use miesc_views::inspect::state;
use miesc_views::map::{CodeMap, Entry, Options};

use crate::lines::Lines;

/// The command of a lens, which shows its argument as a message.
pub(crate) const EXPLAIN: &str = "miesc.explain";
const MAX_WRITERS: usize = 30;

#[derive(Default)]
pub(crate) struct Guide {
    /// By the function's header: the title, and the whole account.
    lenses: BTreeMap<Loc, (String, String)>,
    /// Each place that names a variable, with its position in `writers`.
    mentions: Vec<(Loc, usize)>,
    /// Markdown.
    writers: Vec<String>,
}

impl Guide {
    pub(crate) fn of(project: &Project, cancellation: &Cancellation) -> Self {
        let model = Model::build(project);
        let map = CodeMap::build(&model, &Options::default(), || cancellation.is_cancelled());
        let mut guide = Self::default();
        if !cancellation.is_cancelled() {
            guide.add_lenses(&model, &map);
            guide.add_variables(&model, &map);
        }
        guide
    }

    fn add_lenses(&mut self, model: &Model, map: &CodeMap) {
        let entries = || map.entries().filter(|entry| !entry.is_deployment);
        // A module's function is reached through the contract that runs it.
        let mut by_function = entries().flat_map(|it| it.modules.iter().map(move |&id| (id, it))).into_group_map();
        for (function, own) in entries().filter_map(|it| Some((it.function?, it))).into_group_map() {
            by_function.entry(function).or_insert(own);
        }
        for (function, entries) in by_function {
            let by_callers = entries.iter().into_group_map_by(|entry| entry.callers_in_words(model));
            let heirs = |entries: &[&&Entry]| entries.iter().map(|it| model[it.contract].name()).unique().join(", ");
            let answers = by_callers.iter().sorted_by_key(|(who, _)| *who);
            let who = answers
                .map(|(who, it)| if by_callers.len() > 1 { format!("{who} in {}", heirs(it)) } else { who.clone() });
            let title = format!("Callers: {}", who.collect::<Vec<_>>().join("; "));
            let assumptions = entries.iter().flat_map(|entry| entry.all_assumptions()).unique().join("; ");
            let writes = entries.iter().flat_map(|entry| entry.writes()).map(|step| &step.target).unique().join(", ");
            let parts = [("Assumes", &assumptions), ("Writes", &writes)].into_iter().filter(|(_, it)| !it.is_empty());
            let account = parts.fold(format!("{title}."), |text, (label, it)| format!("{text} {label}: {it}."));
            let title = if assumptions.is_empty() { title } else { title + " (assumed)" };
            let [title, account] = [title, account].map(|text| plain(&text));
            self.lenses.insert(model[function].header(), (title, account));
        }
    }

    fn add_variables(&mut self, model: &Model, map: &CodeMap) {
        let mut lines: BTreeMap<VariableId, Vec<String>> = BTreeMap::new();
        for entry in map.entries().filter(|entry| entry.module_of.is_none()) {
            for (variable, steps) in entry.writes().filter_map(|step| Some((step.variable?, step))).into_group_map() {
                let callers = state::writer(model, entry, &steps).callers;
                let line = format!("`{}.{}`: {callers}", model[entry.contract].name(), entry.name);
                lines.entry(variable).or_default().push(format!("- {}", markdown_sentence(&line)));
            }
        }
        let mut positions = BTreeMap::new();
        for variable in model.variables.iter().filter(|variable| !variable.is_constant()) {
            let mut writers: Vec<_> = lines.remove(&variable.id).into_iter().flatten().unique().collect();
            if writers.len() > MAX_WRITERS {
                let more = writers.split_off(MAX_WRITERS).len();
                writers.push(format!("- and {more} more, which `miesc inspect state` lists"));
            }
            self.writers.push(match writers.is_empty() {
                true => format!("No write to `{}` was found in the contracts in scope.", variable.name()),
                false => format!("`{}` is written by:\n\n{}", variable.name(), writers.join("\n")),
            });
            positions.insert(variable.id, self.writers.len() - 1);
            self.mentions.push((Loc::new(variable.site.file, variable.ast.name.span), self.writers.len() - 1));
        }
        for function in model.functions.iter().filter(|it| model.file(it.site.file).in_scope) {
            for expr in model.body(function.id).exprs() {
                if let ExprKind::State(variable) = expr.kind {
                    self.mentions
                        .extend(positions.get(&variable).map(|&it| (Loc::new(function.site.file, expr.span), it)));
                }
            }
        }
    }

    pub(crate) fn lenses(&self, file: &File) -> Vec<CodeLens> {
        let lines = Lines::new(file.source.as_str());
        let lens = |(header, (title, account)): (&Loc, &(String, String))| CodeLens {
            range: lines.range(Span::new(header.span.start, header.span.start)),
            command: Some(Command::new(title.clone(), EXPLAIN.to_owned(), Some(vec![account.as_str().into()]))),
            data: None,
        };
        self.lenses.iter().filter(|(header, _)| header.file == file.id).map(lens).collect()
    }

    pub(crate) fn writers_at(&self, at: Loc) -> Option<&str> {
        self.mentions
            .iter()
            .find(|(mention, _)| mention.contains(at))
            .map(|&(_, position)| self.writers[position].as_str())
    }
}

/// An editor makes a link of `[text](address)` in a message, and audited code must form none.
pub(crate) fn plain(text: &str) -> String {
    one_line(text).replace('`', "").replace("](", "] (")
}
