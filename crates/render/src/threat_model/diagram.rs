//! Who calls what, in Mermaid.

use std::collections::BTreeSet;

use miesc_findings::threats::{Flow, Party, ThreatModel};

use crate::blocks::mermaid_label as label;

/// An arrow names so many functions, and counts more.
const MAX_NAMED: usize = 3;

/// The box is the trust boundary around the contracts in scope.
pub(super) fn of(model: &ThreatModel) -> Option<String> {
    let flows = model.flows();
    if flows.is_empty() {
        return None;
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
    Some(format!("flowchart LR\n  subgraph scope[\"In scope\"]\n{inside}  end\n{outside}{arrows}"))
}
