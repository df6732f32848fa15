use std::collections::BTreeSet;

use miesc_findings::threats::{Flow, Party, ThreatModel};

use super::Document;
use super::sections::{Block, blocks};

/// An arrow names so many functions, and counts more.
const MAX_NAMED: usize = 3;

pub(super) fn render(document: &Document) -> String {
    let row = |cells: &[String]| {
        format!("| {} |\n", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
    };
    let block = |block| match block {
        Block::Section(title) => format!("\n## {title}\n"),
        Block::Heading(heading) => format!("\n### {heading}\n\n"),
        Block::Sentence(sentence) => sentence + "\n",
        Block::Item(item, remarks) => {
            format!("- {item}\n") + &remarks.iter().map(|remark| format!("  - {remark}\n")).collect::<String>()
        }
        Block::Table(head, rows) => {
            format!("\n| {} |\n|{}\n", head.join(" | "), "---|".repeat(head.len()))
                + &rows.iter().map(|it| row(it)).collect::<String>()
        }
    };
    let mut parts: Vec<_> = blocks(document).into_iter().map(block).collect();
    parts.insert(1, diagram(document.model));
    format!("# Threat model\n\n{}", parts.concat())
}

/// The box is the trust boundary around the contracts in scope.
fn diagram(model: &ThreatModel) -> String {
    let flows = model.flows();
    if flows.is_empty() {
        return String::new();
    }
    let parties: Vec<_> =
        flows.iter().flat_map(|flow| [&flow.from, &flow.to]).collect::<BTreeSet<_>>().into_iter().collect();
    let (mut inside, mut outside) = (String::new(), String::new());
    for (id, party) in parties.iter().enumerate() {
        match party {
            Party::Anyone => outside += &format!("  n{id}((\"anyone\"))\n"),
            Party::Role(name) => outside += &format!("  n{id}([\"{}\"])\n", label(name)),
            Party::Outside(name) => outside += &format!("  n{id}[[\"{}\"]]\n", label(name)),
            Party::Contract(name) => inside += &format!("    n{id}[\"{}\"]\n", label(name)),
        }
    }
    let arrow = |Flow { from, to, functions }: &Flow| {
        let [from, to] = [from, to].map(|party| parties.partition_point(|&other| other < party));
        match functions.len() {
            0 => format!("  n{from} --> n{to}\n"),
            1..=MAX_NAMED => format!("  n{from} -->|\"{}\"| n{to}\n", label(&functions.join(", "))),
            count => format!("  n{from} -->|\"{count} functions\"| n{to}\n"),
        }
    };
    let arrows: String = flows.iter().map(arrow).collect();
    format!("\n```mermaid\nflowchart LR\n  subgraph scope[\"In scope\"]\n{inside}  end\n{outside}{arrows}```\n")
}

/// Mermaid reads `#95;` as the character of that number, and so as no markup.
fn label(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || " .,()".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
        })
        .collect()
}
