//! Which of the caller's inputs a value follows from, however it is scaled, joined, summed or unpacked.
//!
//! An *input* is a parameter, or a field, an element or a decoded part of one.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Access, Facts};
use crate::ir::Builtin;
use crate::term::{Op, Origin, Term, TermId};

pub type Inputs = SmallVec<[TermId; 4]>;

impl Facts<'_, '_> {
    /// The inputs with which the caller can make an amount as large as they like, or an address any that they like.
    ///
    /// They choose `order.amount * 2` and `sum + parts[i]`, but not `total / parts` or `balances[account]`.
    pub fn chosen_inputs(&self, value: TermId) -> Inputs {
        self.find_inputs(value, |term, pending| match self.terms[term] {
            Term::Narrow(_, inner) | Term::Opaque(inner) => pending.push(inner),
            Term::Varying(_, initial) => pending.extend(self.terms.next_round(term).into_iter().chain([initial])),
            Term::Load(_) if self.terms.is_renewed(term) => pending.push(self.terms.earlier(term)),
            Term::Binary(Op::Add | Op::Mul | Op::BitOr, left, right) => pending.extend([left, right]),
            Term::Binary(Op::Sub | Op::Div | Op::Shl | Op::Shr, left, _) => pending.push(left),
            // `_msgSender()` reads the call data only for a trusted forwarder.
            Term::Choice(..) if self.is_caller(term) => {}
            Term::Choice(condition, then, otherwise) => {
                // In `isOperator[msg.sender] ? account : msg.sender` only operators choose.
                let sides = [(then, true), (otherwise, false)].into_iter();
                let open = sides.filter(|&(_, holds)| self.guard_of(condition, holds).access < Access::Holder);
                pending.extend(open.map(|(side, _)| side));
            }
            _ => {}
        })
    }

    pub fn is_chosen(&self, value: TermId) -> bool {
        !self.chosen_inputs(value).is_empty()
    }

    /// Every input that a value is computed from, also through folded terms. Keys and conditions only pick a value, and do not count.
    pub fn inputs_of(&self, value: TermId) -> Inputs {
        self.find_inputs(value, |term, pending| match &self.terms[term] {
            Term::Load(_) if self.terms.is_renewed(term) => pending.push(self.terms.earlier(term)),
            Term::Load(_) => {}
            &Term::Varying(_, initial) => pending.extend(self.terms.next_round(term).into_iter().chain([initial])),
            &Term::Part(base, _) => pending.push(base),
            &Term::Choice(_, then, otherwise) => pending.extend([then, otherwise]),
            term => pending.extend(term.operands()),
        })
    }

    /// Whether a value is computed from any of these inputs.
    pub fn involves(&self, value: TermId, inputs: &[TermId]) -> bool {
        self.inputs_of(value).iter().any(|&ours| inputs.iter().any(|&theirs| self.inputs_overlap(ours, theirs)))
    }

    /// Whether two inputs may be the same, or one lies in the other, as `amounts[i]` does in `amounts`.
    pub fn inputs_overlap(&self, left: TermId, right: TermId) -> bool {
        let path = |input| self.terms.enclosing(input).collect::<SmallVec<[_; 4]>>().into_iter().rev();
        let is_index = |key| !matches!(self.terms[key], Term::Field(_) | Term::Length | Term::Const(_));
        path(left).zip(path(right)).all(|(left, right)| match (&self.terms[left], &self.terms[right]) {
            (&Term::Part(_, i), &Term::Part(_, j)) => i == j || is_index(i) || is_index(j),
            _ => left == right,
        })
    }

    fn is_input(&self, term: TermId) -> bool {
        let is_unpacked = match self.terms[term] {
            Term::Param(..) | Term::Apply(Builtin::Decode, _) => true,
            Term::Part(_, key) => key != TermId::LENGTH,
            _ => false,
        };
        is_unpacked && !self.terms.origin(term).intersects(Origin::HASHED | Origin::STATE | Origin::RETURNED)
    }

    /// `expand` says which operands of a term to look into.
    fn find_inputs(&self, value: TermId, expand: impl Fn(TermId, &mut Vec<TermId>)) -> Inputs {
        let mut inputs = Inputs::new();
        if !self.terms.origin(value).contains(Origin::ARGUMENT) {
            return inputs;
        }
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(term) = pending.pop() {
            let is_length = matches!(self.terms[term], Term::Part(_, TermId::LENGTH));
            if is_length || !self.terms.origin(term).contains(Origin::ARGUMENT) || !seen.insert(term) {
                continue;
            }
            if self.is_input(term) {
                inputs.push(term);
            } else {
                expand(term, &mut pending);
            }
        }
        inputs
    }
}
