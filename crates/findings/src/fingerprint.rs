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
    statements: FxHashMap<Loc, Statement>,
    issued: Repeats,
}

/// What recognises a statement when one that is identical to it comes or goes, which changes its number.
#[derive(Clone, Copy)]
pub(crate) struct Statement {
    /// The same for identical statements of one function.
    pub text: Hash,
    pub copies: u32,
    /// Checksums of all statements before it, of the one before, of the one after, and of all after it.
    pub surroundings: [u16; 4],
}

impl Statement {
    fn all(texts: &[Hash]) -> Vec<Self> {
        let checksum = |text: &Hash| u16::from_be_bytes([text[0], text[1]]);
        let mut copies: FxHashMap<&Hash, u32> = FxHashMap::default();
        let (mut before, mut after) = (0u16, 0u16);
        for text in texts {
            *copies.entry(text).or_default() += 1;
            after = after.wrapping_add(checksum(text));
        }
        let mut statements = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let [previous, next] = [texts[..index].last(), texts.get(index + 1)].map(|it| it.map_or(0, checksum));
            after = after.wrapping_sub(checksum(text));
            statements.push(Self { text: *text, copies: copies[text], surroundings: [before, previous, next, after] });
            before = before.wrapping_add(checksum(text));
        }
        statements
    }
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
                let spans = anchors.statements(file, function);
                let text = |span: &Span| hash([&declaration, canonical(file, *span).as_bytes()]);
                let texts: Vec<_> = spans.iter().map(text).collect();
                for (&span, statement) in spans.iter().zip(Statement::all(&texts)) {
                    self.code.insert(Loc::new(file.id, span), repeats.distinct(statement.text));
                    self.statements.insert(Loc::new(file.id, span), statement);
                }
            }
            self.code.entry(site).or_insert(declaration);
        }
        self.code[&site]
    }

    /// Known once [`Self::code`] has been asked about the anchor, if that is in a statement.
    pub(crate) fn statement(&self, anchor: &Anchor<'_>) -> Option<Statement> {
        self.statements.get(&anchor.site()).copied()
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
