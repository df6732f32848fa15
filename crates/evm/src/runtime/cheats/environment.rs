//! Environment variables. There are none but those that the test sets itself.

use alloy_dyn_abi::{DynSolType, DynSolValue as V};
use alloy_primitives::{U256, keccak256};

use super::{Answer, Cheat, DONE, Failure, UNKNOWN, one, text, word};
use crate::runtime::keys::Key;
use crate::values::mentions;

pub(super) fn signatures() -> String {
    let typed = text::TYPES
        .map(|(name, ty)| format!("env{name}(string<|,string>) envOr(string,{ty}) envOr(string,string,{ty}[]) "));
    typed.concat() + "setEnv(string,string) envExists(string) isContext(uint8) unixTime()"
}

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let value = args.first().and_then(V::as_str).and_then(|key| cheat.lasting().variables.get(key)).cloned();
    match (name, args) {
        ("setEnv", [V::String(key), V::String(value)]) => {
            cheat.lasting_mut().variables.insert(key.clone(), value.clone());
            DONE
        }
        ("envExists", _) => one(value.is_some()),
        // `TestGroup` and `Test`, or `ScriptGroup` and `ScriptDryRun`.
        ("isContext", [V::Uint(context, _)]) => {
            one(if cheat.lasting().is_script { [4, 5] } else { [0, 1] }.contains(&context.saturating_to::<u8>()))
        }
        // The machine's own clock would make each run differ.
        ("unixTime", []) => one(U256::from(crate::START_TIME * 1000)),
        ("envOr", [_, delimiter @ .., default]) => {
            let element = default.as_array().map_or(Some(default), <[_]>::first).and_then(V::as_type);
            let parsed = value.and_then(|value| parse(&value, delimiter, &element.unwrap_or(DynSolType::String)).ok());
            one(parsed.unwrap_or_else(|| default.clone()))
        }
        (_, [V::String(key), delimiter @ ..]) => {
            let ty = name.strip_prefix("env").and_then(text::type_named).ok_or(UNKNOWN)?;
            if let Some(value) = value {
                return one(parse(&value, delimiter, &ty)?);
            }
            let made_up = make_up(key, &ty);
            let shown = if is_secret(key) {
                "a made-up key".to_owned()
            } else {
                format!("made up as {}", text::show(&made_up))
            };
            cheat.cheats.notes.iter_mut().for_each(|it| _ = it.variables.insert(key.clone(), text::show(&made_up)));
            cheat.assume(format!("the environment variable `{}` is {shown}", key.escape_default()));
            one(if delimiter.is_empty() { made_up } else { V::Array(vec![made_up]) })
        }
        _ => Err(UNKNOWN),
    }
}

fn parse(value: &str, delimiter: &[V], ty: &DynSolType) -> Result<V, Failure> {
    let Some(delimiter) = delimiter.first().and_then(V::as_str) else { return text::parse(value, ty) };
    let parts = value.split(delimiter).filter(|_| !value.is_empty());
    parts.map(|part| text::parse(part.trim(), ty)).collect::<Result<_, _>>().map(V::Array)
}

fn is_secret(key: &str) -> bool {
    mentions(key, &["key", "pk", "priv", "secret", "mnemonic"])
}

fn make_up(key: &str, ty: &DynSolType) -> V {
    match ty {
        DynSolType::Address => V::Address(Key::named(key).address()),
        DynSolType::Uint(_) if is_secret(key) => Key::named(key).secret().into(),
        DynSolType::Uint(_) | DynSolType::Int(_) => U256::ONE.into(),
        DynSolType::FixedBytes(_) => word(keccak256(key)),
        DynSolType::Bool => V::Bool(false),
        DynSolType::Bytes => V::Bytes(Vec::new()),
        _ => V::String("text".to_owned()),
    }
}
