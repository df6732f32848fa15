//! `broadcastRawTransaction`, by which tests put well-known factories at their addresses.

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_rlp::{Encodable, Header, PayloadView};
use revm::interpreter::CreateScheme;

use super::{Answer, Cheat, DONE, UNKNOWN, accounts};
use crate::runtime::frames;
use crate::runtime::keys::Signed;

pub(super) const SIGNATURES: &str = "broadcastRawTransaction(bytes)";

struct Raw {
    from: Address,
    /// `None` creates a contract.
    to: Option<Address>,
    value: U256,
    data: Bytes,
}

pub(super) fn run(cheat: &mut Cheat, _: &str, args: &[V]) -> Answer {
    let [V::Bytes(encoded)] = args else { return Err(UNKNOWN) };
    let Raw { from, to, value, data } = decode(encoded).ok_or("it is no signed transaction of type 0, 1 or 2")?;
    cheat.instead = Some(match to {
        None => frames::create(from, CreateScheme::Create, value, data, cheat.gas),
        Some(to) => {
            let next = accounts::nonce(cheat.context, from).saturating_add(1);
            accounts::set_nonce(cheat.context, from, next);
            frames::call(cheat.context, from, to, value, data, cheat.gas)
        }
    });
    cheat.context.tx.caller = from;
    DONE
}

fn decode(encoded: &[u8]) -> Option<Raw> {
    // Each type has one more field before `to` than the last.
    let (kind, mut list) = encoded.split_at(usize::from(matches!(encoded.first()?, 1 | 2)));
    let first = 3 + usize::from(kind.first().copied().unwrap_or_default());
    let PayloadView::List(fields) = Header::decode_raw(&mut list).ok()? else { return None };
    let (signed, &[v, r, s]) = fields.split_last_chunk::<3>()?;
    let number = |field| U256::try_from_be_slice(content(field)?);

    let mut payload = signed.concat();
    let v = u64::try_from(number(v)?).ok()?;
    // EIP-155 puts the chain into `v`, and into what is signed.
    if kind.is_empty() && v >= 35 {
        [(v - 35) / 2, 0, 0].iter().for_each(|number| number.encode(&mut payload));
    }
    let mut message = kind.to_vec();
    Header { list: true, payload_length: payload.len() }.encode(&mut message);
    message.extend(payload);
    let is_odd = if kind.is_empty() { v % 2 == 0 } else { v == 1 };
    let signature = Signed { v: 27 + u8::from(is_odd), r: B256::from(number(r)?), s: B256::from(number(s)?) };

    let &[to, value, data] = signed.get(first..)?.first_chunk::<3>()?;
    Some(Raw {
        from: signature.signer(keccak256(message))?,
        to: Address::try_from(content(to)?).ok(),
        value: number(value)?,
        data: Bytes::copy_from_slice(content(data)?),
    })
}

fn content(mut field: &[u8]) -> Option<&[u8]> {
    Header::decode_bytes(&mut field, false).ok()
}
