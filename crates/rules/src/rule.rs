//! What a rule is.

use crate::prelude::*;

pub(crate) struct Rule {
    pub(crate) name: &'static str,
    /// A catalog id.
    pub(crate) weakness: &'static str,
    /// Markdown: what the rule reports, then what it lets pass. The first sentence stands alone in lists.
    pub(crate) explanation: &'static str,
    /// The share of its findings that are true. `docs/measurements.md` says how it is set.
    pub(crate) confidence: f32,
    pub(crate) query: Query,
}

pub(crate) enum Query {
    /// What a contract does, as it is deployed.
    Behaviour(fn(&Facts, &mut Sink)),
    /// One function's code, whoever calls it.
    Code(fn(&Code, &mut Sink)),
    /// What a contract declares.
    Declarations(fn(&Model, &Contract, &mut Sink)),
    Source(fn(&Model, &File, &mut Sink)),
    /// The project as a whole, once every contract has been traced.
    Project(fn(&Model, &Overview, &mut Sink)),
    /// The summaries of all contracts, and the calls between them.
    Protocol(fn(&Protocol, &mut Sink)),
}

pub(crate) struct Code<'m> {
    pub(crate) model: &'m Model<'m>,
    pub(crate) function: &'m Function<'m>,
    pub(crate) body: &'m ir::Body,
    pub(crate) stmts: Vec<&'m ir::Stmt>,
    pub(crate) exprs: Vec<&'m ir::Expr>,
}

impl<'m> Code<'m> {
    pub(crate) fn new(model: &'m Model<'m>, function: &'m Function<'m>) -> Self {
        let body = model.body(function.id);
        Self { model, function, body, stmts: body.stmts(), exprs: body.exprs() }
    }

    pub(crate) fn loc(&self, span: miesc_syntax::Span) -> Loc {
        Loc::new(self.function.site.file, span)
    }
}
