//! The size, the complexity and the notable features of each file.

use std::collections::BTreeSet;

use itertools::Itertools;
use miesc_project::File;
use miesc_sema::ir::{Body, Builtin, CallKind, Effect, Env, ExprKind, Payload, StmtKind};
use miesc_sema::model::{Contract, Function};
use miesc_sema::{Model, proxy};
use miesc_syntax::ast::{self, BinaryOp, ContractKind, FunctionKind, Storage};
use miesc_syntax::visit::{self, Visitor};
use rayon::prelude::*;
use serde::Serialize;

use super::Filter;

#[derive(Serialize)]
pub struct FileSummary {
    pub file: String,
    pub lines: u32,
    /// The lines that hold anything but comments and white space.
    pub code_lines: usize,
    pub contracts: Vec<String>,
    /// Those with a body, modifiers included.
    pub functions: usize,
    /// The public and external functions with a body that may change state.
    pub entry_points: usize,
    /// Cyclomatic, summed over its functions.
    pub complexity: usize,
    /// That of its most complex function.
    pub max_complexity: usize,
    pub features: BTreeSet<&'static str>,
}

pub(super) fn files(model: &Model, filter: &Filter) -> Vec<FileSummary> {
    let functions = model.functions.iter().filter(|it| it.ast.body.is_some()).into_group_map_by(|it| it.site.file);
    let contracts = model.contracts.iter().into_group_map_by(|it| it.file);
    let is_narrowed = filter.contract.is_some() || filter.function.is_some() || filter.variable.is_some();
    let chosen: BTreeSet<_> = filter.contracts(model).map(|id| model[id].file).collect();
    let files =
        model.project.files.par_iter().filter(|it| if is_narrowed { chosen.contains(&it.id) } else { it.in_scope });
    let summarize = |file: &File| {
        let functions = functions.get(&file.id).map_or(&[][..], Vec::as_slice);
        of_file(model, file, contracts.get(&file.id).map_or(&[][..], Vec::as_slice), functions)
    };
    files.map(summarize).collect()
}

fn of_file(model: &Model, file: &File, contracts: &[&Contract], functions: &[&Function]) -> FileSummary {
    let mut features = Features::default();
    visit::walk_unit(&mut features, &file.unit);
    functions.iter().for_each(|function| features.add_function(model, function));
    contracts.iter().for_each(|contract| features.add_contract(model, contract));
    let complexities: Vec<_> = functions.iter().map(|function| complexity(model.body(function.id))).collect();
    let ends_with_line_feed = file.source.as_str().is_empty() || file.source.as_str().ends_with('\n');
    FileSummary {
        file: file.path.clone(),
        lines: file.source.line_count() - u32::from(ends_with_line_feed),
        code_lines: code_lines(file),
        contracts: contracts.iter().map(|contract| contract.name().to_string()).collect(),
        functions: functions.len(),
        entry_points: functions
            .iter()
            .filter(|it| it.is_entry() && !it.is_read_only() && !model.in_library(it.id))
            .count(),
        complexity: complexities.iter().sum(),
        max_complexity: complexities.into_iter().max().unwrap_or_default(),
        features: features.0,
    }
}

fn code_lines(file: &File) -> usize {
    let mut text = file.source.as_str().as_bytes().to_vec();
    for comment in &file.comments {
        text[comment.range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    text.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count()
}

/// One more than the number of decisions: each `if`, `case`, loop, `catch`, `?:`, `&&` and `||`.
fn complexity(body: &Body) -> usize {
    let of_statements = body.stmts().into_iter().map(|stmt| match &stmt.kind {
        StmtKind::If { arms, .. } => arms.len(),
        StmtKind::Loop(_) => 1,
        StmtKind::Try { failures, .. } => failures.len(),
        _ => 0,
    });
    let decides =
        |kind: &ExprKind| matches!(kind, ExprKind::Choice(_) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..));
    1 + of_statements.sum::<usize>() + body.exprs().into_iter().filter(|expr| decides(&expr.kind)).count()
}

#[derive(Default)]
struct Features(BTreeSet<&'static str>);

impl<'ast> Visitor<'ast> for Features {
    fn visit_stmt(&mut self, stmt: &'ast ast::Stmt) {
        self.0.extend(match stmt.kind {
            ast::StmtKind::Assembly(_) => Some("assembly"),
            ast::StmtKind::Unchecked(_) => Some("unchecked"),
            ast::StmtKind::Try { .. } => Some("try-catch"),
            _ => None,
        });
        visit::walk_stmt(self, stmt);
    }
}

impl Features {
    fn add_function(&mut self, model: &Model, function: &Function) {
        self.0.extend(function.is_payable().then_some("payable"));
        self.0.extend(model.body(function.id).exprs().into_iter().filter_map(|expr| feature_of(&expr.kind)));
    }

    fn add_contract(&mut self, model: &Model, contract: &Contract) {
        if contract.ast.kind == ContractKind::Interface {
            return;
        }
        let functions = || contract.linearization.iter().flat_map(|&base| &model[base].functions).map(|&id| &model[id]);
        let delegates = |function: &Function| {
            model.body(function.id).exprs().into_iter().any(|expr| feature_of(&expr.kind) == Some("delegatecall"))
        };
        let is_proxy = functions().any(|it| it.kind == FunctionKind::Fallback) && functions().any(delegates);
        let is_transient = contract.variables.iter().any(|&id| model[id].ast.storage == Storage::Transient);
        self.0.extend(is_proxy.then_some("proxy"));
        self.0.extend(is_transient.then_some("transient-storage"));
        self.0.extend(proxy::is_written_for_proxy(model, contract.id).then_some("upgradeable"));
    }
}

fn feature_of(expr: &ExprKind) -> Option<&'static str> {
    Some(match expr {
        ExprKind::External(call) => match (call.kind, &call.payload) {
            (CallKind::Delegate, _) => "delegatecall",
            (CallKind::Create, _) => "creates-contracts",
            (CallKind::Send | CallKind::Transfer, _) => "sends-ether",
            (CallKind::Typed, Payload::Named { .. }) => "outside-calls",
            _ => "low-level-calls",
        },
        ExprKind::Builtin(Builtin::Recover, _) => "ecrecover",
        ExprKind::Effect(Effect::SelfDestruct, _) => "selfdestruct",
        ExprKind::Slot { transient: true, .. } => "transient-storage",
        ExprKind::Env(Env::Origin) => "tx-origin",
        _ => return None,
    })
}
