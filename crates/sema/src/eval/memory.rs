//! The words that assembly stores in memory, followed far enough to see what it hashes and whom it calls how.

use std::ops::Range;

use miesc_syntax::Span;

use super::*;
use crate::U256;
use crate::ir::{Builtin, Env, Expr};
use crate::term::Op;

const REMEMBERED: usize = 24;
const FREE_MEMORY_POINTER: u64 = 0x40;
/// The precompile that returns its input.
const IDENTITY: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Word {
    base: TermId,
    offset: u64,
    value: TermId,
    /// An earlier round of a loop may have replaced it.
    may_differ: bool,
}

impl Word {
    fn holds(&self, base: TermId, byte: u64) -> bool {
        self.base == base && (self.offset..self.offset + 32).contains(&byte)
    }

    fn is_free_memory_pointer(&self) -> bool {
        (self.base, self.offset) == (TermId::ZERO, FREE_MEMORY_POINTER)
    }
}

impl<'m> Evaluator<'m, '_> {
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
        memory.push(Word { base, offset, value, may_differ: false });
        memory.drain(..memory.len().saturating_sub(REMEMBERED));
    }

    /// After a copy of unknown length. Whoever copies to scratch space takes care of the free memory pointer.
    pub(super) fn forget_memory_from(&mut self, address: TermId) {
        let (base, start) = self.split_address(address);
        self.state
            .memory
            .retain(|word| word.base != base || word.offset + 32 <= start || word.is_free_memory_pointer());
    }

    /// At the start of a round of a loop that stores to memory. The words are kept, so that a hash still shows its seed.
    pub(super) fn vary_memory(&mut self) {
        self.state.memory.iter_mut().for_each(|word| word.may_differ = !word.is_free_memory_pointer());
    }

    pub(super) fn join_memory(&mut self, condition: TermId, theirs: &[Word]) {
        let terms = &mut self.trace.terms;
        self.state.memory.retain_mut(|word| {
            let other = theirs.iter().find(|other| (other.base, other.offset) == (word.base, word.offset));
            let Some(other) = other.filter(|other| other.value == word.value || !word.is_free_memory_pointer()) else {
                return false;
            };
            word.value = terms.choice(condition, other.value, word.value);
            word.may_differ |= other.may_differ;
            true
        });
    }

    /// `staticcall(gas(), 1, input, 0x80, output, 0x20)` is `ecrecover`.
    pub(super) fn recover(&mut self, input: &'m Expr, output: &'m Expr, span: Span) {
        let (input, output) = (self.value(input), self.value(output));
        let (base, start) = self.split_address(input);
        let words = (0..4).map(|index| self.argument_at(base, start + 32 * index)).collect();
        let signer = self.terms().intern(Term::Apply(Builtin::Recover, words));
        self.terms().refine(signer, crate::term::Sort::Address);
        self.emit(EventKind::Compute(signer), span);
        self.run.last_recovery = Some((output, signer));
    }

    /// `returndatasize()`
    pub(super) fn answer_size(&mut self) -> TermId {
        let Some((_, signer)) = self.run.last_recovery else {
            let returned = self.run.last_call.unwrap_or(TermId::ZERO);
            return self.terms().part(returned, TermId::LENGTH);
        };
        let terms = self.terms();
        let (is_valid, word) = (terms.differ(signer, TermId::ZERO), terms.number(U256::from(32)));
        terms.choice(is_valid, word, TermId::ZERO)
    }

    /// Also for `mload(staticcall(…, 1, 0x20))` and `mload(xor(0x60, returndatasize()))`, which read it with no jump.
    fn signer_at(&self, address: TermId) -> Option<TermId> {
        let (terms, (output, signer)) = (&self.trace.terms, self.run.last_recovery?);
        let is_flag = matches!(terms[address], Term::Success(_)) && output == TermId::ONE;
        (address == output || is_flag || terms.mentions(address, signer)).then_some(signer)
    }

    /// A word that was stored, with what later stores have put over it.
    fn loaded_word(&mut self, base: TermId, offset: u64) -> Option<TermId> {
        let memory = &self.state.memory;
        let position = memory.iter().position(|word| (word.base, word.offset) == (base, offset))?;
        let overlaps = |later: &&Word| later.base == base && later.offset.abs_diff(offset) < 32;
        let (word, later): (_, Vec<_>) =
            (memory[position], memory[position + 1..].iter().filter(overlaps).copied().collect());
        match later.as_slice() {
            _ if word.may_differ => Some(self.unknown(vec![word.value])),
            [] => Some(word.value),
            _ if word.is_free_memory_pointer() => Some(word.value),
            // `mstore(0x0c, SEED) mstore(0x00, user) mload(0x0c)`
            [only] if only.offset < offset => {
                let (terms, kept) = (self.terms(), 8 * (offset - only.offset));
                let (low, distance) = (terms.bits(word.value, 0, kept as usize), terms.number(U256::from(kept)));
                let high = terms.arithmetic(Op::Shl, only.value, distance);
                Some(terms.arithmetic(Op::BitOr, high, low))
            }
            _ => Some(self.unknown(later.iter().chain([&word]).map(|word| word.value).collect())),
        }
    }

    /// `list := mload(0x40) mstore(list, 1) mstore(add(list, 32), id)` makes `[id]`.
    pub(super) fn assembled_list(&mut self, address: TermId, ty: &Type) -> Option<TermId> {
        let (base, start) = self.split_address(address);
        if base == TermId::ZERO || !matches!(ty, Type::Array { element, dynamic: true } if !element.is_reference()) {
            return None;
        }
        let length = self.loaded_word(base, start)?;
        let length = self.trace.terms.constant(length).filter(|length| !length.is_zero())?.saturating_to::<u64>();
        let elements = (1..=length).map(|index| self.loaded_word(base, start + 32 * index)).collect::<Option<_>>()?;
        Some(self.terms().intern(Term::Tuple(elements)))
    }

    /// `mload(add(add(list, 32), mul(i, 32)))` is `list[i]`.
    fn element_in_memory(&mut self, address: TermId, written: &Expr) -> Option<TermId> {
        let body = self.activation.body;
        let &[local] = body.variables_behind(written).as_slice() else { return None };
        let Type::Array { element, dynamic } = &body[local].ty else { return None };
        let (terms, list) = (&mut self.trace.terms, self.state.locals[local.index()]);
        let (mut pending, mut bytes, mut others) = (vec![address], U256::ZERO, Vec::new());
        while let Some(addend) = pending.pop() {
            match (terms.operands_of(Op::Add, addend).filter(|_| addend != list), terms.constant(addend)) {
                (Some((left, right)), _) => pending.extend([left, right]),
                (_, Some(number)) => bytes = bytes.checked_add(number)?,
                _ => others.push(addend),
            }
        }
        let counted = match *others.as_slice() {
            [only] if only == list => TermId::ZERO,
            [first, offset] | [offset, first] if first == list => in_words(terms, offset)?,
            _ => return None,
        };
        let (words, rest) = bytes.checked_sub(U256::from(if *dynamic { 32 } else { 0 }))?.div_rem(U256::from(32));
        if !rest.is_zero() {
            return None;
        }
        let words = terms.number(words);
        let index = terms.arithmetic(Op::Add, counted, words);
        let value = terms.part(list, index);
        Some(terms.refine(value, (&**element).into()))
    }

    pub(super) fn memory_load(&mut self, address: TermId, written: &Expr, span: Span) -> TermId {
        // `mload(returndatasize())` picks the signer only if there is one, and otherwise reads the digest.
        if let (Term::Choice(is_valid, _, TermId::ZERO), Some(_)) =
            (&self.trace.terms[address], self.signer_at(address))
        {
            self.emit(EventKind::Condition(*is_valid, Test::Branch), span);
        }
        let (base, offset) = self.split_address(address);
        let known = self.loaded_word(base, offset).or(self.signer_at(address));
        match (known.or_else(|| self.element_in_memory(address, written)), base, offset) {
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
            _ => {
                let label = self.terms().intern(Term::Text(b"mload".as_slice().into()));
                self.terms().intern(Term::Apply(Builtin::Other, [address, label].into()))
            }
        }
    }

    pub(super) fn memory_hash(&mut self, address: TermId, length: TermId) -> TermId {
        let (base, start) = self.split_address(address);
        let end =
            self.trace.terms.constant(length).map_or(u64::MAX, |length| start.saturating_add(length.saturating_to()));
        let mut words = self.visible_words(base, start..end);
        words.sort_by_key(|&(offset, _)| offset);
        let mut operands: Vec<_> = words.iter().map(|&(_, value)| value).collect();
        if words.is_empty() {
            operands = vec![base, length];
        } else if end != u64::MAX && !(end - start).is_multiple_of(32) {
            // Mappings that are laid out by hand may share a seed, and differ only in how many bytes they hash.
            operands.push(self.terms().intern(Term::Text(format!("{} bytes", end - start).into_bytes().into())));
        }
        self.terms().intern(Term::Apply(Builtin::Hash, operands.into()))
    }

    /// What is left of each word in a range, with its offset. After `mstore(0x18, holder) mstore(0x04, SEED)` the
    /// first 0x24 bytes hold nothing of `holder`.
    fn visible_words(&mut self, base: TermId, range: Range<u64>) -> Vec<(u64, TermId)> {
        let (memory, terms) = (&self.state.memory, &mut self.trace.terms);
        let mut words = Vec::new();
        for (position, word) in memory.iter().enumerate().filter(|(_, word)| word.base == base) {
            let is_visible = |&byte: &u64| !memory[position + 1..].iter().any(|later| later.holds(base, byte));
            let mut bytes = (word.offset.max(range.start)..range.end.min(word.offset + 32)).filter(is_visible);
            let Some(first) = bytes.next() else { continue };
            let last = bytes.next_back().unwrap_or(first);
            let (start, width) = (8 * (word.offset + 31 - last), 8 * (last + 1 - first));
            words.push((first, terms.bits(word.value, start as usize, width as usize)));
        }
        words
    }

    /// A call may overwrite any memory with its answer. The identity precompile is only a way to copy.
    pub(super) fn store_answer(&mut self, target: TermId, output: Option<TermId>, answer: TermId) {
        let address = self.trace.terms.constant(target);
        if address == Some(U256::from(IDENTITY)) {
            return output.into_iter().for_each(|output| self.forget_memory_from(output));
        }
        self.state.memory.retain(Word::is_free_memory_pointer);
        if let Some(output) = output.filter(|_| self.run.last_recovery.is_none()) {
            self.memory_store(output, answer);
        }
    }

    /// The bytes that an assembly call sends, in the form that Solidity's would have.
    pub(super) fn memory_payload(&mut self, address: TermId, length: TermId) -> Option<TermId> {
        let (base, start) = self.split_address(address);
        let size = self.trace.terms.constant(length).map(|size| size.saturating_to::<u64>());
        let head = match (size, self.selector_at(base, start)) {
            (Some(0), _) => return None,
            (Some(size @ 4..1024), Some(selector)) => Some((selector, (size - 4) / 32)),
            // With `bytes` among the arguments, the size is not known, but the words of the head are.
            (None, Some(selector)) if self.function_name(selector).is_some() => {
                let is_known = |index: &u64| self.word_at(base, start + 4 + 32 * index).is_some();
                Some((selector, (0..).take_while(is_known).count() as u64))
            }
            _ => None,
        };
        let Some((selector, count)) = head else {
            return Some(self.word_at(base, start).unwrap_or(if base == TermId::ZERO { length } else { base }));
        };
        let args = (0..count).map(|index| self.argument_at(base, start + 4 + 32 * index));
        let operands = [selector].into_iter().chain(args).collect();
        Some(self.terms().intern(Term::Apply(Builtin::EncodeCall, operands)))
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

/// The `i` of `mul(i, 32)` and `shl(5, i)`.
fn in_words(terms: &Terms, bytes: TermId) -> Option<TermId> {
    let scaled =
        |op, by: u64| terms.operands_of(op, bytes).filter(|&(_, it)| terms.constant(it) == Some(U256::from(by)));
    scaled(Op::Mul, 32).or(scaled(Op::Shl, 5)).map(|(index, _)| index)
}
