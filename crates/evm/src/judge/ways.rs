//! The arguments with which a function may pay its caller.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::Param;
use alloy_primitives::{Address, U256};

use super::symptom::Watch;
use crate::search::signing;
use crate::step::{Call, Step};
use crate::values::{self, Purpose, Uniform, mentions};
use crate::worlds::World;
use crate::worlds::cast::Actor;
use crate::worlds::fixture::customs::Payout;

/// For one function.
const MAX_WAYS: usize = 12;
/// The ids from zero up that are tried, where the sequence shows none that is higher.
pub(super) const FIRST_IDS: u8 = 4;
/// Stands for whoever is leaving.
const CALLER: Address = Address::repeat_byte(0xca);

/// A call that may pay its caller.
pub(super) struct Way {
    pub call: Call,
    /// The argument that says how much, or the struct with such a field.
    pub amount: Option<usize>,
}

impl Way {
    /// Be it in a list, with one for each token.
    pub(super) fn names_an_amount(&self, world: &World) -> bool {
        let mut params = world.functions[self.call.function].params.iter();
        self.amount.is_some() || params.any(|(param, _)| param.ty == "uint256[]" && mentions(&param.name, &["amount"]))
    }

    /// With whatever amount.
    pub(super) fn is_taken_by(&self, step: &Step, world: &World) -> bool {
        let own = self.step(step.actor, world).call;
        let mut args = own.args.iter().zip(&step.call.args).enumerate();
        self.amount.is_some()
            && own.function == step.call.function
            && args.all(|(place, (a, b))| a == b || Some(place) == self.amount)
    }

    pub(super) fn step_for(&self, amount: U256, actor: Actor, world: &World) -> Step {
        let mut step = self.step(actor, world);
        self.amount.into_iter().for_each(|place| step.call.set_amount(world, place, amount));
        step
    }

    pub(super) fn step(&self, actor: Actor, world: &World) -> Step {
        let mut step = Step::new(actor, self.call.clone());
        values::replace_address(&mut step.call.args, CALLER, world.cast.sender(actor));
        step
    }
}

/// `calls` show which markets, tokens and ids are in use.
pub(super) fn ways_to_call(watch: &Watch, index: usize, calls: &[Call]) -> Vec<Way> {
    let world = watch.world;
    let (function, mut lists) = (&world.functions[index], vec![Vec::new()]);
    if function.params.iter().any(|(_, ty)| is_merkle_proof(ty)) {
        return proven_claims(world, index, calls);
    }
    for (place, (param, ty)) in function.params.iter().enumerate() {
        let mut seen = passed_as(world, param, ty, calls.iter());
        if seen.is_empty() {
            seen = passed_as(world, param, ty, payouts(world, index).map(|payout| &payout.call));
        }
        let choices = match function.amount_field(place) {
            Some(_) if !seen.is_empty() => requests(world, param, seen),
            _ => choices(watch, param, ty, function.purpose(place), seen),
        };
        let longer =
            lists.iter().flat_map(|list| choices.iter().map(|it| [&list[..], std::slice::from_ref(it)].concat()));
        lists = longer.take(MAX_WAYS).collect();
    }
    // Of `withdraw(assets, shares)`, one is given and the other is zero.
    let amount = function.sizing_places().next();
    let is_alike = |call: &&Call| world.functions[call.function].program == function.program;
    let mut contracts: Vec<_> = calls.iter().filter(is_alike).map(|call| call.made).filter(Option::is_some).collect();
    contracts.sort_unstable();
    contracts.dedup();
    let way = |args: &Vec<_>, made| Way { call: Call { made, ..Call::new(index, args.clone(), U256::ZERO) }, amount };
    let contracts = if function.is_template() { contracts } else { vec![None] };
    contracts.into_iter().flat_map(|made| lists.iter().map(move |args| way(args, made))).collect()
}

/// Structs that hold all of a call's terms, each made out to the caller and with no limit.
fn requests(world: &World, param: &Param, seen: Vec<DynSolValue>) -> Vec<DynSolValue> {
    let mut requests = Vec::new();
    for mut request in seen {
        let DynSolValue::Tuple(fields) = &mut request else { continue };
        for (value, field) in fields.iter_mut().zip(&param.components) {
            *value = match Purpose::of_field(field) {
                Some(Purpose::Amount | Purpose::Floor) => values::with_word(value.clone(), U256::ZERO),
                Some(Purpose::Ceiling | Purpose::Deadline) => values::with_word(value.clone(), U256::MAX),
                _ if value.as_address().is_some_and(|it| world.is_person(it)) => CALLER.into(),
                _ => continue,
            };
        }
        requests.extend((!requests.contains(&request)).then_some(request));
    }
    requests
}

fn payouts<'w>(world: &'w World, function: usize) -> impl Iterator<Item = &'w Payout> {
    world.customs.payouts.get(&function).into_iter().flatten()
}

/// A Merkle proof cannot be guessed, so it is one of `calls`, or one from a test that has the same root set.
fn proven_claims(world: &World, function: usize, calls: &[Call]) -> Vec<Way> {
    let tested = payouts(world, function).filter(|it| it.grant.as_ref().is_none_or(|grant| calls.contains(grant)));
    let claims = calls.iter().filter(|call| call.function == function).chain(tested.map(|it| &it.call));
    let own = |claim: &Call| {
        let mut call = claim.clone();
        for person in signing::addresses(&claim.args).into_iter().filter(|&it| world.is_person(it)) {
            values::replace_address(&mut call.args, person, CALLER);
        }
        Way { call, amount: None }
    };
    claims.take(MAX_WAYS).map(own).collect()
}

pub(super) fn is_merkle_proof(ty: &DynSolType) -> bool {
    matches!(ty, DynSolType::Array(item) if **item == DynSolType::FixedBytes(32))
}

/// What the calls give to parameters of the same name and type.
fn passed_as<'c>(
    world: &World,
    param: &Param,
    ty: &DynSolType,
    calls: impl Iterator<Item = &'c Call>,
) -> Vec<DynSolValue> {
    let mut seen = Vec::new();
    for call in calls {
        for ((other, other_ty), value) in world.functions[call.function].params.iter().zip(&call.args) {
            let is_alike = other_ty == ty && other.name.trim_matches('_') == param.name.trim_matches('_');
            if is_alike && !seen.contains(value) {
                seen.push(value.clone());
            }
        }
    }
    seen
}

fn choices(
    watch: &Watch,
    param: &Param,
    ty: &DynSolType,
    purpose: Purpose,
    seen: Vec<DynSolValue>,
) -> Vec<DynSolValue> {
    let world = watch.world;
    let uniform = |number| values::make(ty, &param.name, &param.components, &mut Uniform { number, address: CALLER });
    let is_contract = |value: &DynSolValue| {
        value.as_address().is_some_and(|it| !world.is_person(it) && !world.cast.outsiders().contains(&it))
    };
    match (ty, purpose) {
        (DynSolType::Uint(_), Purpose::Deadline | Purpose::Ceiling) => {
            vec![values::with_word(uniform(U256::ZERO), U256::MAX)]
        }
        (DynSolType::Uint(_) | DynSolType::Array(_), Purpose::Id) => {
            // The id that was made last may not have been used yet.
            let used = values::words(&seen).into_iter().flat_map(|id| [id, id.saturating_add(U256::ONE)]);
            let mut ids: Vec<_> = (0..FIRST_IDS).map(U256::from).chain(used.take(MAX_WAYS / 2)).collect();
            ids.extend(&watch.ways_out.ids);
            ids.sort_unstable();
            ids.dedup();
            ids.sort_by_key(|id| !values::words(&seen).contains(id));
            ids.into_iter().map(uniform).collect()
        }
        // One least amount for each token.
        (DynSolType::Array(_), Purpose::Floor) if !seen.is_empty() => {
            let mut floors = vec![seen[0].clone()];
            values::words_mut(&mut floors).into_iter().for_each(|it| *it = values::with_word(it.clone(), U256::ZERO));
            floors
        }
        (DynSolType::Uint(_) | DynSolType::Bytes, _) => vec![uniform(U256::ZERO)],
        (DynSolType::Address, _) if mentions(&param.name, &["token", "asset", "currency", "collateral"]) => {
            if seen.is_empty() { world.tokens().map(DynSolValue::Address).collect() } else { seen }
        }
        // A market or a reward, by whatever name.
        (DynSolType::Address, _) if !seen.is_empty() && seen.iter().all(is_contract) => seen,
        (DynSolType::Address, _) => vec![uniform(U256::ZERO)],
        // Most often it gives something up, as `forfeitRewards` does.
        (DynSolType::Bool, _) => [false, true].map(DynSolValue::Bool).into(),
        _ if seen.is_empty() => vec![uniform(U256::ONE)],
        _ => seen.into_iter().take(2).collect(),
    }
}
