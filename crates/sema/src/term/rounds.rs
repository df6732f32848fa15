//! What one round of a loop hands to the next, and the parameters that a value comes from.

use rustc_hash::FxHashSet;

use super::{Origin, Term, TermId, Terms};

impl Terms {
    /// For a [`Term::Varying`], its value at the end of a round: `sum + parts[i]` for `sum`.
    pub fn next_round(&self, varying: TermId) -> Option<TermId> {
        self.next_rounds.get(&varying).copied()
    }

    /// The [`Term::Param`]s that a value is computed from, through branches, rounds of loops, structs, arrays,
    /// `abi.decode` and folded terms. Keys and conditions only pick a value, and do not count.
    pub fn parameters(&self, id: TermId) -> Vec<TermId> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![id]);
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            match self[id] {
                Term::Param(..) => found.push(id),
                Term::Load(_) if self.is_renewed(id) => pending.push(self.earlier(id)),
                Term::Load(_) => {}
                Term::Part(base, _) => pending.push(base),
                Term::Choice(_, first, second) | Term::With(first, _, second) => pending.extend([first, second]),
                Term::Varying(_, initial) => pending.extend(self.next_round(id).into_iter().chain([initial])),
                ref term => pending.extend(term.operands()),
            }
        }
        found.sort();
        found
    }

    /// Ends a loop, given each of its variables with its value at the end of a round. In
    /// `pay(last); last = amounts[i];` what is paid comes from `amounts`, though only from the second round on.
    pub(crate) fn carry(&mut self, carried: &[(TermId, TermId)]) {
        self.next_rounds.extend(carried.iter().copied());
        loop {
            let mut first_changed = self.nodes.len();
            for &(varying, next) in carried {
                let added = self.origin(next) - Origin::PLACE - Origin::FOLDED;
                if !self.origin(varying).contains(added) {
                    self.nodes[varying.index()].origin |= added;
                    first_changed = first_changed.min(varying.index());
                }
            }
            if first_changed == self.nodes.len() {
                return;
            }
            for index in first_changed..self.nodes.len() {
                let inherited = Origin::of(&self.nodes[index].term, |operand| self.origin(operand));
                self.nodes[index].origin |= inherited;
            }
        }
    }
}
