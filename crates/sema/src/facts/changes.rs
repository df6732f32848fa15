//! What a write adds to a variable and takes from it: its new value as a linear form over the old.

use smallvec::SmallVec;

use super::Facts;
use crate::term::{Op, Term, TermId};
use crate::trace::Write;

/// `balance = balance + reward - fee` has `reward` added and `fee` taken, in whatever order and helpers it is written.
#[derive(Debug, Default)]
pub struct Change {
    pub added: SmallVec<[TermId; 2]>,
    pub taken: SmallVec<[TermId; 2]>,
}

impl Facts<'_, '_> {
    /// `None` if the new value is not the old one plus or minus something. With branches, all of their changes count.
    pub fn change(&self, write: &Write) -> Option<Change> {
        let mut change = Change::default();
        let is_linear = write.value != write.old && self.collect_change(write, write.value, &mut change);
        is_linear.then_some(change)
    }

    /// Whether `value` is the old value with summands, which are then in `change`.
    fn collect_change(&self, write: &Write, value: TermId, change: &mut Change) -> bool {
        if value == write.old || self.terms.loaded(value) == Some(write.place) {
            return true;
        }
        let value = if value == write.value { self.terms.unfolded(value) } else { value };
        match self.terms[value] {
            Term::Narrow(_, inner) => self.collect_change(write, inner, change),
            Term::Choice(_, then, otherwise) => {
                self.collect_change(write, then, change) | self.collect_change(write, otherwise, change)
            }
            Term::Binary(Op::Add, left, right) => [(left, right), (right, left)].into_iter().any(|(base, summand)| {
                let is_base = self.collect_change(write, base, change);
                if is_base {
                    self.collect_summands(summand, &mut change.added);
                }
                is_base
            }),
            Term::Binary(Op::Sub, base, summand) if self.collect_change(write, base, change) => {
                self.collect_summands(summand, &mut change.taken);
                true
            }
            _ => false,
        }
    }

    fn collect_summands(&self, sum: TermId, out: &mut SmallVec<[TermId; 2]>) {
        match self.terms[sum] {
            Term::Binary(Op::Add, left, right) => {
                self.collect_summands(left, out);
                self.collect_summands(right, out);
            }
            _ => out.push(sum),
        }
    }
}
