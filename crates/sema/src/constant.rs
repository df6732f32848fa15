//! The values of constant expressions, as array lengths and storage slots need them.

use crate::ir::{self, Builtin};
use crate::model::{Site, VariableId};
use crate::term::{Op, Term, TermId, Terms};
use crate::{Model, U256, lower};
use miesc_syntax::ast::{Args, Elementary, Expr, ExprKind, UnaryOp};
use sha3::{Digest, Keccak256};

/// Ends a cycle of constants, and constants that each use the one before twice.
const MAX_STEPS: u32 = 2000;

pub fn keccak(bytes: &[u8]) -> U256 {
    U256::from_be_slice(&Keccak256::digest(bytes))
}

/// The slot at which an ERC-7201 namespace starts.
pub fn erc7201(id: &[u8]) -> U256 {
    keccak(&keccak(id).wrapping_sub(U256::ONE).to_be_bytes::<32>()) & !U256::from(0xff)
}

/// `None` if it is not a constant whole number.
pub fn of_expr(model: &Model, site: Site, expr: &Expr) -> Option<U256> {
    Evaluator { model, steps: 0 }.value(site, expr)
}

pub fn of_variable(model: &Model, variable: VariableId) -> Option<U256> {
    Evaluator { model, steps: 0 }.variable(variable)
}

/// A term's value with hashes worked out, which a trace leaves symbolic.
pub fn of_term(terms: &Terms, term: TermId) -> Option<U256> {
    match &terms[term] {
        Term::Const(value) => Some(*value),
        Term::Text(text) => left_aligned(text),
        &Term::Binary(op, left, right) => op.apply(of_term(terms, left)?, of_term(terms, right)?),
        Term::Apply(Builtin::Hash, _) => hashed_text(terms, term).map(keccak),
        _ => None,
    }
}

/// The text in `keccak256("text")`, also if it is packed first.
pub fn hashed_text(terms: &Terms, term: TermId) -> Option<&[u8]> {
    match &terms[term] {
        Term::Text(text) => Some(text),
        Term::Apply(Builtin::Hash | Builtin::EncodePacked, parts) if parts.len() == 1 => hashed_text(terms, parts[0]),
        _ => None,
    }
}

pub(crate) fn left_aligned(text: &[u8]) -> Option<U256> {
    let mut word = [0; 32];
    word.get_mut(..text.len())?.copy_from_slice(text);
    Some(U256::from_be_bytes(word))
}

struct Evaluator<'m> {
    model: &'m Model<'m>,
    steps: u32,
}

impl Evaluator<'_> {
    fn variable(&mut self, id: VariableId) -> Option<U256> {
        let variable = &self.model[id];
        self.value(variable.site, variable.ast.value.as_ref().filter(|_| variable.is_constant())?)
    }

    fn value(&mut self, site: Site, expr: &Expr) -> Option<U256> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps < MAX_STEPS)?;
        match &expr.kind {
            ExprKind::String(text) => left_aligned(text),
            ExprKind::Tuple(parts) if parts.len() == 1 => self.value(site, parts[0].as_ref()?),
            ExprKind::Unary { op: UnaryOp::BitNot, operand } => Some(!self.value(site, operand)?),
            ExprKind::Binary { op, left, right } => {
                exact(Op::of(*op)?, self.value(site, left)?, self.value(site, right)?)
            }
            ExprKind::Call { callee, args: Args::Positional(args) } if args.len() == 1 => {
                self.call(site, callee, &args[0])
            }
            _ => match lowered(self.model, site, expr)?.kind {
                ir::ExprKind::Const(value) => Some(value),
                ir::ExprKind::State(id) => self.variable(id),
                _ => None,
            },
        }
    }

    fn call(&mut self, site: Site, callee: &Expr, argument: &Expr) -> Option<U256> {
        match (&callee.kind, &argument.kind) {
            (&ExprKind::Elementary(Elementary::Int { bits, .. }), _) => {
                Some(self.value(site, argument)? & (U256::MAX >> (256 - bits)))
            }
            (ExprKind::Elementary(Elementary::FixedBytes(32)), _) => self.value(site, argument),
            (ExprKind::Ident(name), ExprKind::String(text)) if name == "erc7201" => Some(erc7201(text)),
            (ExprKind::Ident(name), ExprKind::String(text)) if name == "keccak256" => Some(keccak(text)),
            (ExprKind::Ident(name), ExprKind::Call { callee, args: Args::Positional(args) }) if name == "keccak256" => {
                let (ExprKind::Member { member, .. }, [only]) = (&callee.kind, args.as_slice()) else { return None };
                match (member.name.as_str(), &only.kind) {
                    ("encodePacked", ExprKind::String(text)) => Some(keccak(text)),
                    (_, ExprKind::String(_)) => None,
                    ("encode", _) => Some(keccak(&self.value(site, only)?.to_be_bytes::<32>())),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// An expression that lies outside any function, with its names resolved.
fn lowered(model: &Model, site: Site, expr: &Expr) -> Option<ir::Expr> {
    match lower::initializer(model, site, expr).main.block.pop()?.kind {
        ir::StmtKind::Return(value) => value,
        _ => None,
    }
}

/// The compiler works literals out with no limit, so a result that wraps at 256 bits is not known.
fn exact(op: Op, left: U256, right: U256) -> Option<U256> {
    let wraps = match op {
        Op::Add => left.checked_add(right).is_none(),
        Op::Sub => left < right,
        Op::Mul => left.checked_mul(right).is_none(),
        Op::Pow => left.checked_pow(right).is_none(),
        Op::Shl => left.checked_shl(right.saturating_to()).is_none(),
        _ => false,
    };
    if wraps { None } else { op.apply(left, right) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_namespace_of_the_standards_example_starts_where_it_says() {
        let slot = format!("{:#x}", super::erc7201(b"example.main"));
        assert_eq!(slot, "0x183a6125c38840424c4a85fa12bab2ab606c4b6d0e7cc73c0c06ba5300eab500");
    }
}
