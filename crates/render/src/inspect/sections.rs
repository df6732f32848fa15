//! The views in words.

use miesc_findings::threats::Place;
use miesc_views::inspect::Inspection;
use miesc_views::inspect::calls::CallGraph;
use miesc_views::inspect::entry_points::{Effect, EntryPoint, Reached};
use miesc_views::inspect::inheritance::Lineage;
use miesc_views::inspect::layout::ContractLayout;
use miesc_views::inspect::state::{Use, Variable};
use miesc_views::inspect::summary::FileSummary;

use super::graph::{Graph, edge_name};
use crate::blocks::{Block, code, codes, grouped, section};

/// How many checks of an entry point are shown, unless the view is narrowed.
const MAX_CHECKS: usize = 5;
/// Mermaid's default `maxEdges`, past which it draws nothing.
const MAX_DRAWN_EDGES: usize = 500;

pub(super) fn all(inspection: &Inspection) -> Vec<Block> {
    let is_full = inspection.is_narrowed;
    let views = [
        inspection.summary.as_ref().map(|it| section("Summary", summary(it))),
        inspection.entry_points.as_ref().map(|it| section("Entry points", entry_points(it, is_full))),
        inspection.state.as_ref().map(|it| section("State", state(it, is_full))),
        inspection.calls.as_ref().map(|it| section("Calls", calls(it))),
        inspection.inheritance.as_ref().map(|it| section("Inheritance", inheritance(it))),
        inspection.layout.as_ref().map(|it| section("Storage layout", it.iter().flat_map(layout).collect())),
    ];
    let mut blocks: Vec<_> = views.into_iter().flatten().flatten().collect();
    if blocks.is_empty() {
        blocks.push(Block::Sentence("Nothing in scope fits this view.".to_owned()));
    }
    blocks.extend(section("Not read", inspection.gaps.iter().map(|gap| Block::Item(code(gap), Vec::new())).collect()));
    blocks
}

fn place(Place { file, line, .. }: &Place) -> String {
    code(&format!("{file}:{line}"))
}

fn labelled(label: &str, content: String) -> Option<String> {
    (!content.is_empty()).then(|| format!("{label}: {content}"))
}

fn summary(files: &[FileSummary]) -> Vec<Block> {
    let numbers = |it: &FileSummary| [it.lines as usize, it.code_lines, it.functions, it.entry_points, it.complexity];
    let row = |name, numbers: [usize; 5], most: usize, features| {
        [vec![name], numbers.map(|it| it.to_string()).into(), vec![most.to_string(), features]].concat()
    };
    let features = |file: &FileSummary| file.features.iter().copied().collect::<Vec<_>>().join(", ");
    let mut rows: Vec<_> =
        files.iter().map(|it| row(code(&it.file), numbers(it), it.max_complexity, features(it))).collect();
    if files.len() > 1 {
        let totals = std::array::from_fn(|column| files.iter().map(|file| numbers(file)[column]).sum());
        let most = files.iter().map(|file| file.max_complexity).max().unwrap_or_default();
        rows.push(row(format!("{} files", files.len()), totals, most, String::new()));
    }
    vec![Block::Table(
        &["File", "Lines", "Code", "Functions", "Entry points", "Complexity", "Highest", "Features"],
        rows,
    )]
}

fn entry_points(entries: &[EntryPoint], is_full: bool) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (contract, mut entries) in grouped(entries, |entry| &entry.contract) {
        entries.sort_by_key(|entry| (entry.read_only, entry.access));
        let (shown, views): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| is_full || !entry.read_only);
        blocks.push(Block::Heading(code(contract)));
        blocks.extend(shown.into_iter().map(|entry| entry_point(entry, is_full)));
        blocks.extend(
            labelled("Read-only", codes(views.iter().map(|it| &it.function))).map(|it| Block::Item(it, Vec::new())),
        );
    }
    blocks
}

fn entry_point(entry: &EntryPoint, is_full: bool) -> Block {
    let payable = if entry.payable { " (payable)" } else { "" };
    let shown = if is_full { entry.checks.len() } else { entry.checks.len().min(MAX_CHECKS) };
    let (checks, more) = entry.checks.split_at(shown);
    let mut remarks: Vec<_> = entry.assumptions.iter().map(|it| format!("Assumes: {it}")).collect();
    remarks.extend(checks.iter().map(|check| format!("Checks: {}", code(check))));
    remarks.extend((!more.is_empty()).then(|| format!("Checks: {} more, which `--function` shows", more.len())));
    let callers: Vec<_> = entry
        .called_from
        .iter()
        .map(|it| format!("{} ({})", code(&format!("{}.{}", it.contract, it.function)), it.callers))
        .collect();
    let lines = [
        labelled("Reads", if is_full { codes(&entry.reads) } else { String::new() }),
        labelled("Writes", effects(entry.writes.iter(), |it| code(&it.target))),
        labelled("Pays", effects(entry.pays.iter(), |it| it.description.clone())),
        labelled("Calls", effects(entry.calls.iter().filter(|it| !it.read_only), |it| code(&it.target))),
        labelled("Asks", codes(entry.calls.iter().filter(|it| it.read_only).map(|it| &it.target))),
    ];
    remarks.extend(lines.into_iter().flatten());
    remarks.extend(entry.reaches.iter().map(reached));
    remarks.extend(labelled("Called from", callers.join(", ")));
    remarks.extend(entry.notes.iter().cloned());
    remarks.extend(entry.gaps.iter().map(|gap| format!("It may do more: {gap}.")));
    Block::Item(format!("{}{payable} at {}: {}", code(&entry.signature), place(&entry.place), entry.callers), remarks)
}

fn effects<'e>(effects: impl Iterator<Item = &'e Effect>, name: fn(&Effect) -> String) -> String {
    let mut groups = grouped(effects, |effect| effect.callers.as_deref());
    groups.sort_by_key(|(callers, _)| callers.is_some());
    let words = |(callers, effects): (Option<&str>, Vec<&Effect>)| {
        let names = effects.into_iter().map(name).collect::<Vec<_>>().join(", ");
        callers.map_or(names.clone(), |who| format!("{names} (only {who})"))
    };
    groups.into_iter().map(words).collect::<Vec<_>>().join("; ")
}

fn reached(it: &Reached) -> String {
    let writes = (!it.writes.is_empty()).then(|| format!("writes {}", codes(&it.writes)));
    let what: Vec<_> = writes.into_iter().chain(it.pays.iter().cloned()).collect();
    let callee = code(&format!("{}.{}", it.contract, it.function));
    let what = if what.is_empty() { String::new() } else { format!(": {}", what.join("; ")) };
    format!("{} {callee}{what}", if it.sole_candidate { "Through" } else { "Perhaps through" })
}

fn state(variables: &[Variable], is_full: bool) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (contract, variables) in grouped(variables, |variable| &variable.contract) {
        blocks.push(Block::Heading(code(contract)));
        blocks.extend(variables.into_iter().map(|it| variable(it, is_full)));
    }
    blocks
}

fn variable(variable: &Variable, is_full: bool) -> Block {
    let mut remarks = Vec::new();
    for (callers, uses) in grouped(&variable.writers, |it| &it.callers) {
        if is_full {
            remarks.extend(uses.into_iter().map(|it| format!("Written by {callers}: {}", use_in_full(it))));
        } else {
            remarks.push(format!("Written by {callers}: {}", codes(uses.iter().map(|it| &it.entry_point))));
        }
    }
    if remarks.is_empty() {
        remarks.push("No write was found.".to_owned());
    }
    if is_full {
        remarks.extend(variable.readers.iter().map(|it| format!("Read from {}", use_in_full(it))));
    } else {
        remarks.extend(labelled("Read from", codes(variable.readers.iter().map(|it| &it.entry_point))));
    }
    let words = [variable.ty.as_deref(), variable.public.then_some("public"), Some(&variable.name)];
    let declaration = code(&words.into_iter().flatten().collect::<Vec<_>>().join(" "));
    Block::Item(variable.place.iter().fold(declaration, |text, it| format!("{text} at {}", place(it))), remarks)
}

fn use_in_full(it: &Use) -> String {
    let places: Vec<_> = it.places.iter().map(place).collect();
    let details =
        [labelled("part", codes(&it.parts)), labelled("in", codes(&it.functions)), labelled("at", places.join(", "))];
    format!("{} ({})", code(&it.entry_point), details.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

fn calls(graph: &CallGraph) -> Vec<Block> {
    let name = |position: usize| {
        let node = &graph.functions[position];
        code(&node.contract.iter().fold(node.function.clone(), |function, it| format!("{it}.{function}")))
    };
    let mut blocks = Vec::new();
    for (heading, paths) in [("Paths to it", &graph.paths_to), ("Paths from it", &graph.paths_from)] {
        blocks.extend((!paths.is_empty()).then(|| Block::Heading(heading.to_owned())));
        let steps = |path: &Vec<usize>| path.iter().map(|&it| name(it)).collect::<Vec<_>>().join(" → ");
        blocks.extend(paths.iter().map(|path| Block::Item(steps(path), Vec::new())));
    }
    if blocks.is_empty() {
        let by_caller = grouped(&graph.edges, |edge| edge.from);
        for (contract, callers) in grouped(by_caller, |(from, _)| graph.functions[*from].contract.as_deref()) {
            blocks.push(Block::Heading(contract.map_or("Free functions".to_owned(), code)));
            for (from, edges) in callers {
                let callees = edges
                    .iter()
                    .map(|it| edge_name(it.kind).iter().fold(name(it.to), |to, kind| format!("{to} ({kind})")));
                blocks.push(Block::Item(code(&graph.functions[from].function), callees.collect()));
            }
        }
    }
    blocks.extend(diagram(&Graph::of_calls(graph)));
    blocks
}

fn diagram(graph: &Graph) -> Option<Block> {
    (1..=MAX_DRAWN_EDGES).contains(&graph.edge_count()).then(|| Block::Mermaid(graph.mermaid()))
}

fn inheritance(lineages: &[Lineage]) -> Vec<Block> {
    let item = |it: &Lineage| {
        let direct = codes(it.bases.iter().map(|&base| &lineages[base].contract));
        let is = if direct.is_empty() { String::new() } else { format!(" is {direct}") };
        let order = if it.linearization.len() > 1 { codes(&it.linearization) } else { String::new() };
        let remarks = [
            labelled("Order", order),
            labelled("Source missing", codes(&it.missing_bases)),
            labelled("Function defined in", codes(&it.definitions)),
        ];
        Block::Item(format!("{} {}{is}", it.kind, code(&it.contract)), remarks.into_iter().flatten().collect())
    };
    lineages.iter().map(item).chain(diagram(&Graph::of_inheritance(lineages))).collect()
}

fn layout(layout: &ContractLayout) -> Vec<Block> {
    let mut blocks = Vec::new();
    for area in &layout.areas {
        let rows = area.variables.iter().map(|it| {
            let owner = it.declared_in.as_deref().map(code).unwrap_or_default();
            vec![it.slot.clone(), it.offset.to_string(), it.bytes.clone(), code(&it.name), code(&it.ty), owner]
        });
        blocks.push(Block::Heading(format!("{}: {}", code(&layout.contract), code(&area.name))));
        blocks.push(Block::Table(&["Slot", "Offset", "Bytes", "Name", "Type", "Declared in"], rows.collect()));
    }
    blocks
}
