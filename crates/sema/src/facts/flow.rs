//! What a value is made from, however large its term is and however many rounds of a loop it passed through.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Facts;
use crate::term::{Term, TermId};
use crate::trace::{Call, Event};

/// How many terms one question looks at.
const MAX_VISITS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Follow {
    Values,
    /// Also the keys and the conditions that pick a value.
    Everything,
}

impl Facts<'_, '_> {
    /// Whether a value is computed from a term that passes a test. Keys and conditions only pick one, and do not count.
    pub fn is_made_from(&self, value: TermId, test: impl FnMut(TermId) -> bool) -> bool {
        self.reaches(value, Follow::Values, test)
    }

    /// Like [`Self::is_made_from`], with keys and conditions.
    pub fn depends_on(&self, value: TermId, test: impl FnMut(TermId) -> bool) -> bool {
        self.reaches(value, Follow::Everything, test)
    }

    pub fn flows_into(&self, part: TermId, value: TermId) -> bool {
        self.is_made_from(value, |id| id == part)
    }

    /// Whether a value depends on the answer of a call that passes a test.
    pub fn depends_on_answer(&self, value: TermId, test: impl Fn(&Event, &Call) -> bool) -> bool {
        self.depends_on(value, |id| match self.terms[id] {
            Term::Returned(event) => self[event].call().is_some_and(|call| test(&self[event], call)),
            _ => false,
        })
    }

    /// Whether a value differs from one round of a loop to the next.
    pub fn varies_by_round(&self, value: TermId) -> bool {
        self.depends_on(value, |id| matches!(self.terms[id], Term::Varying(..)))
    }

    /// The values that a term may be, one for each way through its branches. Conversions are left out.
    pub fn alternatives(&self, term: TermId) -> SmallVec<[TermId; 4]> {
        let mut found = SmallVec::new();
        let mut pending: SmallVec<[TermId; 8]> = smallvec![term];
        for _ in 0..MAX_VISITS {
            let Some(id) = pending.pop() else { break };
            match self.terms[id] {
                Term::Opaque(inner) | Term::Narrow(_, inner) => pending.push(inner),
                // The branches within a `mulDiv` are two ways to one result.
                Term::Choice(_, then, otherwise) if self.ratio(id).is_none() => pending.extend([otherwise, then]),
                _ if !found.contains(&id) => found.push(id),
                _ => {}
            }
        }
        found
    }

    fn reaches(&self, value: TermId, follow: Follow, mut test: impl FnMut(TermId) -> bool) -> bool {
        let mut pending: SmallVec<[TermId; 32]> = smallvec![value];
        // All other terms are small trees.
        let mut opened = FxHashSet::default();
        for _ in 0..MAX_VISITS {
            let Some(id) = pending.pop() else { break };
            if test(id) {
                return true;
            }
            match (&self.terms[id], follow) {
                (Term::Opaque(_) | Term::Varying(..), _) if !opened.insert(id) => {}
                (&Term::Varying(_, initial), _) => {
                    pending.extend(self.terms.next_round(id).into_iter().chain([initial]));
                }
                (Term::Load(_), _) if self.terms.is_renewed(id) => {
                    pending.push(self.terms.earlier(id));
                    pending.extend(self.terms.loaded(id).filter(|_| follow == Follow::Everything));
                }
                (Term::Load(_), Follow::Values) => {}
                (&Term::Part(base, _), Follow::Values) => pending.push(base),
                (&Term::Choice(_, then, otherwise), Follow::Values) => pending.extend([otherwise, then]),
                (term, _) => pending.extend(term.operands()),
            }
        }
        false
    }
}
