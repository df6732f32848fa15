//! Who a check lets pass, and how sure that is.

use miesc_syntax::Loc;

use crate::term::TermId;
use crate::trace::EventId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    #[default]
    Anyone,
    /// Holders of a role that anyone can take.
    Claimed,
    /// Whoever owns the record in question, or has a balance or an allowance.
    Holder,
    /// Whoever has a signature, a proof or a secret.
    Signed,
    /// An administrator, the deployer, a contract of their choosing, or nobody at all.
    Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Guard {
    /// Who is believed to pass.
    pub access: Access,
    /// Who may pass if every assumption is wrong.
    pub proved: Access,
    /// The cell that says who may pass.
    pub cell: Option<TermId>,
    pub(super) test: Option<Test>,
    pub(super) basis: Option<Basis>,
}

/// The simple condition that a guard comes down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Test {
    pub(super) atom: TermId,
    pub(super) holds: bool,
    /// The value that is read and tested, with the keys and bits that pick one role from several.
    pub(super) subject: TermId,
}

/// What a guard that is not proved rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// `registry.check(msg.sender)`, whose code is not known.
    OutsideCheck(EventId),
    /// A condition that is too large to take apart.
    LargeCondition(TermId),
    /// A loop over signatures, which may have no rounds.
    SignatureLoop(Loc),
}

/// Something that is taken to be true of a place in the source, and that the code does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assumption {
    pub loc: Loc,
    /// What the code there is taken to do, as "keeps outsiders out".
    pub claim: &'static str,
}

impl Guard {
    pub(super) fn proved(access: Access) -> Self {
        Self { access, proved: access, ..Self::default() }
    }

    pub(super) fn assumed(access: Access, basis: Basis) -> Self {
        Self { access, basis: Some(basis), ..Self::default() }
    }

    /// Whether it lets pass exactly those whom a cell names, in this capacity.
    pub fn is(self, access: Access, cell: TermId) -> bool {
        self.access == access && self.cell == Some(cell)
    }

    /// The caller must pass both.
    pub(super) fn and(self, other: Self) -> Self {
        let stricter = if self.rank() > other.rank() { self } else { other };
        Self { proved: self.proved.max(other.proved), basis: stricter.basis.or(self.basis).or(other.basis), ..stricter }
    }

    /// The caller may pass either.
    pub(super) fn or(self, other: Self) -> Self {
        let laxer = if self.rank() <= other.rank() { self } else { other };
        Self { proved: self.proved.min(other.proved), basis: laxer.basis.or(self.basis).or(other.basis), ..laxer }
    }

    fn rank(self) -> (Access, Option<TermId>) {
        (self.access, self.cell)
    }
}
