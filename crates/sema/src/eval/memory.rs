//! The words that assembly stores in memory, followed far enough to see what it hashes and whom it calls how.

use super::*;
use crate::U256;
use crate::ir::{Builtin, Env};
use crate::term::Op;

const REMEMBERED: usize = 24;
const FREE_MEMORY_POINTER: u64 = 0x40;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Word {
    base: TermId,
    offset: u64,
    value: TermId,
}

impl Evaluator<'_, '_> {
    fn split_address(&self, address: TermId) -> (TermId, u64) {
        let terms = &self.trace.terms;
        let small = |id| terms.constant(id).and_then(|value| u32::try_from(value).ok()).map(u64::from);
        let sum = terms.operands_of(Op::Add, address).and_then(|(base, offset)| Some((base, small(offset)?)));
        small(address).map(|offset| (TermId::ZERO, offset)).or(sum).unwrap_or((address, 0))
    }

    fn word_at(&self, base: TermId, offset: u64) -> Option<TermId> {
        self.state.memory.iter().find(|word| (word.base, word.offset) == (base, offset)).map(|word| word.value)
    }

    pub(super) fn memory_store(&mut self, address: TermId, value: TermId) {
        let (base, offset) = self.split_address(address);
        let memory = &mut self.state.memory;
        memory.retain(|word| (word.base, word.offset) != (base, offset));
        memory.push(Word { base, offset, value });
        memory.drain(..memory.len().saturating_sub(REMEMBERED));
    }

    pub(super) fn memory_load(&mut self, address: TermId) -> TermId {
        let (base, offset) = self.split_address(address);
        match (self.word_at(base, offset), base, offset) {
            (Some(value), ..) => value,
            (_, TermId::ZERO, FREE_MEMORY_POINTER) => self.terms().intern(Term::Env(Env::FreeMemory)),
            _ if self.trace.terms.sort(address) == crate::term::Sort::Sequence => {
                self.terms().part(address, TermId::LENGTH)
            }
            // A call may have left its answer in scratch space or in free memory.
            _ if base == TermId::ZERO
                || self.trace.terms[base] == Term::Env(Env::DataSize)
                || self.trace.terms[base] == Term::Env(Env::FreeMemory) =>
            {
                self.unknown(self.run.last_call.into_iter().collect())
            }
            _ => self.terms().intern(Term::Apply(Builtin::Other, [address].into())),
        }
    }

    pub(super) fn memory_hash(&mut self, address: TermId, length: TermId) -> TermId {
        let (base, start) = self.split_address(address);
        let end =
            self.trace.terms.constant(length).map_or(u64::MAX, |length| start.saturating_add(length.saturating_to()));
        let mut words = self.state.memory.clone();
        words.retain(|word| word.base == base && word.offset + 32 > start && word.offset < end);
        words.sort_by_key(|word| word.offset);
        let operands =
            if words.is_empty() { vec![base, length] } else { words.iter().map(|word| word.value).collect() };
        self.terms().intern(Term::Apply(Builtin::Hash, operands.into()))
    }

    /// The bytes that an assembly call sends, in the form that Solidity's would have.
    pub(super) fn memory_payload(&mut self, address: TermId, length: TermId) -> Option<TermId> {
        let (base, start) = self.split_address(address);
        let size = self.trace.terms.constant(length).map(|size| size.saturating_to::<u64>());
        let payload = match (size, self.selector_at(base, start)) {
            (Some(0), _) => None,
            (Some(size @ 4..1024), Some(selector)) => {
                let args = (0..(size - 4) / 32).map(|index| self.argument_at(base, start + 4 + 32 * index));
                let operands = [selector].into_iter().chain(args).collect();
                Some(self.terms().intern(Term::Apply(Builtin::EncodeCall, operands)))
            }
            _ => Some(self.word_at(base, start).unwrap_or(if base == TermId::ZERO { length } else { base })),
        };
        self.state.memory.retain(|word| (word.base, word.offset) == (TermId::ZERO, FREE_MEMORY_POINTER));
        payload
    }

    fn selector_at(&mut self, base: TermId, start: u64) -> Option<TermId> {
        let covers = |word: &&Word| word.base == base && word.offset <= start && start + 4 <= word.offset + 32;
        let word = *self.state.memory.iter().rfind(covers)?;
        let terms = self.terms();
        match terms.constant(word.value) {
            Some(value) if value.bit_len() <= 32 && word.offset == start => Some(word.value),
            Some(value) => Some(terms.number((value >> (8 * (28 - (start - word.offset)))) & U256::from(u32::MAX))),
            None => Some(terms.operands_of(Op::Shl, word.value).map_or(word.value, |(selector, _)| selector)),
        }
    }

    fn argument_at(&mut self, base: TermId, offset: u64) -> TermId {
        // An address may be stored shifted to the top of a word that starts twelve bytes later.
        let shifted = self.word_at(base, offset + 12).and_then(|word| self.trace.terms.operands_of(Op::Shl, word));
        let known = self.word_at(base, offset).or(shifted.map(|(address, _)| address));
        known.unwrap_or_else(|| self.unknown(Vec::new()))
    }
}
