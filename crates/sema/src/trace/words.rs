//! Names for values and places in messages, in the source's own words.

use miesc_syntax::Loc;

use super::Trace;
use crate::ir::Env;
use crate::model::Model;
use crate::term::{Term, TermId};

/// Longer text is cut short.
const MAX_LENGTH: usize = 60;
/// A number up to this many bits is too common for one place's spelling of it to suit another.
const COMMON_NUMBER_BITS: usize = 16;

/// An expression that evaluates to some term.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    pub(crate) loc: Loc,
    pub(crate) kind: SpellingKind,
    /// How many calls lie between the entry point and the expression.
    pub(crate) depth: u32,
}

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SpellingKind {
    Constant,
    Variable,
    Expression,
}

impl Spelling {
    /// A constant's name means the same everywhere. Otherwise the entry point's words beat those of its helpers.
    fn rank(&self) -> (bool, u32, SpellingKind) {
        (self.kind != SpellingKind::Constant, self.depth, self.kind)
    }
}

impl Trace {
    pub(crate) fn spell(&mut self, id: TermId, spelling: Spelling) {
        if self.spellings.len() <= id.index() {
            self.spellings.resize(self.terms.ids().len(), None);
        }
        let known = &mut self.spellings[id.index()];
        if known.is_none_or(|known| spelling.rank() < known.rank()) {
            *known = Some(spelling);
        }
    }

    /// A value or a place as the source writes it: by the name of a variable, a member or a slot's constant, or
    /// else by an expression that computes it. The text is one short line.
    pub fn show(&self, model: &Model, id: TermId) -> String {
        let words = self.nearest_words(model, id).unwrap_or_else(|| "…".into());
        let words = if words.len() > MAX_LENGTH { self.written(model, id).unwrap_or(words) } else { words };
        let mut characters = words.chars().map(|it| if it == '`' { '\'' } else { it });
        let text: String = characters.by_ref().take(MAX_LENGTH).collect();
        if characters.next().is_some() { text + "…" } else { text }
    }

    fn words(&self, model: &Model, id: TermId) -> Option<String> {
        match self.terms[id] {
            Term::Const(value) if value.bit_len() <= COMMON_NUMBER_BITS => Some(value.to_string()),
            Term::Const(value) => self.written(model, id).or_else(|| Some(format!("{value:#x}"))),
            Term::Function(function) => Some(model[function].name().into()),
            Term::Selector(ref name) | Term::Field(ref name) => Some(name.to_string()),
            Term::Length => Some("length".into()),
            Term::Param(function, index) => match &model[function].ast.params[index].name {
                Some(name) => Some(name.name.to_string()),
                None => Some(format!("argument {}", index + 1)),
            },
            Term::Env(env) if env != Env::FreeMemory => Some(env.name().into()),
            Term::State(variable) => Some(model[variable].name().to_string()),
            Term::Dangling(declaration) => model.text(declaration).split_whitespace().last().map(str::to_owned),
            Term::Slot { slot, .. } => self.slot_constant(model, slot).or_else(|| self.words_of_slot(model, id, slot)),
            Term::Load(place) => self.words(model, place),
            Term::Part(base, key) if self.has_name(base) => self.words_of_part(model, base, key),
            Term::Part(base, key) => self.written(model, id).or_else(|| self.words_of_part(model, base, key)),
            Term::Opaque(inner) => self.written(model, id).or_else(|| self.written(model, inner)),
            _ => self.written(model, id),
        }
    }

    /// No expression need have a value by itself, as when branches join. Then a part of it stands for it.
    fn nearest_words(&self, model: &Model, id: TermId) -> Option<String> {
        let parts = self.terms.ingredients(self.terms.unfolded(id));
        let variable_parts = parts.into_iter().filter(|&part| self.terms.constant(part).is_none());
        [id].into_iter().chain(variable_parts).find_map(|part| self.words(model, part))
    }

    /// Whether a term is a parameter, a place or a part of either.
    fn has_name(&self, id: TermId) -> bool {
        matches!(self.terms[self.terms.root(id)], Term::Param(..) | Term::State(_) | Term::Slot { .. })
    }

    fn words_of_part(&self, model: &Model, base: TermId, key: TermId) -> Option<String> {
        match (&self.terms[base], &self.terms[key]) {
            // `getAddressSlot(ADMIN_SLOT).value`
            (&Term::Slot { slot, .. }, Term::Field(name)) if name == "value" => {
                self.slot_constant(model, slot).or_else(|| Some(name.to_string()))
            }
            (Term::Slot { .. } | Term::Part(_, TermId::ANY_KEY), Term::Field(name)) => Some(name.to_string()),
            (_, Term::Field(_) | Term::Length) => {
                Some(format!("{}.{}", self.words(model, base)?, self.words(model, key)?))
            }
            _ => {
                let base = self.words(model, base)?;
                Some(self.words(model, key).map_or_else(|| base.clone(), |key| format!("{base}[{key}]")))
            }
        }
    }

    /// The constant that a slot is, or that it is derived from, as in `mstore(0x0c, BALANCE_SEED)`.
    fn slot_constant(&self, model: &Model, slot: TermId) -> Option<String> {
        let mut is_named = |id| {
            let is_common = self.terms.constant(id).is_some_and(|value| value.bit_len() <= COMMON_NUMBER_BITS);
            (id == slot || !is_common) && self.spelling(id).is_some_and(|it| it.kind == SpellingKind::Constant)
        };
        self.written(model, self.terms.search(slot, &mut is_named)?)
    }

    /// `balanceSlot` where a variable holds the slot, or else `sload(99)`.
    fn words_of_slot(&self, model: &Model, place: TermId, slot: TermId) -> Option<String> {
        let is_variable = self.spelling(slot).is_some_and(|it| it.kind == SpellingKind::Variable);
        if is_variable && self.terms.constant(slot).is_none() {
            return self.written(model, slot);
        }
        self.written(model, place).or_else(|| self.words(model, slot))
    }

    fn spelling(&self, id: TermId) -> Option<Spelling> {
        *self.spellings.get(id.index())?
    }

    fn written(&self, model: &Model, id: TermId) -> Option<String> {
        let words = model.text(self.spelling(id)?.loc).split_whitespace().take(MAX_LENGTH);
        Some(words.collect::<Vec<_>>().join(" "))
    }
}
