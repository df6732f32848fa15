//! Worlds: deployed contracts with all that they need, and people to call them.

pub(crate) mod action;
pub mod cast;
pub(crate) mod checker;
pub(crate) mod fixture;
pub(crate) mod function;
pub(crate) mod guess;
pub(crate) mod routes;
mod scenery;

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use rustc_hash::FxHashSet;

use self::action::Action;
use self::cast::{Cast, Oddity, StandIn};
use self::fixture::customs::Customs;
use self::function::{Function, Role};

use crate::runtime::machine::{Machine, Outcome};
use crate::runtime::program::{Build, Point, ProgramId};
use crate::runtime::state::State;
use crate::step::Step;

#[derive(Clone)]
pub struct World<'b> {
    pub build: &'b Build,
    pub source: Source,
    /// The contract that it was guessed for, or else its largest audited one.
    pub target: ProgramId,
    pub cast: Cast,
    /// What makes this world out of an empty chain.
    pub setup: Vec<Action>,
    /// A proxy is here once for each program that runs behind it.
    pub contracts: Vec<Instance>,
    /// All that can be called, properties too.
    pub functions: Vec<Function>,
    /// Ether first.
    pub assets: Vec<Asset>,
    /// What is odd about its stand-in tokens, in a world that is there only to try that.
    pub oddity: Option<Oddity>,
    /// Its set-up goes on with a test's deposits, and it is there only for the outsider to attack alone.
    pub is_in_use: bool,
    /// Why the target's initialiser could not be called, if it could not.
    pub uninitialised: Option<String>,
    /// What the fixture forged, and what was made up for it.
    pub assumptions: Vec<String>,
    /// The environment variables among those, with their values.
    pub variables: BTreeMap<String, String>,
    /// The calls of each of the project's tests.
    pub(crate) lessons: Vec<Vec<Step>>,
    /// The calls of the fixture itself. They have been made already, and show good arguments.
    pub(crate) examples: Vec<Step>,
    pub(crate) customs: Customs,
    /// The test contract, and the mocks that do nothing but receive.
    recipients: Vec<Address>,
    /// The flash loans that the outsider can take.
    pub(crate) loans: Vec<Step>,
    /// The code that the fixture ran, and the functions that it called with success.
    pub(crate) setup_points: FxHashSet<Point>,
    pub(crate) setup_calls: Vec<(ProgramId, [u8; 4])>,
    pub(crate) start: State,
    /// What the outsider has of each asset at the start.
    pub(crate) outsider_start: Vec<U256>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Guessed,
    /// A test's `setUp()` or a script's `run()`, in which an outsider attacks.
    Fixture,
    /// The `setUp()` of an invariant suite, in which only its targets are called and only its invariants judged.
    Suite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    pub address: Address,
    pub program: ProgramId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asset {
    Ether,
    /// Anything with a `balanceOf`.
    Token(Address),
}

impl Asset {
    pub(crate) fn held_by(self, accounts: &[Address], machine: &mut Machine) -> U256 {
        let balance = |&holder: &Address| match self {
            Self::Ether => machine.state().balance(holder),
            Self::Token(token) => machine.balance_of(token, holder),
        };
        accounts.iter().map(balance).fold(U256::ZERO, U256::saturating_add)
    }
}

impl<'b> World<'b> {
    /// With no contracts yet.
    fn new(build: &'b Build, source: Source, target: ProgramId, cast: Cast, start: State) -> Self {
        Self {
            build,
            source,
            target,
            cast,
            setup: Vec::new(),
            contracts: Vec::new(),
            functions: Vec::new(),
            assets: vec![Asset::Ether],
            oddity: None,
            is_in_use: false,
            uninitialised: None,
            assumptions: Vec::new(),
            variables: BTreeMap::new(),
            lessons: Vec::new(),
            examples: Vec::new(),
            customs: Customs::default(),
            recipients: Vec::new(),
            loans: Vec::new(),
            setup_points: FxHashSet::default(),
            setup_calls: Vec::new(),
            start,
            outsider_start: Vec::new(),
        }
    }

    /// The chain before any of the set-up.
    pub(crate) fn genesis(source: Source) -> State {
        let mut state = State::genesis();
        state.offer_cheatcodes();
        if source == Source::Guessed {
            let cast = Cast::guessed();
            for person in cast.honest().into_iter().chain(cast.outsiders()).filter(|&it| it != cast::LENDER) {
                state.account_mut(person).balance = cast::ENDOWMENT;
            }
        }
        state
    }

    /// Makes the machine's state the one that searches start from.
    pub(crate) fn start_at(&mut self, machine: &mut Machine) {
        self.start = machine.state().clone().frozen();
        self.outsider_start = self.holdings(&self.cast.outsiders(), machine);
    }

    pub fn fixture(&self) -> Option<&fixture::Fixture> {
        self.setup.iter().find_map(|action| if let Action::Fixture(fixture) = action { Some(fixture) } else { None })
    }

    pub fn stand_ins(&self) -> impl Iterator<Item = (Address, StandIn)> {
        self.setup.iter().filter_map(|action| match *action {
            Action::Place { address, stand_in } => Some((address, stand_in)),
            _ => None,
        })
    }

    /// The contracts that can be called or that hold something, each once.
    pub fn addresses(&self) -> Vec<Address> {
        let callable = self.functions.iter().filter(|it| !it.is_template() && !it.is_property && it.role != Role::Own);
        let callable = callable.map(|function| function.contract);
        let mut seen = FxHashSet::from_iter([crate::CHEATCODES]);
        self.contracts.iter().map(|it| it.address).chain(callable).filter(|&address| seen.insert(address)).collect()
    }

    pub(crate) fn tokens(&self) -> impl Iterator<Item = Address> {
        self.assets.iter().filter_map(|asset| if let Asset::Token(token) = asset { Some(*token) } else { None })
    }

    pub(crate) fn is_audited(&self, contract: Address) -> bool {
        let is_audited = |it: &Instance| self.build.programs[it.program].kind == crate::Kind::Audited;
        self.contracts.iter().any(|instance| instance.address == contract && is_audited(instance))
    }

    /// The index of one of those that the outsider's contract has, in a fixture's world.
    pub(crate) fn own_function(&self, name: &str) -> Option<usize> {
        self.functions.iter().position(|it| it.role == Role::Own && it.name == name)
    }

    pub(crate) fn is_nft(&self, asset: Asset) -> bool {
        let has =
            |signature| self.functions.iter().any(|it| Asset::Token(it.contract) == asset && it.signature == signature);
        has("ownerOf(uint256)") && !has("decimals()")
    }

    /// As Uniswap v2's, which holds all that its shares are a claim on.
    pub(crate) fn is_pair(&self, contract: Address) -> bool {
        self.functions.iter().any(|it| it.contract == contract && it.signature == "getReserves()")
    }

    /// An account that starts with no code, or a contract of the tests' that only receives, as a mock beneficiary does.
    pub(crate) fn is_person(&self, account: Address) -> bool {
        self.start.code(account).is_empty() || self.recipients.contains(&account)
    }

    /// The people whom a transaction has paid out of a contract's funds.
    pub(crate) fn payees<'o>(&'o self, outcome: &'o Outcome) -> impl Iterator<Item = Address> + 'o {
        let is_person = |account: &Address, has_code: bool| !has_code || self.recipients.contains(account);
        let transfers = outcome.seen.transfers.iter().filter(|_| outcome.ok);
        transfers
            .filter(move |it| !is_person(&it.payer, it.is_by_contract) && is_person(&it.payee, it.is_to_contract))
            .map(|it| it.payee)
    }

    /// The people whom a step has had tokens minted for, where its caller does not say how many, as with rewards.
    pub(crate) fn rewarded<'o>(&'o self, step: &Step, outcome: &'o Outcome) -> impl Iterator<Item = Address> + 'o {
        let is_claim = outcome.ok && step.call.amounts(self).all(|it| it.is_zero());
        outcome.seen.minted_for.iter().copied().filter(move |&it| is_claim && self.is_person(it))
    }

    /// The people other than its sender whose own tokens a step has moved.
    pub(crate) fn debited<'o>(&'o self, step: &Step, outcome: &'o Outcome) -> impl Iterator<Item = Address> + 'o {
        let (sender, payers) = (self.cast.sender(step.actor), outcome.seen.transfers.iter().map(|it| it.payer));
        payers.filter(move |&payer| outcome.ok && payer != sender && self.cast.includes(payer))
    }

    /// The audited programs that are deployed, or that its factories can make.
    pub fn audited_programs(&self) -> Vec<ProgramId> {
        let deployed: Vec<_> = self.contracts.iter().map(|instance| &self.build.programs[instance.program]).collect();
        let is_here = |&(id, program): &(ProgramId, &crate::Program)| {
            let is_made = || deployed.iter().any(|it| it.kind == crate::Kind::Audited && it.can_create(program));
            program.kind == crate::Kind::Audited && (self.contracts.iter().any(|it| it.program == id) || is_made())
        };
        self.build.programs.iter().enumerate().filter(is_here).map(|(id, _)| id).collect()
    }

    /// Each of the user's properties with whether it holds before anyone has done anything, or why that cannot be told.
    /// Only those that hold are checked in a search.
    pub fn properties_at_start(&self) -> Vec<(usize, Result<bool, String>)> {
        let mut machine = self.machine();
        let properties = self.functions.iter().enumerate().filter(|(_, function)| function.is_property);
        properties.map(|(index, property)| (index, property.evaluate(self.cast.admins[0], &mut machine).0)).collect()
    }

    /// Whether there is anything to search.
    pub(crate) fn can_act(&self) -> bool {
        self.functions.iter().any(|it| !it.is_property && (it.role == Role::Audited || self.source == Source::Suite))
    }

    pub(crate) fn machine(&self) -> Machine<'b> {
        let mut machine = Machine::new(self.build, self.start.clone());
        machine.probe.outsiders = self.cast.outsiders();
        machine
    }

    /// What some accounts have together, of each asset.
    pub(crate) fn holdings(&self, accounts: &[Address], machine: &mut Machine) -> Vec<U256> {
        self.assets.iter().map(|asset| asset.held_by(accounts, machine)).collect()
    }
}
