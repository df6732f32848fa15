//! Terms in full, for `miesc ir --trace`.

use super::{Op, Term, TermId};
use crate::ir::{Builtin, Env};
use crate::model::Model;
use crate::trace::{EventId, Trace};

impl Trace {
    /// A value that was read anew has a prime, as in `total'`, and one that varies with a loop is `round(initial)`.
    pub fn show_in_full(&self, model: &Model, id: TermId) -> String {
        let show = |id| self.show_in_full(model, id);
        let operand = |id| self.show_operand(model, id);
        let list = |ids: &[TermId]| ids.iter().map(|&id| show(id)).collect::<Vec<_>>().join(", ");
        let text = match &self.terms[id] {
            Term::Const(value) if value.bit_len() > 128 => format!("{value:#x}"),
            Term::Const(value) => value.to_string(),
            Term::Text(text) => format!("\"{}\"", text.escape_ascii()),
            Term::Selector(name) => format!("{name}.selector"),
            Term::Env(env) => env.name().into(),
            Term::Function(_) | Term::Param(..) | Term::State(_) | Term::Dangling(_) => self.show(model, id),
            Term::Field(name) => name.to_string(),
            Term::Length => "length".into(),
            Term::AnyKey => "*".into(),
            Term::Slot { slot, transient: true } => format!("transient[{}]", show(*slot)),
            Term::Slot { slot, .. } => format!("storage[{}]", show(*slot)),
            Term::Part(base, key) => format!("{}{}", operand(*base), self.show_key(model, *key)),
            Term::Load(place) => show(*place),
            Term::Not(inner) => match self.terms[*inner] {
                Term::Binary(Op::Eq, left, right) => format!("{} != {}", operand(left), operand(right)),
                Term::Binary(Op::Lt, left, right) => format!("{} >= {}", operand(left), operand(right)),
                _ => format!("!{}", operand(*inner)),
            },
            Term::Binary(op, left, right) => self.show_operation(model, *op, *left, *right),
            Term::Narrow(int, inner) => format!("{int}({})", show(*inner)),
            Term::Apply(Builtin::Other, operands) => {
                match operands.split_last().map(|(&it, rest)| (&self.terms[it], rest)) {
                    Some((Term::Text(label), [])) => label.escape_ascii().to_string(),
                    Some((Term::Text(label), rest)) => format!("{}({})", label.escape_ascii(), list(rest)),
                    _ => format!("builtin({})", list(operands)),
                }
            }
            Term::Apply(builtin, operands) => format!("{}({})", builtin.name(), list(operands)),
            Term::Choice(condition, then, otherwise) => {
                format!("{} ? {} : {}", operand(*condition), operand(*then), operand(*otherwise))
            }
            Term::Tuple(parts) => format!("({})", list(parts)),
            Term::With(base, key, value) => {
                format!("{}{{{} = {}}}", operand(*base), self.show_key(model, *key), show(*value))
            }
            Term::Success(call) => format!("success(line {})", self.line_of(model, *call)),
            Term::Returned(call) => format!("answer(line {})", self.line_of(model, *call)),
            Term::Varying(_, initial) => format!("round({})", show(*initial)),
            Term::Opaque(_) => "…".into(),
            Term::Unknown(_, operands) => format!("unknown({})", list(operands)),
        };
        if self.terms.is_renewed(id) { text + "'" } else { text }
    }

    pub(crate) fn show_operation(&self, model: &Model, op: Op, left: TermId, right: TermId) -> String {
        format!("{} {} {}", self.show_operand(model, left), op.symbol(), self.show_operand(model, right))
    }

    fn show_operand(&self, model: &Model, id: TermId) -> String {
        let text = self.show_in_full(model, id);
        match self.terms[id] {
            Term::Not(inner) if !matches!(self.terms[inner], Term::Binary(Op::Eq | Op::Lt, ..)) => text,
            Term::Not(_) | Term::Binary(..) | Term::Choice(..) => format!("({text})"),
            _ => text,
        }
    }

    fn show_key(&self, model: &Model, key: TermId) -> String {
        let text = self.show_in_full(model, key);
        if matches!(self.terms[key], Term::Field(_) | Term::Length) { format!(".{text}") } else { format!("[{text}]") }
    }

    fn line_of(&self, model: &Model, event: EventId) -> u32 {
        let loc = self[event].loc;
        model.file(loc.file).source.line(loc.span.start)
    }
}

impl Builtin {
    fn name(self) -> &'static str {
        match self {
            Self::Hash => "hash",
            Self::Recover => "ecrecover",
            Self::BlockHash => "blockhash",
            Self::Balance => "balance",
            Self::CodeSize => "code",
            Self::Encode => "abi.encode",
            Self::EncodePacked => "abi.encodePacked",
            Self::EncodeCall => "abi.encodeCall",
            Self::Decode => "abi.decode",
            Self::Allocate => "new",
            Self::Slot => "slot",
            Self::Offset => "offset",
            Self::Other => "builtin",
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
