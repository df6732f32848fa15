//! Initializers: the functions that do a constructor's work for a contract behind a proxy.
//!
//! This says what the author meant a function to be. [`Facts::latch`] says whether it really runs only once.

use miesc_syntax::ast::FunctionKind;

use crate::model::{ContractId, Function};
use crate::trace::{EntryId, EntryKind};
use crate::{Facts, Model};

/// The modifiers of OpenZeppelin's `Initializable`, which Solady, Aave and most others name alike.
const MODIFIERS: [&str; 3] = ["initializer", "reinitializer", "onlyInitializing"];

/// Whether deployment tools would call a function of this name: `initialize`, `init` or `initializeV2`.
pub fn has_initializer_name(name: &str) -> bool {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('V');
    matches!(unversioned, "init" | "initialize" | "initialise" | "reinitialize")
}

impl<'p> Function<'p> {
    /// It is known by name, so that its source may be missing.
    pub fn initializer_modifier(&self) -> Option<&'p str> {
        let names = self.ast.modifiers.iter().filter_map(|modifier| modifier.path.segments.last());
        names.map(|last| last.name.as_str()).find(|name| MODIFIERS.contains(name))
    }

    /// Whether it is declared as an initializer: by a modifier or, for an entry point, by its name.
    pub fn is_initializer(&self) -> bool {
        self.initializer_modifier().is_some() || self.is_entry() && has_initializer_name(self.name())
    }
}

impl Model<'_> {
    /// Whether a contract is the one that declares the modifiers of initializers.
    pub fn is_initializable(&self, contract: ContractId) -> bool {
        let mut functions = self[contract].functions.iter().map(|&id| &self[id]);
        functions.any(|it| it.kind == FunctionKind::Modifier && MODIFIERS.contains(&it.name()))
    }
}

impl Facts<'_, '_> {
    /// Whether an entry point is declared as an initializer, or runs a base's, as `setUp() { __Ownable_init(); }` does.
    pub fn is_initializer(&self, entry: EntryId) -> bool {
        let Some(function) = self[entry].function else { return false };
        self[entry].kind == EntryKind::External
            && (self.model[function].is_initializer()
                || self.functions_run(entry).into_iter().any(|id| self.model[id].initializer_modifier().is_some()))
    }
}
