//! What there is to choose from in one world, worked out once.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};
use rustc_hash::FxHashMap;

use super::relations::Relations;
use crate::runtime::helpers::stand_in_address;
use crate::runtime::program::{Kind, ProgramId, Suspicion};
use crate::step::Step;
use crate::values;
use crate::worlds::cast::{ETHER, StandIn};
use crate::worlds::fixture::scripts;
use crate::worlds::function::{Function, Role};
use crate::worlds::{Source, World};

/// Of each function.
const MAX_EXAMPLES: usize = 64;

pub(super) struct Menu<'w> {
    /// Indices into [`World::functions`], each as often as it deserves to be called.
    pub functions: Vec<usize>,
    /// The same but for scenery, for calls that the outsider makes within a step.
    pub open_functions: Vec<usize>,
    /// The audited ones that change state, and that users have a use for.
    pub audited: Vec<usize>,
    /// A hundredth of what a new user holds of each asset, unless that is more than there could be.
    pub everyday_amounts: Vec<U256>,
    /// The audited ones that call out, and so may pay, each once.
    pub payers: Vec<usize>,
    /// The `approve`, `transfer` and `transferFrom` of each token.
    pub token_moves: Vec<usize>,
    /// The `transfer` of each token.
    pub transfers: Vec<usize>,
    /// The audited ones that take a role.
    pub guarded: Vec<usize>,
    /// The audited ones by which a caller may let another act for them.
    pub grants: Vec<usize>,
    /// Those that take `bytes`, and so may pass a call on.
    pub relays: Vec<usize>,
    /// Those of contracts that are out of scope and change state, such as a pool's swaps.
    pub surroundings: Vec<usize>,
    /// The same as `functions`, for a contract that a step has made.
    pub templates: FxHashMap<ProgramId, Vec<usize>>,
    /// By function: those that read what it writes.
    pub followers: Vec<Vec<usize>>,
    /// By function: whether it reaches a statement that was flagged for trusting `tx.origin`.
    pub trusts_origin: Vec<bool>,
    pub takes_signature: Vec<bool>,
    /// By function: the calls that the project's tests made to it.
    pub examples: Vec<Vec<&'w Step>>,
    /// The arguments in those, by the name and the type of their parameter.
    pub namesakes: FxHashMap<(&'w str, &'w str), Vec<&'w DynSolValue>>,
    /// The steps of tests that change something.
    pub scripts: Vec<Vec<Step>>,
    /// The administrators' steps among those.
    pub stage_directions: Vec<Step>,
    /// The steps of one person each.
    pub parts: Vec<Vec<Step>>,
    pub relations: Relations,
    /// By asset: what the outsider's own account holds at the start.
    pub own_funds: Vec<U256>,
    pub contracts: Vec<Address>,
    pub tokens: Vec<Address>,
    pub honest: Vec<Address>,
    /// Zero, and the addresses in the source, such as one that stands for ether.
    pub marks: Vec<Address>,
    /// From the source, and from storage after the set-up.
    pub constants: Vec<U256>,
    /// What users of a fixture hold, and parts of that. Its tokens need not have 18 decimals.
    pub amounts: Vec<U256>,
    /// By asset: what the contracts hold together at the start.
    pub reserves: Vec<U256>,
    /// What each contract holds of each asset then, if anything.
    pub balances: Vec<U256>,
    /// For `fallback`.
    pub selectors: Vec<[u8; 4]>,
    pub texts: Vec<String>,
}

impl<'w> Menu<'w> {
    pub(super) fn new(world: &'w World) -> Self {
        let functions = &world.functions;
        let mut examples = vec![Vec::new(); functions.len()];
        for step in world.examples.iter().chain(world.lessons.iter().flatten()) {
            let known: &mut Vec<_> = &mut examples[step.call.function];
            known.extend((known.len() < MAX_EXAMPLES).then_some(step));
        }
        let flagged: Vec<_> = functions.iter().filter(|it| !it.hints.suspects.is_empty()).collect();
        let (mut callable, mut templates) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (index, function) in functions.iter().enumerate().filter(|_| world.can_act()) {
            let copies = std::iter::repeat_n(index, weight(world, function, &flagged, !examples[index].is_empty()));
            match function.program.filter(|_| function.is_template()) {
                Some(program) => templates.entry(program).or_default().extend(copies),
                None => callable.extend(copies),
            }
        }
        let is_open = |&index: &usize| !matches!(functions[index].role, Role::Scenery | Role::Own);
        let followers = |writer: &Function| {
            let follows = |&index: &usize| {
                let reader = &functions[index];
                !reader.read_only && !reader.is_property && !reader.is_template() && feeds(writer, reader)
            };
            (0..functions.len()).filter(follows).filter(is_open).collect()
        };
        let trusts_origin = |function: &Function| {
            function.hints.suspects.iter().any(|&index| world.build.suspects[index].suspicion == Suspicion::TxOrigin)
        };

        let hints = || world.contracts.iter().map(|instance| &world.build.programs[instance.program].hints);
        let tokens = world.tokens();
        let stand_ins = world.stand_ins().map(|(address, _)| address);
        let contracts = match world.source {
            Source::Guessed => world.contracts.iter().map(|it| it.address).chain(stand_ins).chain(tokens).collect(),
            _ => world.addresses().into_iter().chain(tokens).collect(),
        };
        let mut stored: Vec<_> = world.start.stored().map(|(.., value)| value).collect();
        stored.sort_unstable();
        stored.dedup();
        let audited = world.build.programs.iter().filter(|program| program.kind == Kind::Audited);
        let has_fallback = functions.iter().any(Function::takes_raw_data);
        let declared = audited.filter(|_| has_fallback).flat_map(|program| program.abi.functions());
        let (addresses, mut machine) = (world.addresses(), world.machine());
        let balances: Vec<_> = addresses.iter().flat_map(|&it| world.holdings(&[it], &mut machine)).collect();
        let is_for_users = |&index: &usize| {
            let function = &functions[index];
            let is_admins = function.hints.gated
                && !function.hints.calls_out
                && examples[index].iter().any(|step| step.actor.is_admin());
            function.role == Role::Audited && !function.read_only && !function.is_property && !is_admins
        };
        let wealth = world.holdings(&world.cast.users[world.cast.users.len() - 1..], &mut machine);
        let those = |wanted: &dyn Fn(&Function) -> bool| {
            let usable = (0..functions.len()).filter(is_open).map(|index| (index, &functions[index]));
            usable.filter(|(_, it)| !it.read_only && !it.is_template() && wanted(it)).map(|(index, _)| index).collect()
        };
        let scripts = scripts::scripts(world);
        Self {
            parts: scripts::parts(world, &scripts),
            stage_directions: scripts::stage_directions(world, &scripts),
            scripts,
            relations: Relations::mine(world),
            own_funds: world.holdings(&[world.cast.outsider], &mut machine),
            token_moves: those(&|it| matches!(it.name.as_str(), "approve" | "transfer" | "transferFrom")),
            transfers: those(&|it| it.signature == "transfer(address,uint256)"),
            guarded: those(&|it| it.role == Role::Audited && it.hints.gated),
            grants: those(&|it| it.role == Role::Audited && it.is_grant()),
            relays: those(&|it| it.role == Role::Audited && it.takes_bytes),
            surroundings: those(&|it| it.role == Role::Dependency && !it.takes_signature && !it.is_approval()),
            audited: callable.iter().copied().filter(is_for_users).collect(),
            everyday_amounts: wealth
                .into_iter()
                .map(|held| if held.bit_len() > 100 { ETHER } else { held / U256::from(100) })
                .filter(|amount| !amount.is_zero())
                .collect(),
            balances: balances.into_iter().filter(|balance| !balance.is_zero()).collect(),
            payers: (0..functions.len()).filter(|&index| may_pay(&functions[index])).collect(),
            reserves: world.holdings(&addresses, &mut machine),
            open_functions: callable.iter().copied().filter(is_open).collect(),
            functions: callable,
            templates,
            followers: functions.iter().map(followers).collect(),
            trusts_origin: functions.iter().map(trusts_origin).collect(),
            takes_signature: functions.iter().map(|it| !world.cast.keys.is_empty() && it.takes_signature).collect(),
            amounts: amounts(world, &examples),
            namesakes: namesakes(world, &examples),
            examples,
            contracts,
            tokens: world.tokens().collect(),
            marks: hints()
                .flat_map(|it| &it.constants)
                .filter_map(|&it| values::as_address(it))
                .chain([Address::ZERO])
                .collect(),
            honest: [&world.cast.admins[..1], &world.cast.users].concat(),
            constants: hints().flat_map(|it| it.constants.iter().copied()).chain(stored).collect(),
            selectors: declared.map(|function| function.selector().0).collect(),
            texts: hints().flat_map(|it| it.texts.iter().cloned()).chain(["", "a"].map(String::from)).collect(),
        }
    }

    /// By the name of a contract or an interface.
    pub(super) fn contracts_like(&self, world: &World, name: &str) -> Vec<Address> {
        let stem = name.strip_prefix('I').filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name);
        if stem.contains("ERC20") {
            return self.tokens.clone();
        }
        world
            .contracts
            .iter()
            .filter(|it| world.build.programs[it.program].name.contains(stem))
            .map(|it| it.address)
            .collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }
}

fn weight(world: &World, function: &Function, flagged: &[&Function], has_examples: bool) -> usize {
    let hints = &function.hints;
    match function.role {
        _ if function.is_property => 0,
        Role::Own => 0,
        _ if world.source == Source::Suite => 1,
        // Only the tests can tell what may be done with it.
        Role::Scenery => 2 * usize::from(has_examples && function.name != "store"),
        Role::Dependency if function.read_only => usize::from(world.source == Source::Guessed),
        Role::Dependency if world.source == Source::Fixture => 1 + 2 * usize::from(has_examples),
        // Its answer may make a good argument.
        _ if function.read_only && !hints.asserts => 1,
        _ if function.takes_raw_data() => 4,
        // Signing takes as long as twenty calls do.
        _ if hints.suspects.is_empty() && function.takes_signature && !function.payable => 2,
        _ if !hints.suspects.is_empty() => 24,
        _ if function.payable || hints.calls_out || flagged.iter().any(|flagged| feeds(function, flagged)) => 16,
        Role::Audited if function.program == Some(world.target) || world.source == Source::Fixture => 8,
        _ if function.contract == stand_in_address(0) => 2,
        _ => 5,
    }
}

fn amounts(world: &World, examples: &[Vec<&Step>]) -> Vec<U256> {
    let has_few_decimals = world.stand_ins().any(|(_, stand_in)| stand_in == StandIn::SixDecimalsToken);
    if world.source != Source::Fixture && !has_few_decimals {
        return Vec::new();
    }
    let mut machine = world.machine();
    let held =
        [world.cast.outsider, world.cast.users[0]].map(|person| world.holdings(&[person], &mut machine)).concat();
    let parts = held.into_iter().flat_map(|all| [1, 2, 10, 100, 1000].map(|share| all / U256::from(share)));
    let firsts = examples.iter().flat_map(|steps| steps.iter().take(2));
    let passed = firsts.flat_map(|step| &step.call.args).filter(|arg| arg.as_uint().is_some()).map(values::word_of);
    parts.chain(passed).filter(|amount| (1..160).contains(&amount.bit_len())).collect()
}

fn namesakes<'w>(world: &'w World, examples: &[Vec<&'w Step>]) -> FxHashMap<(&'w str, &'w str), Vec<&'w DynSolValue>> {
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for call in examples.iter().flatten().map(|step| &step.call) {
        for ((param, _), arg) in
            world.functions[call.function].params.iter().zip(&call.args).filter(|(it, _)| !it.0.name.is_empty())
        {
            by_name.entry((&*param.name, &*param.ty)).or_default().push(arg);
        }
    }
    by_name
}

fn may_pay(function: &Function) -> bool {
    let is_usable = !function.read_only && !function.is_template() && !function.takes_signature;
    function.role == Role::Audited && function.hints.calls_out && is_usable && !function.name.is_empty()
}

fn feeds(writer: &Function, reader: &Function) -> bool {
    // A token that is sent to a contract may be the first half of a deposit.
    let is_payment = writer.role != Role::Audited && writer.is_transfer() && reader.hints.calls_out;
    is_payment
        || writer.contract == reader.contract
            && writer.hints.writes.iter().any(|cell| reader.hints.reads.contains(cell))
}
