//! Expressions that lie outside any function, such as the length of an array.

use miesc_syntax::ast;

use crate::model::Site;
use crate::{Model, ir, lower};

impl Model<'_> {
    pub fn expression(&self, site: Site, expr: &ast::Expr) -> Option<ir::Expr> {
        match lower::initializer(self, site, expr).main.block.pop()?.kind {
            ir::StmtKind::Return(value) => value,
            _ => None,
        }
    }
}
