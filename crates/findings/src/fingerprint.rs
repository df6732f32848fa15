//! Finding ids. An id is made of what the code says, never of where it stands or of who reported it.

use miesc_project::File;
use miesc_syntax::ast::Item;
use miesc_syntax::{Lexer, Loc, Span, TokenKind};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::anchor::{Anchor, Anchors};

pub(crate) type Hash = [u8; 32];

#[derive(Default)]
pub(crate) struct Fingerprints {
    /// By site. The statements of a function are hashed together, since identical ones are told apart by counting.
    code: FxHashMap<Loc, Hash>,
    issued: Repeats,
}

impl Fingerprints {
    /// Findings that agree in all of this are numbered, so ask in the order of their places.
    pub(crate) fn id(&mut self, anchors: &mut Anchors<'_>, anchor: &Anchor<'_>, kind: &str) -> String {
        // Folders are left out because a path depends on where the command is run.
        let file_name = anchor.file.path.rsplit('/').next().unwrap_or_default();
        let contract = anchor.contract.map_or("", |contract| &contract.name.name);
        let code = self.code(anchors, anchor);
        let hash = self.issued.distinct(hash([kind.as_bytes(), file_name.as_bytes(), contract.as_bytes(), &code]));
        format!("MIESC-{}", short(hash))
    }

    pub(crate) fn code(&mut self, anchors: &mut Anchors<'_>, anchor: &Anchor<'_>) -> Hash {
        let (file, site) = (anchor.file, anchor.site());
        if !self.code.contains_key(&site) {
            let declaration = hash([declaration(anchor)]);
            if let Some(function) = anchor.function() {
                let mut repeats = Repeats::default();
                for &span in anchors.statements(file, function) {
                    let statement = hash([&declaration, canonical(file, span).as_bytes()]);
                    self.code.insert(Loc::new(file.id, span), repeats.distinct(statement));
                }
            }
            self.code.entry(site).or_insert(declaration);
        }
        self.code[&site]
    }
}

#[derive(Default)]
struct Repeats(FxHashMap<Hash, u32>);

impl Repeats {
    /// Mixes in how often `value` came before.
    fn distinct(&mut self, value: Hash) -> Hash {
        let count = self.0.entry(value).or_default();
        *count += 1;
        hash([value.as_slice(), &count.to_le_bytes()])
    }
}

pub(crate) fn short(hash: Hash) -> String {
    format!("{:016x}", u64::from_be_bytes(std::array::from_fn(|index| hash[index])))
}

pub(crate) fn hash<const N: usize>(parts: [impl AsRef<[u8]>; N]) -> Hash {
    parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0])).finalize().into()
}

/// What tells the anchor's declaration from its neighbours.
fn declaration(anchor: &Anchor<'_>) -> String {
    match anchor.item {
        Some(Item::Function(function)) => {
            let types: Vec<_> = function.params.iter().map(|param| canonical(anchor.file, param.ty.span)).collect();
            format!("{}({})", anchor.function_name().unwrap_or_default(), types.join(","))
        }
        Some(Item::Variable(variable)) => variable.name.name.to_string(),
        None if anchor.contract.is_some() => String::new(),
        _ => canonical(anchor.file, anchor.site().span),
    }
}

/// The code in `span`, less what formatters change: spacing, comments, quotes, digit groups and the names of types.
pub(crate) fn canonical(file: &File, span: Span) -> String {
    let text = file.source.slice(span);
    let mut code = String::new();
    for token in Lexer::new(text) {
        match (token.kind, text.get(token.span.range()).unwrap_or_default()) {
            (TokenKind::Comment, _) => {}
            (TokenKind::Number, digits) => code.extend(digits.split('_')),
            (_, "uint256") => code.push_str("uint"),
            (_, "int256") => code.push_str("int"),
            (_, token) => code.extend(token.split(['"', '\''])),
        }
    }
    code
}
