//! What the probe saw of one transaction.

use alloy_primitives::{Address, B256, U256};
use rustc_hash::FxHashSet;

use super::cheats::Unavailable;
use super::program::{Point, ProgramId, Site};

/// Something that happened and was not undone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    /// Audited code sent ether to the outsider, or called a function that moves tokens.
    Paid(Site),
    /// The accomplice, called from here, made a call of its own.
    Reentered(Site),
    Delegated(Site),
    Destroyed(Site, Address),
    Stored(Site, Address, U256),
    Overflowed(Site),
    /// The result of an overflow went into this slot.
    StoredWrapped(Site, Address, U256, U256),
}

impl Event {
    pub(crate) fn site(&self) -> Site {
        match *self {
            Self::Paid(site)
            | Self::Reentered(site)
            | Self::Delegated(site)
            | Self::Destroyed(site, _)
            | Self::Stored(site, ..)
            | Self::Overflowed(site)
            | Self::StoredWrapped(site, ..) => site,
        }
    }
}

#[derive(Default)]
pub(crate) struct Seen {
    pub instructions: u64,
    /// The points reached, but for those that were known.
    pub points: FxHashSet<Point>,
    pub events: Vec<Event>,
    /// The operands of the latest comparisons.
    pub comparisons: Vec<(U256, U256)>,
    pub last_assert: Option<Site>,
    pub ran_invalid_assert: bool,
    /// Where the refuser was called.
    pub refused: Option<Site>,
    /// It was called to be paid, and not only as a feed or another part of the system.
    pub refused_payment: bool,
    /// Audited code made a call that can change state.
    pub called_out: bool,
    /// One of the outsider's accounts was called, with gas enough to call back.
    pub called_outsider: bool,
    /// The selectors with which others have called the outsider's contract, in turn.
    pub questions: Vec<[u8; 4]>,
    /// A payment failed for lack of funds.
    pub starved: bool,
    /// The transfer of ether or tokens that failed last.
    pub failed_payment: Option<Payment>,
    /// A contract sent ether or tokens to an account that has no code, or to the outsider.
    pub paid_person: bool,
    /// Those for whom audited code has had a token minted.
    pub minted_for: Vec<Address>,
    /// The sum of those payments, whatever their assets.
    pub paid_out: U256,
    /// The ether and tokens that audited code moved, or tried to.
    pub transfers: Vec<Transfer>,
    /// Tokens were moved out of one of the outsider's accounts.
    pub outsider_paid: bool,
    /// The first call from audited code, or payment to it, that failed, if no call has begun since.
    pub rejection: Option<Rejection>,
    /// The calls that a stand-in or `mockCall` answered.
    pub made_up: Vec<(Address, [u8; 4])>,
    /// The accounts that were called, or checked for code. This and the last two are only noted on request.
    pub called: FxHashSet<Address>,
    /// The last account that was taken for a contract and has no code.
    pub missing: Option<Address>,
    /// The ether of the last payment that its sender could not afford.
    pub unaffordable: Option<U256>,
    pub ran_audited_code: bool,
    pub cheated: bool,
    /// It asked for the time, or for something else that changes with the block.
    pub read_clock: bool,
    pub ran_out_of_gas: bool,
    /// The first cheatcode that it asked for in vain.
    pub unavailable: Option<Unavailable>,
    /// The audited functions that other contracts called with success.
    pub succeeded: Vec<(ProgramId, [u8; 4])>,
    /// Where audited code began the revert that ended it.
    pub reverted: Option<Reverted>,
    pub recoveries: Vec<Recovery>,
    /// The calls that a proxy passed on.
    pub forwarded: Vec<Forward>,
    /// A mock was asked about the outsider, or code that uses cheatcodes ran.
    pub consulted_tests: bool,
}

/// A `REVERT`, and then the return addresses on the stack. The compiler's own routines have no line, but their callers do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reverted {
    pub program: ProgramId,
    /// Filled up with zeros.
    pub pcs: [u32; 8],
}

#[derive(Clone)]
pub(crate) struct Rejection {
    pub caller: Address,
    pub callee: Address,
    pub site: Option<Site>,
    /// Only noted on request.
    pub data: Vec<u8>,
    /// It is a `transferFrom` of the caller's own tokens.
    pub is_own_pull: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Payment {
    pub payer: Address,
    pub is_by_contract: bool,
    /// `None` for ether.
    pub token: Option<Address>,
    pub amount: U256,
}

#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    /// `None` for ether.
    pub token: Option<Address>,
    pub payer: Address,
    pub payee: Address,
    pub is_by_contract: bool,
    pub is_to_contract: bool,
}

/// A call to `ecrecover`.
#[derive(Clone, Copy)]
pub(crate) struct Recovery {
    pub digest: B256,
    pub r: B256,
    pub signer: Option<Address>,
}

/// A `delegatecall` with the selector that the caller was itself called with.
#[derive(Clone, Copy)]
pub(crate) struct Forward {
    pub proxy: Address,
    pub implementation: Address,
}

#[derive(Clone, Default)]
pub(crate) struct PointSet(Vec<u64>);

impl PointSet {
    /// Of all the points below `end`.
    pub(crate) fn all_but(exceptions: impl Iterator<Item = Point>, end: Point) -> Self {
        let mut words = vec![u64::MAX; (end as usize).div_ceil(64)];
        exceptions.for_each(|point| words[point as usize / 64] &= !(1 << (point % 64)));
        Self(words)
    }

    #[inline]
    pub(crate) fn contains(&self, point: Point) -> bool {
        self.0.get(point as usize / 64).is_some_and(|word| word >> (point % 64) & 1 == 1)
    }

    /// Whether it was new.
    pub(crate) fn insert(&mut self, point: Point) -> bool {
        let (index, is_new) = (point as usize / 64, !self.contains(point));
        self.0.resize(self.0.len().max(index + 1), 0);
        self.0[index] |= 1 << (point % 64);
        is_new
    }
}
