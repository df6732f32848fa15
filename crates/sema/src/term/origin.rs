//! Where a value comes from.

use super::{Term, TermId};
use crate::ir::{Builtin, Env};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Origin: u32 {
        /// An argument or the call data of the transaction.
        const ARGUMENT = 1 << 0;
        const SENDER = 1 << 1;
        const TX_ORIGIN = 1 << 2;
        /// The ether sent along.
        const VALUE = 1 << 3;
        /// The account that a signature recovers to.
        const SIGNER = 1 << 4;
        const THIS = 1 << 5;
        const CHAIN = 1 << 6;
        const TIMESTAMP = 1 << 7;
        const BLOCK_NUMBER = 1 << 8;
        /// Block hashes, and what else a block's producer picks.
        const ENTROPY = 1 << 9;
        const STATE = 1 << 10;
        /// The answer of another contract.
        const RETURNED = 1 << 11;
        const BALANCE = 1 << 12;
        const HASHED = 1 << 13;
        /// An argument of a constructor, or of an internal function that is traced with no caller.
        const GIVEN = 1 << 14;
        const UNKNOWN = 1 << 15;

        /// The caller picks which entry is looked up, but not what it holds.
        const BY_ARGUMENT = 1 << 16;
        const BY_SENDER = 1 << 17;
        const BY_SIGNER = 1 << 18;

        /// Put in storage by an outsider, in an earlier transaction.
        const PLANTED = 1 << 19;
        /// Put in storage from the block of an earlier transaction.
        const STORED_TIME = 1 << 20;
        const STORED_ENTROPY = 1 << 21;

        /// Computed from a term too large to look into.
        const FOLDED = 1 << 23;

        /// Not a value at all, but a place in storage.
        const PLACE = 1 << 22;

        const CALLER = Self::ARGUMENT.bits() | Self::SENDER.bits() | Self::TX_ORIGIN.bits() | Self::VALUE.bits()
            | Self::SIGNER.bits();
        const BLOCK = Self::TIMESTAMP.bits() | Self::BLOCK_NUMBER.bits() | Self::ENTROPY.bits();
        const LOOKED_UP = Self::BY_ARGUMENT.bits() | Self::BY_SENDER.bits() | Self::BY_SIGNER.bits();
    }
}

impl Origin {
    /// A term's origin, from those of its operands.
    pub(crate) fn of(term: &Term, origin: impl Fn(TermId) -> Self) -> Self {
        let operands = || term.operands().map(&origin).fold(Self::empty(), Self::union) - Self::PLACE;
        match *term {
            Term::Env(env) => Self::of_environment(env),
            Term::State(_) | Term::Dangling(_) => Self::STATE | Self::PLACE,
            Term::Slot { slot, .. } => Self::STATE | Self::PLACE | origin(slot).as_key(),
            // The origin of a whole struct says little of any one field.
            Term::Part(base, _) if origin(base).contains(Self::FOLDED) => Self::FOLDED | Self::UNKNOWN,
            Term::Opaque(_) => Self::FOLDED | operands(),
            Term::Part(base, key) => origin(base) | origin(key).as_key(),
            Term::Choice(_, then, otherwise) => origin(then) | origin(otherwise),
            Term::With(base, _, value) => (origin(base) | origin(value)) - Self::PLACE,
            Term::Varying(_, initial) => origin(initial),
            Term::Apply(Builtin::Hash, _) => Self::HASHED | operands(),
            Term::Apply(Builtin::Recover, _) => Self::SIGNER,
            Term::Apply(Builtin::BlockHash, _) => Self::ENTROPY | operands().as_key(),
            Term::Apply(Builtin::Balance, _) => Self::BALANCE | operands().as_key(),
            Term::Apply(Builtin::CodeSize, _) => Self::UNKNOWN,
            Term::Unknown(..) => Self::UNKNOWN | operands(),
            _ => operands(),
        }
    }

    fn of_environment(env: Env) -> Self {
        match env {
            Env::Sender => Self::SENDER,
            Env::Origin => Self::TX_ORIGIN,
            Env::Value => Self::VALUE,
            Env::Data => Self::ARGUMENT,
            Env::Signature => Self::empty(),
            Env::This => Self::THIS,
            Env::ChainId => Self::CHAIN,
            Env::Timestamp => Self::TIMESTAMP,
            Env::Number => Self::BLOCK_NUMBER,
            Env::Coinbase | Env::Randao | Env::GasLimit => Self::ENTROPY,
            Env::DataSize | Env::GasPrice | Env::GasLeft | Env::BaseFee | Env::FreeMemory => Self::UNKNOWN,
        }
    }

    /// What a value of this origin passes on to whatever is looked up by it.
    pub(crate) fn as_key(self) -> Self {
        let mut key = self & Self::LOOKED_UP;
        key.set(Self::BY_ARGUMENT, self.intersects(Self::ARGUMENT | Self::BY_ARGUMENT));
        key.set(Self::BY_SENDER, self.intersects(Self::SENDER | Self::TX_ORIGIN | Self::BY_SENDER));
        key.set(Self::BY_SIGNER, self.intersects(Self::SIGNER | Self::BY_SIGNER));
        key
    }
}
