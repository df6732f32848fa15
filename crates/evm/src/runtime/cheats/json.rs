//! Cheatcodes that read and build JSON.

use std::collections::BTreeMap;

use alloy_dyn_abi::{DynSolType, DynSolValue as V};
use alloy_primitives::{Address, B256, I256, U256, hex};
use serde_json::value::RawValue;

use super::{Answer, Cheat, Failure, UNKNOWN, one, text, word};

const MAX_DEPTH: usize = 64;
/// Parsing takes longer than copying.
const WORK_OF_A_BYTE: usize = 2;

/// Numbers stay text, since they may have 78 digits.
#[derive(Clone)]
pub(super) enum Json {
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

pub(super) fn signatures() -> String {
    let typed = text::TYPES
        .map(|(name, ty)| format!("parseJson{name}<|Array>(string,string) serialize{name}(string,string,{ty}<|[]>) "));
    typed.concat() + "parseJson(string<|,string>) <parseJsonKeys|keyExists|keyExistsJson|serializeJson>(string,string)"
}

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let [V::String(first), rest @ ..] = args else { return Err(UNKNOWN) };
    if name.starts_with("serialize") {
        return serialize(cheat, first, rest);
    }
    cheat.cheats.work += WORK_OF_A_BYTE * first.len();
    let json = Json::parse(first, 0).ok_or("the text is not JSON")?;
    let path = rest.first().and_then(V::as_str).unwrap_or("$");
    let found = json.select(path).ok_or(Failure::Unavailable("MIESC has only for paths of keys, indices and `*`"))?;
    let structs = &cheat.probe.build.structs;
    match (name, &found[..]) {
        ("keyExists" | "keyExistsJson", _) => one(!found.is_empty()),
        ("parseJson", []) => one(V::Bytes(Vec::new())),
        ("parseJson", [only]) => one(V::Bytes(only.guess(structs)?.abi_encode())),
        ("parseJson", _) => {
            one(V::Bytes(V::Array(found.iter().map(|it| it.guess(structs)).collect::<Result<_, _>>()?).abi_encode()))
        }
        ("parseJsonKeys", [Json::Object(fields)]) => one(V::Array(fields.keys().cloned().map(V::String).collect())),
        (_, [only]) => {
            let kind = name.trim_start_matches("parseJson");
            let ty = text::type_named(kind.trim_end_matches("Array")).ok_or("the value is no object")?;
            match only {
                Json::Array(items) if kind.ends_with("Array") => {
                    one(V::Array(items.iter().map(|item| item.coerce(&ty)).collect::<Result<_, _>>()?))
                }
                _ if kind.ends_with("Array") => Err("the value is no array".into()),
                _ => one(only.coerce(&ty)?),
            }
        }
        _ => Err(Failure::Error(format!("the path {path:?} must lead to exactly one value"))),
    }
}

/// Adds to the object that is being built under a name, and gives its text.
fn serialize(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let object = cheat.lasting_mut().objects.entry(name.to_owned()).or_insert(Json::Object(BTreeMap::new()));
    match (args, &mut *object) {
        ([V::String(whole)], _) => *object = Json::parse(whole, 0).ok_or("the text is not JSON")?,
        ([V::String(key), value], Json::Object(fields)) => drop(fields.insert(key.clone(), Json::of(value))),
        _ => return Err("only an object can be added to".into()),
    }
    one(object.to_string())
}

impl Json {
    fn parse(text: &str, depth: usize) -> Option<Self> {
        let inner = |raw: &RawValue| Self::parse(raw.get(), depth + 1);
        Some(match text.trim_start().as_bytes().first()? {
            _ if depth > MAX_DEPTH => return None,
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::Array(items.into_iter().map(inner).collect::<Option<_>>()?)
            }
            b'{' => {
                let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
                Self::Object(fields.into_iter().map(|(key, raw)| Some((key, inner(raw)?))).collect::<Option<_>>()?)
            }
            b'"' => Self::Text(serde_json::from_str(text).ok()?),
            b't' | b'f' => Self::Bool(serde_json::from_str(text).ok()?),
            b'n' => serde_json::from_str::<()>(text).ok().map(|()| Self::Null)?,
            _ => Self::Number(serde_json::from_str::<&RawValue>(text).ok()?.get().to_owned()),
        })
    }

    /// A string that holds an object is nested as one.
    fn of(value: &V) -> Self {
        match value {
            V::Bool(flag) => Self::Bool(*flag),
            V::Uint(..) | V::Int(..) => Self::Number(text::show(value)),
            V::Array(items) => Self::Array(items.iter().map(Self::of).collect()),
            V::String(text) if text.starts_with('{') => {
                Self::parse(text, 0).unwrap_or_else(|| Self::Text(text.clone()))
            }
            _ => Self::Text(text::show(value)),
        }
    }

    /// All that a path such as `.pools[0].fee` or `$['a b'][*]` leads to. `None` for the rest of JSONPath.
    fn select(&self, path: &str) -> Option<Vec<&Self>> {
        let mut rest = path.strip_prefix('$').unwrap_or(path);
        let mut found = vec![self];
        while !rest.is_empty() && rest != "." {
            let after_dot = rest.strip_prefix('.').unwrap_or(rest);
            let (step, after) = match after_dot.strip_prefix('[') {
                Some(inner) => inner.split_once(']')?,
                None => after_dot.split_at(after_dot.find(['.', '[']).unwrap_or(after_dot.len())),
            };
            if step.is_empty() || step.starts_with('?') {
                return None;
            }
            found = found.into_iter().flat_map(|json| json.children(step)).collect();
            rest = after;
        }
        Some(found)
    }

    fn children(&self, step: &str) -> Vec<&Self> {
        match self {
            Self::Array(items) if step == "*" => items.iter().collect(),
            Self::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)).into_iter().collect(),
            Self::Object(fields) if step == "*" => fields.values().collect(),
            Self::Object(fields) => fields.get(step.trim_matches(['"', '\''])).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn coerce(&self, ty: &DynSolType) -> Result<V, Failure> {
        match self {
            Self::Text(value) | Self::Number(value) => text::parse(value, ty),
            Self::Bool(flag) => text::parse(&flag.to_string(), ty),
            _ => Err(Failure::Error(format!("the value is no {ty}"))),
        }
    }

    /// The value in the type that it looks like. An object's values come in the order of the struct that has those
    /// fields, or else in that of the alphabet.
    fn guess(&self, structs: &[Vec<String>]) -> Result<V, Failure> {
        let all = |values: Vec<&Self>| values.into_iter().map(|it| it.guess(structs)).collect::<Result<Vec<_>, _>>();
        Ok(match self {
            Self::Null => word(B256::ZERO),
            Self::Bool(flag) => V::Bool(*flag),
            Self::Number(digits) if digits.starts_with('-') => text::parse(digits, &DynSolType::Int(256))?,
            Self::Number(digits) => text::parse(digits, &DynSolType::Uint(256))?,
            Self::Text(text) => guess_text(text),
            Self::Array(items) => V::Array(all(items.iter().collect())?),
            Self::Object(fields) => {
                let in_order = |names: &Vec<String>| names.iter().map(|name| fields.get(name)).collect();
                let declared = structs.iter().filter(|names| names.len() == fields.len()).find_map(in_order);
                V::Tuple(all(declared.unwrap_or_else(|| fields.values().collect()))?)
            }
        })
    }
}

fn guess_text(text: &str) -> V {
    let padded = |digits: &str| hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2))).ok();
    match (text.strip_prefix("0x").and_then(padded), U256::from_str_radix(text, 10), I256::from_dec_str(text)) {
        (Some(bytes), ..) if bytes.len() == 20 => V::Address(Address::from_slice(&bytes)),
        (Some(bytes), ..) if bytes.len() == 32 => word(B256::from_slice(&bytes)),
        (Some(bytes), ..) => V::Bytes(bytes),
        // Only a number that is too large for other parsers is taken to be quoted for that reason.
        (_, _, Ok(number)) if i64::try_from(number).is_err() => number.into(),
        (_, Ok(number), Err(_)) if number.bit_len() > 64 => number.into(),
        _ => V::String(text.to_owned()),
    }
}

impl std::fmt::Display for Json {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quoted = |text: &str| serde_json::Value::from(text);
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Number(digits) => f.write_str(digits),
            Self::Text(text) => write!(f, "{}", quoted(text)),
            Self::Array(items) => write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(",")),
            Self::Object(fields) => {
                let fields: Vec<_> = fields.iter().map(|(key, value)| format!("{}:{value}", quoted(key))).collect();
                write!(f, "{{{}}}", fields.join(","))
            }
        }
    }
}
