//! Import remappings, applied as solc applies them.

use crate::path_list;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Remapping {
    context: String,
    prefix: String,
    target: String,
}

impl Remapping {
    /// Reads `[context:]prefix=target`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (left, target) = text.trim().split_once('=')?;
        let (context, prefix) = left.split_once(':').unwrap_or(("", left));
        (!prefix.is_empty()).then(|| Self { context: context.into(), prefix: prefix.into(), target: target.into() })
    }

    /// Reads one that a person wrote. As in Foundry, `oz/=lib/oz` means `oz/=lib/oz/`.
    pub(crate) fn parse_folder(text: &str) -> Option<Self> {
        let mut remapping = Self::parse(&path_list::unquoted(text.trim()).replace('\\', "/"))?;
        if remapping.prefix.ends_with('/') && !remapping.target.is_empty() && !remapping.target.ends_with('/') {
            remapping.target.push('/');
        }
        remapping.context = remapping.context.trim_start_matches("./").into();
        Some(remapping)
    }

    /// Reads one of Foundry's, where `oz=lib/oz` means `oz/=lib/oz/` too, and so does not catch `oz-extras/`.
    pub(crate) fn parse_foundry(text: &str) -> Option<Self> {
        let mut remapping = Self::parse_folder(text)?;
        for side in [&mut remapping.prefix, &mut remapping.target] {
            if !(side.is_empty() || side.ends_with('/') || side.ends_with(".sol")) {
                side.push('/');
            }
        }
        Some(remapping)
    }

    pub(crate) fn apply(&self, import: &str) -> String {
        format!("{}{}", self.target, &import[self.prefix.len()..])
    }
}

/// The remapping for `import` in the source unit `importer`: longest context, then longest prefix, then the last.
pub(crate) fn choose<'a>(
    remappings: impl IntoIterator<Item = &'a Remapping>,
    importer: &str,
    import: &str,
) -> Option<&'a Remapping> {
    remappings
        .into_iter()
        .filter(|remapping| importer.starts_with(&remapping.context) && import.starts_with(&remapping.prefix))
        .max_by_key(|remapping| (remapping.context.len(), remapping.prefix.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_outranks_prefix_which_outranks_order() {
        let remappings = ["a/b/=long/", "a/=first/", "a/=last/", "old:a/=context/", ":https://x/=web/"];
        let remappings = remappings.map(|text| Remapping::parse(text).unwrap());
        let remap = |importer, import| choose(&remappings, importer, import).map(|chosen| chosen.apply(import));
        assert_eq!(remap("src/A.sol", "a/b/C.sol").unwrap(), "long/C.sol");
        assert_eq!(remap("src/A.sol", "a/C.sol").unwrap(), "last/C.sol");
        assert_eq!(remap("old/A.sol", "a/b/C.sol").unwrap(), "context/b/C.sol");
        assert_eq!(remap("src/A.sol", "https://x/C.sol").unwrap(), "web/C.sol");
        assert_eq!(remap("src/A.sol", "b/C.sol"), None);
    }
}
