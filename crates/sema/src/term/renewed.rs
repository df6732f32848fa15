//! Values that are read anew, because something may have changed them since the transaction began.
//!
//! In `a = total; hook.run(); b = total;` both values are `Load(total)`, but with different ids, so nothing takes
//! them for equal.

use super::{Node, Op, Origin, Term, TermId, Terms};

impl Terms {
    /// What a term would be if no call back, earlier round of a loop or write under another key had changed anything.
    pub fn earlier(&self, id: TermId) -> TermId {
        self.nodes[id.index()].earlier
    }

    /// Whether this very term, and not just a part of it, was read anew.
    pub fn is_renewed(&self, id: TermId) -> bool {
        self.nodes[id.index()].renewed_at != 0
    }

    /// `first` as it is at some later time. It was `before` until then.
    pub(crate) fn renew(&mut self, first: TermId, time: u32, before: TermId) -> TermId {
        if let Some(&known) = self.renewed.get(&(first, time, before)) {
            return known;
        }
        let id = TermId::new(self.nodes.len());
        let Node { ref term, origin, sort, size, .. } = self.nodes[first.index()];
        let origin = origin | (self.origin(before) - Origin::FOLDED);
        let node = Node { term: term.clone(), origin, sort, size, earlier: self.earlier(before), renewed_at: time };
        self.nodes.push(node);
        self.renewed.insert((first, time, before), id);
        id
    }

    /// A part of a struct or an array that was read from a place.
    pub(super) fn part_of_load(&mut self, whole: TermId, place: TermId, key: TermId) -> TermId {
        let place = self.part(place, key);
        let first = self.load(place);
        let Node { renewed_at, earlier, .. } = self.nodes[whole.index()];
        if renewed_at == 0 {
            return first;
        }
        let before = self.part(earlier, key);
        self.renew(first, renewed_at, before)
    }

    /// `None` if no operand was read anew.
    pub(super) fn intern_earlier(&mut self, term: &Term) -> Option<TermId> {
        let is_own_value = matches!(term, Term::Varying(..) | Term::Unknown(..));
        if self.renewed.is_empty() || is_own_value || term.operands().all(|it| self.earlier(it) == it) {
            return None;
        }
        let mut earlier = term.clone();
        match &mut earlier {
            Term::Load(inner) | Term::Opaque(inner) => *inner = self.earlier(*inner),
            other => other.operands_mut().into_iter().for_each(|operand| *operand = self.earlier(*operand)),
        }
        if let Term::Binary(Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Eq, left, right) =
            &mut earlier
        {
            (*left, *right) = self.in_order(*left, *right);
        }
        Some(self.intern(earlier))
    }
}
