//! Terms as a reader would write them, for messages.

use super::{Op, Term, TermId};
use crate::ir::{Builtin, Env};
use crate::model::Model;
use crate::trace::Trace;

const DEPTH: usize = 5;
const MAX_LENGTH: usize = 48;

impl Trace {
    pub fn show(&self, model: &Model, id: TermId) -> String {
        let mut texts = (2..=DEPTH).rev().map(|depth| self.show_within(model, id, depth));
        texts.find(|text| text.len() <= MAX_LENGTH).unwrap_or_else(|| self.show_within(model, id, 1))
    }

    pub(crate) fn show_in_full(&self, model: &Model, id: TermId) -> String {
        self.show_within(model, id, 2 * DEPTH)
    }

    fn show_within(&self, model: &Model, id: TermId, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return "…".into() };
        let show = |id| self.show_within(model, id, depth);
        let operand = |id| match self.terms[id] {
            Term::Binary(..) => format!("({})", show(id)),
            _ => show(id),
        };
        match &self.terms[id] {
            Term::Const(value) if value.bit_len() > 128 => format!("{value:#x}")[..10].to_owned() + "…",
            Term::Const(value) => value.to_string(),
            Term::Function(function) => model[*function].name().into(),
            Term::Selector(name) | Term::Field(name) => name.to_string(),
            Term::Param(function, index) => match &model[*function].ast.params[*index].name {
                Some(name) => name.name.to_string(),
                None => format!("argument {}", index + 1),
            },
            Term::Env(env) => env.name().into(),
            Term::State(variable) => model[*variable].name().to_string(),
            Term::Slot { slot, .. } if self.terms.constant(*slot).is_some() => format!("slot {}", show(*slot)),
            Term::Slot { .. } | Term::Dangling(_) => "storage".into(),
            Term::Length => "length".into(),
            Term::Part(base, key) => {
                let base_text = self.show_within(model, *base, depth + 1);
                match (&self.terms[*base], &self.terms[*key]) {
                    (Term::Slot { .. }, Term::Field(name)) => name.to_string(),
                    (_, Term::Field(_) | Term::Length) => format!("{base_text}.{}", show(*key)),
                    (Term::Returned(_) | Term::Apply(Builtin::Decode, _), _) => base_text,
                    _ => format!("{base_text}[{}]", show(*key)),
                }
            }
            Term::Load(inner) | Term::Narrow(_, inner) | Term::With(inner, ..) => {
                self.show_within(model, *inner, depth + 1)
            }
            Term::Not(inner) => format!("!{}", operand(*inner)),
            Term::Binary(op, left, right) => format!("{} {} {}", operand(*left), op.symbol(), operand(*right)),
            Term::Apply(Builtin::Balance, account) if account.len() == 1 => format!("{}.balance", show(account[0])),
            Term::Apply(Builtin::Decode, _) => "abi.decode(…)".into(),
            Term::Apply(Builtin::Hash, _) => "keccak256(…)".into(),
            Term::Apply(Builtin::Recover, _) => "ecrecover(…)".into(),
            Term::Apply(Builtin::BlockHash, _) => "blockhash(…)".into(),
            Term::Choice(_, TermId::ZERO, value) | Term::Choice(_, value, _) => {
                self.show_within(model, *value, depth + 1)
            }
            Term::Returned(call) | Term::Success(call) => match self[*call].call() {
                Some(call) => format!("{}.{}(…)", show(call.target), call.name.as_deref().unwrap_or("call")),
                None => "…".into(),
            },
            _ => "…".into(),
        }
    }
}

impl Env {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sender => "msg.sender",
            Self::Value => "msg.value",
            Self::Data => "msg.data",
            Self::DataSize => "msg.data.length",
            Self::Signature => "msg.sig",
            Self::Origin => "tx.origin",
            Self::GasPrice => "tx.gasprice",
            Self::GasLeft => "gasleft()",
            Self::This => "this",
            Self::Timestamp => "block.timestamp",
            Self::Number => "block.number",
            Self::Coinbase => "block.coinbase",
            Self::Randao => "block.prevrandao",
            Self::GasLimit => "block.gaslimit",
            Self::BaseFee => "block.basefee",
            Self::ChainId => "block.chainid",
            Self::FreeMemory => "mload(0x40)",
        }
    }
}

impl Op {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Mod => "%",
            Self::Pow => "**",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::And => "&&",
            Self::Or => "||",
            Self::Eq => "==",
            Self::Lt => "<",
        }
    }
}
