//! Signs what a call asks to have signed. The call is tried once to learn the digest from its `ecrecover`, so that any
//! scheme works, with no knowledge of its types or its domain.

use std::sync::LazyLock;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::Param;
use alloy_primitives::{Address, B256, U256, uint};

use crate::runtime::keys::{Key, Signed};
use crate::runtime::machine::Machine;
use crate::step::Step;
use crate::values::{self, mentions};
use crate::worlds::World;

/// That of secp256k1.
const CURVE_ORDER: U256 = uint!(0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141_U256);

/// Well formed, so that a library lets it through to `ecrecover`.
static PLACEHOLDER: LazyLock<Signed> = LazyLock::new(|| Key::named("miesc placeholder").sign(B256::ZERO));

pub(crate) fn is_among(params: &[(Param, DynSolType)]) -> bool {
    let mut args: Vec<_> = params.iter().map(|(_, ty)| values::plain(ty)).collect();
    put(&mut args, params.iter().map(|(param, _)| param), *PLACEHOLDER)
}

/// A user signs as the first user that the call names, or else as themselves. The outsider has no key but their own.
pub(crate) fn sign(world: &World, machine: &mut Machine, step: &mut Step) {
    let (cast, params) = (&world.cast, &world.functions[step.call.function].params);
    let may_sign = |account: &Address| match step.actor.is_honest() {
        true => *account != cast.outsider && !cast.admins.contains(account),
        false => *account == cast.outsider,
    };
    let signers = addresses(&step.call.args).into_iter().chain([cast.origin(step.actor)]);
    let Some(key) = signers.filter(may_sign).find_map(|account| cast.keys.get(&account)) else { return };

    put(&mut step.call.args, params.iter().map(|(param, _)| param), *PLACEHOLDER);
    machine.state_mut().elapsed += step.wait;
    let recoveries = machine.ask(step.transaction(world)).seen.recoveries;
    machine.state_mut().elapsed -= step.wait;
    if let Some(recovery) = recoveries.iter().find(|recovery| recovery.r == PLACEHOLDER.r) {
        put(&mut step.call.args, params.iter().map(|(param, _)| param), key.sign(recovery.digest));
    }
}

/// The step with the other form of its signature, which `ecrecover` accepts for the same signer.
pub(crate) fn mirrored(world: &World, step: &Step) -> Option<Step> {
    let mut mirrored = step.clone();
    let mut leaves = values::leaves_mut(&mut mirrored.call.args);
    let is_v = |leaf: &&mut DynSolValue| matches!(leaf, DynSolValue::Uint(v, 8) if *v == 27 || *v == 28);
    let mut signed = match leaves.iter().position(is_v).and_then(|place| leaves.get_mut(place..place + 3)) {
        Some([v, r, s]) => Signed { v: values::word_of(v).to(), r: r.as_word()?, s: s.as_word()? },
        _ => {
            let packed = leaves.iter().filter_map(|leaf| leaf.as_bytes()).find(|bytes| bytes.len() == 65)?;
            Signed { v: packed[64], r: B256::from_slice(&packed[..32]), s: B256::from_slice(&packed[32..64]) }
        }
    };
    (signed.v, signed.s) = (55_u8.checked_sub(signed.v)?, CURVE_ORDER.checked_sub(signed.s.into())?.into());
    let params = world.functions[step.call.function].params.iter().map(|(param, _)| param);
    put(&mut mirrored.call.args, params, signed).then_some(mirrored)
}

pub(crate) fn addresses(values: &[DynSolValue]) -> Vec<Address> {
    let within = |value: &DynSolValue| value.as_tuple().map_or_else(|| Vec::from_iter(value.as_address()), addresses);
    values.iter().flat_map(within).collect()
}

/// Fills in `bytes signature`, or `uint8 v, bytes32 r, bytes32 s`. Says whether there was such a place.
fn put<'p>(values: &mut [DynSolValue], params: impl Iterator<Item = &'p Param>, signed: Signed) -> bool {
    let mut is_put = false;
    for (value, param) in values.iter_mut().zip(params) {
        let name = param.name.trim_matches('_');
        let is_part = |part: &str| name.eq_ignore_ascii_case(part) || name.ends_with(&part.to_uppercase());
        match value {
            DynSolValue::Tuple(fields) => is_put |= put(fields, param.components.iter(), signed),
            DynSolValue::Bytes(bytes) if mentions(name, &["sig"]) => (*bytes, is_put) = (signed.packed(), true),
            DynSolValue::Uint(v, 8) if is_part("v") => *v = U256::from(signed.v),
            DynSolValue::FixedBytes(r, 32) if is_part("r") => (*r, is_put) = (signed.r, true),
            DynSolValue::FixedBytes(s, 32) if is_part("s") => *s = signed.s,
            _ => {}
        }
    }
    is_put
}
