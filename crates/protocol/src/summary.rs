//! What a contract does, in terms that outlive its trace.

use miesc_sema::facts::Access;
use miesc_sema::model::{ContractId, FunctionId, VariableId};
use miesc_syntax::Loc;
use miesc_syntax::ast::Name;

/// Where an address or an amount comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Caller,
    This,
    /// The parameter at this position, or a part of it.
    Parameter(usize),
    /// A state variable, or any element of it.
    Stored(VariableId),
    /// `new Vault()`
    Created(ContractId),
    Other,
}

pub struct ContractSummary {
    pub contract: ContractId,
    /// All of its code is known, so what the summary lacks does not happen.
    pub is_complete: bool,
    /// Its deployment, and each entry point that can succeed.
    pub entries: Vec<EntrySummary>,
    /// It delegates or passes on call data, so it may make calls that are not listed.
    pub forwards_calls: bool,
}

pub struct EntrySummary {
    /// `None` for a deployment with no constructor of the contract's own.
    pub function: Option<FunctionId>,
    pub is_deployment: bool,
    /// Who may call it.
    pub access: Access,
    pub sole_caller: Option<SoleCaller>,
    /// It reverts unless some ether comes with the call.
    pub needs_ether: bool,
    pub reads: Vec<VariableId>,
    pub changes: Vec<Change>,
    pub transfers: Vec<Transfer>,
    pub calls: Vec<OutsideCall>,
    pub reentry: Option<Reentry>,
    /// Pairs of positions in `calls`. One answer is divided by the other, and the quotient is acted on.
    pub quotients: Vec<(usize, usize)>,
    /// The variable whose value it returns.
    pub returns: Option<VariableId>,
}

/// The one account that may call an entry point.
pub struct SoleCaller {
    /// As the source names it: `owner`, or `registry.holder(1)`.
    pub name: String,
    pub variable: Option<VariableId>,
    /// Whether the entry point changes who that is, or names a successor.
    pub is_handed_over: bool,
}

pub struct Change {
    pub variable: VariableId,
    pub kind: ChangeKind,
    /// The account whose record changes, if the variable is kept for each.
    pub account: Option<Source>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Raise,
    /// By an amount from this source.
    Lower(Source),
    Set(Source),
}

/// A movement of ether or tokens.
pub struct Transfer {
    /// Its position in the entry point's `calls`.
    pub call: usize,
    pub is_ether: bool,
    pub from: Source,
    pub to: Source,
    /// The function reads the token's balance afterwards, to see how much has arrived.
    pub is_measured: bool,
    /// The amount that is asked for is added to a record as it is, and the token is one of many on a list.
    pub credits_listed_token: bool,
}

pub struct OutsideCall {
    pub target: Source,
    /// The type that the call is made through.
    pub interface: Option<ContractId>,
    /// `None` for a getter, and for a low-level call.
    pub declaration: Option<FunctionId>,
    /// `None` for a plain payment, and for call data that is not known.
    pub name: Option<Name>,
    pub args: Vec<Argument>,
    pub is_read_only: bool,
    /// It moves no value and takes nothing from anyone, as a view or a log does.
    pub is_inert: bool,
    pub sends_ether: bool,
    /// Its failure is not caught.
    pub must_succeed: bool,
    /// Every successful transaction makes it.
    pub is_certain: bool,
    /// A condition depends on its answer.
    pub is_tested: bool,
    /// Anyone can have it made, and no lock keeps them from entering the function again meanwhile.
    pub is_reenterable: bool,
    pub loc: Loc,
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub source: Source,
    /// Anyone can choose it, for no payment. If it is an account, no check ties it to the caller or to any state.
    pub is_free: bool,
}

/// A call to an account that the caller names, and what is still to be written while it runs.
pub struct Reentry {
    pub account: Source,
    pub late_changes: Vec<(VariableId, Loc)>,
}

impl EntrySummary {
    pub fn changes_variable(&self, variable: VariableId) -> bool {
        self.changes.iter().any(|change| change.variable == variable)
    }
}

impl ContractSummary {
    pub fn calls(&self) -> impl Iterator<Item = &OutsideCall> {
        self.entries.iter().flat_map(|entry| &entry.calls)
    }
}
