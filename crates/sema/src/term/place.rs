//! Places in storage, and the cells that group them.
//!
//! A *cell* is a place with its indices left out: `accounts[alice].debt` and `accounts[bob].debt` are two places in
//! the cell `accounts[*].debt`. What holds from one transaction to the next is said of cells.

use smallvec::{SmallVec, smallvec};

use super::{Op, Origin, Term, TermId, Terms};
use crate::ir::Builtin;
use crate::model::VariableId;

/// A constant that is longer than this is taken for the seed of a mapping, and not for a key.
const SEED_BITS: usize = 24;

impl Terms {
    pub fn is_place(&self, id: TermId) -> bool {
        self.origin(id).contains(Origin::PLACE)
    }

    /// The place whose starting value a term is.
    pub fn loaded(&self, id: TermId) -> Option<TermId> {
        match self[id] {
            Term::Load(place) => Some(place),
            _ => None,
        }
    }

    /// A place, then the places that contain it.
    pub fn enclosing(&self, place: TermId) -> impl Iterator<Item = TermId> {
        std::iter::successors(Some(place), |&place| match self[place] {
            Term::Part(outer, _) => Some(outer),
            _ => None,
        })
    }

    pub fn root(&self, place: TermId) -> TermId {
        self.enclosing(place).last().unwrap_or(place)
    }

    pub fn variable(&self, place: TermId) -> Option<VariableId> {
        match self[self.root(place)] {
            Term::State(variable) => Some(variable),
            _ => None,
        }
    }

    /// The indices and mapping keys on the way to a place, the innermost first.
    pub fn keys(&self, place: TermId) -> impl Iterator<Item = TermId> {
        self.enclosing(place).flat_map(|place| match self[place] {
            Term::Part(_, key) if !matches!(self[key], Term::Field(_) | Term::Length) => smallvec![key],
            Term::Slot { slot, .. } => self.hashed_keys(slot),
            _ => SmallVec::new(),
        })
    }

    fn hashed_keys(&self, slot: TermId) -> SmallVec<[TermId; 4]> {
        let leaves = self.ingredients(slot).into_iter().filter(|&id| self[id].operands().next().is_none());
        leaves.filter(|&id| !self.origin(id).is_empty() && !self.is_place(id)).collect()
    }

    pub fn is_length(&self, place: TermId) -> bool {
        matches!(self[place], Term::Part(_, TermId::LENGTH))
    }

    /// Whether one of two places, or of two cells, contains the other.
    pub fn overlap(&self, left: TermId, right: TermId) -> bool {
        let (left, right) = (self.earlier(left), self.earlier(right));
        self.enclosing(left.max(right)).any(|outer| outer == left.min(right))
    }

    /// Whether two places are the same for some values of their keys, as `held[a]` and `held[b]` are.
    pub(crate) fn may_coincide(&self, left: TermId, right: TermId) -> bool {
        match (&self[left], &self[right]) {
            _ if left == right => true,
            (&Term::Part(a, i), &Term::Part(b, j)) => self.may_be_equal(i, j) && self.may_coincide(a, b),
            (&Term::Slot { slot: a, .. }, &Term::Slot { slot: b, .. }) => match (&self[a], &self[b]) {
                (Term::Apply(Builtin::Hash, a), Term::Apply(Builtin::Hash, b)) => {
                    a.len() == b.len() && a.iter().zip(b).all(|(&i, &j)| self.may_be_equal(i, j))
                }
                _ => false,
            },
            _ => false,
        }
    }

    fn may_be_equal(&self, left: TermId, right: TermId) -> bool {
        left == right || !(self.keys_differ(left, right) || self.is_fixed(left) && self.is_fixed(right))
    }

    /// `1`, or `keccak256("MINTER")`.
    fn is_fixed(&self, id: TermId) -> bool {
        match &self[id] {
            Term::Const(_) | Term::Text(_) | Term::State(_) => true,
            Term::Apply(Builtin::Hash | Builtin::Slot, operands) => operands.iter().all(|&it| self.is_fixed(it)),
            _ => false,
        }
    }

    pub(crate) fn intern_cell(&mut self, place: TermId) -> TermId {
        match self[place] {
            Term::Part(outer, key) => {
                let key = if matches!(self[key], Term::Field(_) | Term::Length) { key } else { TermId::ANY_KEY };
                let outer = self.intern_cell(outer);
                self.intern(Term::Part(outer, key))
            }
            // A mapping laid out by hand is known by the constants that are hashed with its keys.
            Term::Slot { slot, transient } if !self.origin(slot).difference(Origin::HASHED).is_empty() => {
                let mut seeds = Vec::new();
                self.collect_seeds(slot, &mut seeds);
                seeds.sort();
                seeds.dedup();
                seeds.push(TermId::ANY_KEY);
                let slot = self.intern(Term::Apply(Builtin::Hash, seeds.into()));
                self.intern(Term::Slot { slot, transient })
            }
            _ => place,
        }
    }

    /// The constants in the address of a slot, but for those within its keys.
    fn collect_seeds(&self, slot: TermId, seeds: &mut Vec<TermId>) {
        match &self[slot] {
            Term::Const(_) | Term::Text(_) => seeds.push(slot),
            Term::Apply(Builtin::Slot, place) => seeds.extend(place.iter().map(|&place| self.root(place))),
            Term::Apply(Builtin::Hash, words) => {
                // Beside a seed such as `0x8b78c6d8`, a small number is a key such as a role.
                let is_large = |&word: &TermId| self.constant(word).is_some_and(|value| value.bit_len() > SEED_BITS);
                let has_seed = words.iter().any(is_large);
                for word in words.iter().filter(|word| !has_seed || is_large(word) || self.constant(**word).is_none()) {
                    self.collect_seeds(*word, seeds);
                }
            }
            Term::Binary(Op::Add | Op::BitOr, ..)
            | Term::Opaque(_)
            | Term::Apply(Builtin::Encode | Builtin::EncodePacked, _) => {
                self[slot].operands().for_each(|operand| self.collect_seeds(operand, seeds));
            }
            _ => {}
        }
    }
}
