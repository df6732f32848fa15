//! Cheatcodes that turn values into text and back, and those that draw or bound numbers.

use alloy_dyn_abi::{DynSolType, DynSolValue as V};
use alloy_primitives::{Address, I256, U256, hex, keccak256};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};

use super::{Answer, Cheat, Failure, UNKNOWN, one};

pub(super) const SIGNATURES: &str = "
    toString(<address|bytes|bytes32|bool|uint256|int256>) parse<Bytes|Address|Uint|Int|Bytes32|Bool>(string)
    <toLowercase|toUppercase|trim>(string) replace(string,string,string) <split|indexOf|contains>(string,string)
    toBase64<|URL>(<bytes|string>) sort(uint256[]) bound(uint256,uint256,uint256)
    randomUint(<|uint256|uint256,uint256>) randomInt(<|uint256>) random<Address|Bool|Bytes4|Bytes8>() randomBytes(uint256)";

/// The word for each type in the names of cheatcodes, as in `envUint`, and the type.
pub(super) const TYPES: [(&str, &str); 7] = [
    ("Bool", "bool"),
    ("Uint", "uint256"),
    ("Int", "int256"),
    ("Address", "address"),
    ("Bytes32", "bytes32"),
    ("String", "string"),
    ("Bytes", "bytes"),
];
const LONGEST_TEXT: usize = 16 << 20;

pub(super) fn type_named(word: &str) -> Option<DynSolType> {
    TYPES.iter().find(|(name, _)| *name == word)?.1.parse().ok()
}

pub(super) fn parse(text: &str, ty: &DynSolType) -> Result<V, Failure> {
    if *ty == DynSolType::String {
        return Ok(V::String(text.to_owned()));
    }
    ty.coerce_str(text).map_err(|_| Failure::Error(format!("{text:?} is no {ty}")))
}

pub(super) fn show(value: &V) -> String {
    match value {
        V::Bool(flag) => flag.to_string(),
        V::Int(number, _) => number.to_string(),
        V::Uint(number, _) => number.to_string(),
        V::FixedBytes(word, size) => hex::encode_prefixed(&word[..*size]),
        V::Address(account) => account.to_string(),
        V::Function(function) => function.to_string(),
        V::Bytes(bytes) => hex::encode_prefixed(bytes),
        V::String(text) => text.clone(),
        V::Array(items) | V::FixedArray(items) | V::Tuple(items) => {
            format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", "))
        }
    }
}

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    match (name, args) {
        ("toString", [value]) => one(show(value)),
        ("toLowercase", [V::String(text)]) => one(text.to_lowercase()),
        ("toUppercase", [V::String(text)]) => one(text.to_uppercase()),
        ("trim", [V::String(text)]) => one(text.trim().to_owned()),
        ("replace", [V::String(text), V::String(from), V::String(to)]) => {
            if text.matches(from.as_str()).count().saturating_mul(to.len()) > LONGEST_TEXT {
                return Err("the text would be too long".into());
            }
            one(text.replace(from, to))
        }
        ("split", [V::String(text), V::String(delimiter)]) => {
            one(V::Array(text.split(delimiter.as_str()).map(|part| V::String(part.to_owned())).collect()))
        }
        ("indexOf", [V::String(text), V::String(key)]) => one(text.find(key.as_str()).map_or(U256::MAX, U256::from)),
        ("contains", [V::String(text), V::String(key)]) => one(text.contains(key.as_str())),
        ("toBase64", [data]) => one(STANDARD.encode(data.as_packed_seq().unwrap_or_default())),
        ("toBase64URL", [data]) => one(URL_SAFE.encode(data.as_packed_seq().unwrap_or_default())),
        ("sort", [V::Array(numbers)]) => {
            let mut numbers = numbers.clone();
            numbers.sort_by_key(V::as_word);
            one(V::Array(numbers))
        }
        ("bound", &[V::Uint(number, _), V::Uint(least, _), V::Uint(most, _)]) => {
            if (least..=most).contains(&number) {
                one(number)
            } else {
                within(number, least, most)
            }
        }
        (_, [V::String(text)]) => one(parse(text, &name.strip_prefix("parse").and_then(type_named).ok_or(UNKNOWN)?)?),
        _ => random(cheat, name, args),
    }
}

fn within(number: U256, least: U256, most: U256) -> Answer {
    let span = most.checked_sub(least).ok_or("the least is more than the most")?;
    one(span.checked_add(U256::ONE).map_or(number, |size| least + number % size))
}

/// The draws depend only on how many came before, so that a replay gets the same.
fn random(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    cheat.lasting_mut().draws += 1;
    let draw = keccak256(cheat.lasting().draws.to_be_bytes());
    let number = U256::from_be_bytes(draw.0);
    let unused_bits =
        256 - args.first().and_then(V::as_uint).map_or(256, |(bits, _)| bits.saturating_to::<usize>().min(256));
    match (name, args) {
        ("randomUint", &[V::Uint(least, _), V::Uint(most, _)]) => within(number, least, most),
        ("randomUint", _) => one(number >> unused_bits),
        ("randomInt", _) => one(I256::from_raw(number).asr(unused_bits)),
        ("randomAddress", []) => one(Address::from_word(draw)),
        ("randomBool", []) => one(number.bit(0)),
        ("randomBytes4", []) => one(super::word((number << 224_usize).into())),
        ("randomBytes8", []) => one(super::word((number << 192_usize).into())),
        ("randomBytes", &[V::Uint(length, _)]) if length <= LONGEST_TEXT => {
            let words = std::iter::successors(Some(draw), |word| Some(keccak256(word)));
            one(V::Bytes(words.flat_map(|word| word.0).take(length.to()).collect()))
        }
        ("randomBytes", _) => Err("that many bytes are too many".into()),
        _ => Err(UNKNOWN),
    }
}
