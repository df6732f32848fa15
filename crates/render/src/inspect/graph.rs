//! Graphs, in Mermaid and DOT.

use miesc_views::inspect::calls::{CallGraph, EdgeKind};
use miesc_views::inspect::inheritance::Lineage;

use crate::blocks::{grouped, mermaid_label};
use crate::one_line;

pub(super) struct Graph<'g> {
    /// `LR` or `BT`, in both languages.
    direction: &'static str,
    nodes: Vec<Node<'g>>,
    /// An edge with a label is dashed.
    edges: Vec<(usize, usize, Option<&'static str>)>,
}

struct Node<'g> {
    group: Option<&'g str>,
    label: &'g str,
    /// An entry point, or a contract that can be deployed.
    stands_out: bool,
}

pub(super) fn edge_name(kind: EdgeKind) -> Option<&'static str> {
    match kind {
        EdgeKind::Internal => None,
        EdgeKind::Modifier => Some("modifier"),
        EdgeKind::Reference => Some("as a value"),
        EdgeKind::External => Some("external"),
        EdgeKind::Delegatecall => Some("delegatecall"),
        EdgeKind::Create => Some("creates"),
        EdgeKind::Implementation => Some("may be"),
    }
}

impl<'g> Graph<'g> {
    pub(super) fn of_calls(calls: &'g CallGraph) -> Self {
        let nodes = calls.functions.iter();
        Self {
            direction: "LR",
            nodes: nodes
                .map(|it| Node { group: it.contract.as_deref(), label: &it.function, stands_out: it.entry_point })
                .collect(),
            edges: calls.edges.iter().map(|edge| (edge.from, edge.to, edge_name(edge.kind))).collect(),
        }
    }

    pub(super) fn of_inheritance(lineages: &'g [Lineage]) -> Self {
        let nodes =
            lineages.iter().map(|it| Node { group: None, label: &it.contract, stands_out: it.kind == "contract" });
        let edges =
            lineages.iter().enumerate().flat_map(|(heir, it)| it.bases.iter().map(move |&base| (heir, base, None)));
        Self { direction: "BT", nodes: nodes.collect(), edges: edges.collect() }
    }

    pub(super) fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn mermaid(&self) -> String {
        let mut text = format!("flowchart {}\n", self.direction);
        for (number, (group, nodes)) in grouped(self.nodes.iter().enumerate(), |(_, it)| it.group).iter().enumerate() {
            text.extend(group.map(|name| format!("  subgraph g{number}[\"{}\"]\n", mermaid_label(name))));
            for (id, node) in nodes {
                let (open, close) = if node.stands_out { ("([", "])") } else { ("[", "]") };
                text += &format!("    n{id}{open}\"{}\"{close}\n", mermaid_label(node.label));
            }
            text.extend(group.map(|_| "  end\n"));
        }
        for (from, to, label) in &self.edges {
            let arrow = label.map_or("-->".to_owned(), |label| format!("-.->|\"{label}\"|"));
            text += &format!("  n{from} {arrow} n{to}\n");
        }
        text
    }

    pub(super) fn dot(&self) -> String {
        let quoted = |text: &str| format!("\"{}\"", one_line(text).replace('\\', "\\\\").replace('"', "\\\""));
        let mut text = format!("digraph {{\n  rankdir={};\n  node [shape=box];\n", self.direction);
        for (number, (group, nodes)) in grouped(self.nodes.iter().enumerate(), |(_, it)| it.group).iter().enumerate() {
            text.extend(group.map(|name| format!("  subgraph cluster_{number} {{\n    label={};\n", quoted(name))));
            for (id, node) in nodes {
                let style = if node.stands_out { ", style=\"bold,rounded\"" } else { "" };
                text += &format!("    n{id} [label={}{style}];\n", quoted(node.label));
            }
            text.extend(group.map(|_| "  }\n"));
        }
        for (from, to, label) in &self.edges {
            let style = label.map(|label| format!(" [style=dashed, label=\"{label}\"]"));
            text += &format!("  n{from} -> n{to}{};\n", style.unwrap_or_default());
        }
        text + "}\n"
    }
}
