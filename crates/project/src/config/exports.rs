//! The `exports` of a `package.json`, as Hardhat 3 reads them.

use serde_json::Value;

/// Where in the package the file that is imported as `PACKAGE/subpath` lies.
pub(crate) fn resolve(exports: &Value, subpath: &str) -> Option<String> {
    let (exports, wanted) = (exports.as_object()?, format!("./{subpath}"));
    let target = match exports.get(&wanted) {
        Some(exact) => target(exact)?.to_owned(),
        None => {
            let matches = exports.iter().filter_map(|(pattern, value)| {
                let (before, after) = pattern.split_once('*')?;
                let filled = wanted.strip_prefix(before)?.strip_suffix(after)?;
                Some(((before.len(), after.len()), filled, value))
            });
            let (_, filled, value) = matches.max_by_key(|(precision, ..)| *precision)?;
            target(value)?.replace('*', filled)
        }
    };
    let inside = target.strip_prefix("./")?;
    inside.split('/').all(|part| part != "..").then(|| inside.to_owned())
}

/// Of all conditions, Hardhat heeds only `default`.
fn target(value: &Value) -> Option<&str> {
    match value {
        Value::Array(fallbacks) => fallbacks.iter().find_map(target),
        Value::Object(conditions) => target(conditions.get("default")?),
        other => other.as_str(),
    }
}
