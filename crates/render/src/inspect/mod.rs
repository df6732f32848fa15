//! The views of `miesc inspect`.

mod graph;
mod sections;

use miesc_views::inspect::Inspection;

use self::graph::Graph;
use crate::{blocks, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Mermaid,
    Dot,
}

impl Format {
    /// Each with its name, and the other endings that its files have.
    pub const ALL: [(Self, &str, &[&str]); 5] = [
        (Self::Text, "text", &[]),
        (Self::Json, "json", &[]),
        (Self::Markdown, "markdown", &["md"]),
        (Self::Mermaid, "mermaid", &["mmd"]),
        (Self::Dot, "dot", &["gv"]),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Self::ALL.into_iter().find(|(_, own, others)| *own == name || others.contains(&name.as_str())).map(|it| it.0)
    }

    pub fn is_for_graphs(self) -> bool {
        matches!(self, Self::Mermaid | Self::Dot)
    }
}

/// Text comes with colours. Mermaid and DOT draw the call graph if there is one, and otherwise the inheritance.
pub fn render(inspection: &Inspection, format: Format) -> String {
    let graph = || match &inspection.calls {
        Some(calls) => Graph::of_calls(calls),
        None => Graph::of_inheritance(inspection.inheritance.as_deref().unwrap_or_default()),
    };
    match format {
        Format::Text => blocks::text(&sections::all(inspection)),
        Format::Json => json::pretty(inspection),
        Format::Markdown => blocks::markdown("Map of the code", &sections::all(inspection)),
        Format::Mermaid => graph().mermaid(),
        Format::Dot => graph().dot(),
    }
}
