//! Symbolic values.
//!
//! A term says how a value follows from a transaction's inputs and the state that it starts in. Terms are interned,
//! so two expressions that compute the same thing have the same id, whatever the variables and helpers in between.

mod bits;
mod logic;
mod op;
mod origin;
mod place;
mod print;
mod renewed;
mod rounds;
mod simplify;

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use miesc_syntax::Loc;
use miesc_syntax::ast::Name;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

pub use op::Op;
pub use origin::Origin;

use crate::U256;
use crate::arena::ids;
use crate::ir::{Builtin, Env};
use crate::model::{FunctionId, Int, Type, VariableId};
use crate::trace::EventId;

ids!(TermId);

/// No term unfolds to a larger tree than this, so a walk over one takes constant time.
const MAX_SIZE: u32 = 200;
const USUAL_COUNT: usize = 448;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Const(U256),
    Text(Arc<[u8]>),
    Selector(Name),
    Function(FunctionId),
    /// A parameter of the function that the trace starts from.
    Param(FunctionId, usize),
    Env(Env),

    /// The place of a state variable.
    State(VariableId),
    /// A place in storage that is addressed by number.
    Slot {
        slot: TermId,
        transient: bool,
    },
    /// The place of a storage pointer that was never set.
    Dangling(Loc),
    /// A field, an element or the length: a place within a place, or a value within a value.
    Part(TermId, TermId),
    /// Keys of a `Part`. `AnyKey` stands for every index at once.
    Field(Name),
    Length,
    AnyKey,
    /// What a place holds when the transaction starts, or later if [`Terms::is_renewed`].
    Load(TermId),

    Not(TermId),
    Binary(Op, TermId, TermId),
    Narrow(Int, TermId),
    Apply(Builtin, Box<[TermId]>),
    Choice(TermId, TermId, TermId),
    Tuple(Box<[TermId]>),
    /// A struct or array with one part replaced: base, key, value.
    With(TermId, TermId, TermId),

    /// Whether a low-level or `try` call succeeded.
    Success(EventId),
    Returned(EventId),
    /// A variable in some round of a loop, and its value before the first.
    Varying(u32, TermId),
    /// Stands in for a term too large to look into.
    Opaque(TermId),
    Unknown(u32, Box<[TermId]>),
}

/// What is left of a type once values are symbolic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Unknown,
    Bool,
    Address,
    Int(Int),
    Word,
    /// Bytes, a string or an array of no fixed length.
    Sequence,
    Aggregate,
}

impl From<&Type> for Sort {
    fn from(ty: &Type) -> Self {
        match ty {
            Type::Bool => Self::Bool,
            Type::Address | Type::Contract(_) => Self::Address,
            Type::Int(int) => Self::Int(*int),
            Type::FixedBytes(_) | Type::Enum(_) => Self::Word,
            _ if ty.has_dynamic_length() => Self::Sequence,
            _ if ty.is_reference() => Self::Aggregate,
            _ => Self::Unknown,
        }
    }
}

struct Node {
    term: Term,
    origin: Origin,
    sort: Sort,
    size: u32,
    earlier: TermId,
    /// Zero unless it was read anew.
    renewed_at: u32,
}

/// The terms of one contract. A term's operands have smaller ids than it has.
pub struct Terms {
    nodes: Vec<Node>,
    /// Each with its term's hash, so that growing the table reads no term.
    ids: HashTable<(u64, TermId)>,
    /// By the term as it was first read, the time of the change, and the value until then.
    renewed: FxHashMap<(TermId, u32, TermId), TermId>,
    next_rounds: FxHashMap<TermId, TermId>,
}

impl TermId {
    /// Also `false`, and the empty value of every type.
    pub const ZERO: Self = Self(0);
    /// Also `true`.
    pub const ONE: Self = Self(1);
    pub const SENDER: Self = Self(2);
    pub const THIS: Self = Self(3);
    pub const VALUE: Self = Self(4);
    pub const LENGTH: Self = Self(5);
    pub const ANY_KEY: Self = Self(6);
}

impl Default for Terms {
    fn default() -> Self {
        // Most contracts need no more, which spares growing the table.
        let (nodes, ids) = (Vec::with_capacity(USUAL_COUNT), HashTable::with_capacity(USUAL_COUNT));
        let mut terms = Self { nodes, ids, renewed: FxHashMap::default(), next_rounds: FxHashMap::default() };
        let numbers = [U256::ZERO, U256::ONE].map(Term::Const);
        let transaction = [Env::Sender, Env::This, Env::Value].map(Term::Env);
        for term in numbers.into_iter().chain(transaction).chain([Term::Length, Term::AnyKey]) {
            terms.intern(term);
        }
        terms
    }
}

impl std::ops::Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.nodes[id.index()].term
    }
}

impl Terms {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TermId> + ExactSizeIterator + use<> {
        (0..self.nodes.len()).map(TermId::new)
    }

    pub fn origin(&self, id: TermId) -> Origin {
        self.nodes[id.index()].origin
    }

    pub fn sort(&self, id: TermId) -> Sort {
        self.nodes[id.index()].sort
    }

    /// The id of a term that some code computes.
    pub fn find(&self, term: &Term) -> Option<TermId> {
        self.find_by_hash(FxBuildHasher.hash_one(term), term)
    }

    fn find_by_hash(&self, hash: u64, term: &Term) -> Option<TermId> {
        self.ids.find(hash, |&(other, id)| other == hash && self[id] == *term).map(|&(_, id)| id)
    }

    pub fn constant(&self, id: TermId) -> Option<U256> {
        match self[id] {
            Term::Const(value) => Some(value),
            _ => None,
        }
    }

    pub fn operands_of(&self, op: Op, id: TermId) -> Option<(TermId, TermId)> {
        match self[id] {
            Term::Binary(found, left, right) if found == op => Some((left, right)),
            _ => None,
        }
    }

    /// What a term stands for, if it was folded for its size.
    pub fn unfolded(&self, id: TermId) -> TermId {
        match self[id] {
            Term::Opaque(inner) => inner,
            _ => id,
        }
    }

    /// The first term within this one, itself included, that passes a test.
    pub fn search(&self, id: TermId, test: &mut impl FnMut(TermId) -> bool) -> Option<TermId> {
        match &self[id] {
            _ if test(id) => Some(id),
            Term::Opaque(_) => None,
            term => term.operands().find_map(|operand| self.search(operand, test)),
        }
    }

    /// A value counts as the same when it is read anew, after an outside call or in a loop.
    pub fn mentions(&self, id: TermId, part: TermId) -> bool {
        let contains = |whole, part| part <= whole && self.search(whole, &mut |inner| inner == part).is_some();
        let earlier = (self.earlier(id), self.earlier(part));
        contains(id, part)
            || earlier != (id, part) && self.constant(earlier.1).is_none() && contains(earlier.0, earlier.1)
    }

    /// Everything within a term that passes a test.
    pub fn collect(&self, id: TermId, test: impl Fn(TermId) -> bool) -> Vec<TermId> {
        let mut found = Vec::new();
        self.search(id, &mut |inner| {
            if test(inner) && !found.contains(&inner) {
                found.push(inner);
            }
            false
        });
        found
    }

    /// Like [`Self::collect`], but only what the value is computed from: not keys, and not conditions.
    pub fn ingredients(&self, id: TermId) -> SmallVec<[TermId; 32]> {
        let mut found: SmallVec<_> = smallvec![id];
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            next += 1;
            match &self[id] {
                Term::Load(_) | Term::Opaque(_) => {}
                Term::Part(base, _) => found.push(*base),
                &Term::Choice(_, then, otherwise) => found.extend_from_slice(&[then, otherwise]),
                term => term.operands().for_each(|operand| found.push(operand)),
            }
        }
        found
    }

    pub(crate) fn number(&mut self, value: U256) -> TermId {
        self.intern(Term::Const(value))
    }

    pub(crate) fn intern(&mut self, term: Term) -> TermId {
        self.intern_from(term, Origin::empty())
    }

    /// For a term whose origin its operands do not tell.
    pub(crate) fn intern_from(&mut self, mut term: Term, origin: Origin) -> TermId {
        let hash = FxBuildHasher.hash_one(&term);
        if let Some(known) = self.find_by_hash(hash, &term) {
            return known;
        }
        let size = self.size_of(&term);
        if size > MAX_SIZE && self.fold_large_operands(&mut term) {
            return self.intern_from(term, origin);
        }
        let earlier = self.intern_earlier(&term);
        let id = TermId::new(self.nodes.len());
        self.ids.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        let origin = origin | Origin::of(&term, |operand| self.origin(operand));
        self.nodes.push(Node {
            origin,
            sort: self.sort_of(&term),
            size,
            term,
            earlier: earlier.unwrap_or(id),
            renewed_at: 0,
        });
        id
    }

    /// The first type that a term is used with is its sort.
    pub(crate) fn refine(&mut self, id: TermId, sort: Sort) -> TermId {
        let node = &mut self.nodes[id.index()];
        if node.sort == Sort::Unknown && !matches!(node.term, Term::Const(_)) {
            node.sort = sort;
            let earlier = node.earlier;
            if earlier != id {
                self.refine(earlier, sort);
            }
        }
        id
    }

    fn size_of(&self, term: &Term) -> u32 {
        match term {
            Term::Opaque(_) => 1,
            _ => 1 + term.operands().map(|operand| self.nodes[operand.index()].size).sum::<u32>(),
        }
    }

    fn sort_of(&self, term: &Term) -> Sort {
        match *term {
            Term::Not(_) | Term::Success(_) | Term::Binary(Op::And | Op::Or | Op::Eq | Op::Lt, ..) => Sort::Bool,
            Term::Env(Env::Sender | Env::Origin | Env::This | Env::Coinbase) => Sort::Address,
            Term::Narrow(int, _) => Sort::Int(int),
            Term::Opaque(inner) | Term::Varying(_, inner) | Term::Load(inner) => self.sort(inner),
            Term::Choice(_, then, otherwise) if self.sort(then) == Sort::Unknown => self.sort(otherwise),
            Term::Choice(_, then, _) => self.sort(then),
            _ => Sort::Unknown,
        }
    }

    /// Whether it had any.
    fn fold_large_operands(&mut self, term: &mut Term) -> bool {
        let mut has_folded = false;
        let share = (MAX_SIZE / term.operands().count() as u32).max(2);
        for operand in term.operands_mut() {
            if self.nodes[operand.index()].size >= share && !self.is_place(*operand) {
                *operand = self.intern(Term::Opaque(*operand));
                has_folded = true;
            }
        }
        has_folded
    }
}

impl Term {
    pub fn operands(&self) -> impl Iterator<Item = TermId> {
        let none = TermId::ZERO;
        let (fixed, count, listed): (_, _, &[TermId]) = match *self {
            Self::Slot { slot: a, .. }
            | Self::Load(a)
            | Self::Not(a)
            | Self::Narrow(_, a)
            | Self::Varying(_, a)
            | Self::Opaque(a) => ([a, none, none], 1, &[]),
            Self::Part(a, b) | Self::Binary(_, a, b) => ([a, b, none], 2, &[]),
            Self::Choice(a, b, c) | Self::With(a, b, c) => ([a, b, c], 3, &[]),
            Self::Apply(_, ref all) | Self::Tuple(ref all) | Self::Unknown(_, ref all) => ([none; 3], 0, all),
            _ => ([none; 3], 0, &[]),
        };
        (0..count + listed.len()).map(move |index| if index < count { fixed[index] } else { listed[index] })
    }

    fn operands_mut(&mut self) -> Vec<&mut TermId> {
        match self {
            Self::Slot { slot: a, .. } | Self::Not(a) | Self::Narrow(_, a) | Self::Varying(_, a) => vec![a],
            Self::Part(a, b) | Self::Binary(_, a, b) => vec![a, b],
            Self::Choice(a, b, c) | Self::With(a, b, c) => vec![a, b, c],
            Self::Apply(_, all) | Self::Tuple(all) | Self::Unknown(_, all) => all.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
