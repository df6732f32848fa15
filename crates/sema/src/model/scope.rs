//! What a name refers to: contract members, file-level names, import aliases and `using for`.

use std::sync::OnceLock;

use miesc_project::File;
use miesc_syntax::FileId;
use miesc_syntax::ast::{self, ImportNames, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ContractId, EnumId, FunctionId, Model, StructId, Type, ValueTypeId, VariableId};

/// Where a name is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub file: FileId,
    pub contract: Option<ContractId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Contract(ContractId),
    Function(FunctionId),
    Variable(VariableId),
    Struct(StructId),
    Enum(EnumId),
    ValueType(ValueTypeId),
    Module(FileId),
    Event,
    Error,
}

#[derive(Default)]
pub(crate) struct Members<'p> {
    names: FxHashMap<Name, Vec<Symbol>>,
    pub(super) usings: Vec<&'p ast::Using>,
}

impl Members<'_> {
    pub(super) fn add(&mut self, name: &ast::Ident, symbol: Symbol) {
        self.names.entry(name.name.clone()).or_default().push(symbol);
    }

    pub(super) fn get(&self, name: &str) -> &[Symbol] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }
}

pub(crate) struct FileScope<'p> {
    members: Members<'p>,
    /// From `import {original as alias}`.
    aliases: FxHashMap<Name, (FileId, Name)>,
    /// From `import "path"`.
    wildcards: Vec<FileId>,
    /// This file, and those whose names it sees through chains of wildcards.
    visible: OnceLock<Vec<FileId>>,
}

impl<'p> FileScope<'p> {
    pub(super) fn new(file: &File, members: Members<'p>) -> Self {
        let mut scope =
            Self { members, aliases: FxHashMap::default(), wildcards: Vec::new(), visible: OnceLock::new() };
        for (import, target) in file.unit.imports().zip(&file.imports) {
            let Some(target) = *target else { continue };
            match &import.names {
                ImportNames::All => scope.wildcards.push(target),
                ImportNames::Module(name) => scope.members.add(name, Symbol::Module(target)),
                ImportNames::Symbols(symbols) => scope.aliases.extend(symbols.iter().map(|(original, alias)| {
                    (alias.as_ref().unwrap_or(original).name.clone(), (target, original.name.clone()))
                })),
            }
        }
        scope
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Name> {
        self.members.names.keys().chain(self.aliases.keys())
    }
}

impl Model<'_> {
    /// Several symbols are overloads or overrides, the most derived first.
    pub fn lookup(&self, site: Site, name: &str) -> Vec<Symbol> {
        let members = site.contract.map(|contract| self.members(contract, name)).unwrap_or_default();
        if members.is_empty() { self.top_level(site.file, name) } else { members }
    }

    pub fn lookup_path(&self, site: Site, path: &ast::Path) -> Vec<Symbol> {
        let mut segments = path.segments.iter();
        let first = segments.next().map(|first| self.lookup(site, &first.name)).unwrap_or_default();
        segments.fold(first, |outer, segment| match outer.first() {
            Some(&Symbol::Contract(contract)) => self.members(contract, &segment.name),
            Some(&Symbol::Module(file)) => self.top_level(file, &segment.name),
            _ => Vec::new(),
        })
    }

    /// A contract's own and inherited members of this name.
    pub fn members(&self, contract: ContractId, name: &str) -> Vec<Symbol> {
        self[contract].linearization.iter().flat_map(|&base| self[base].members.get(name)).copied().collect()
    }

    pub(crate) fn top_level(&self, file: FileId, name: &str) -> Vec<Symbol> {
        let mut found = Vec::new();
        if !self.top_level_names.contains(name) {
            return found;
        }
        let (mut searches, mut seen) = (vec![(file, name)], FxHashSet::default());
        let mut next = 0;
        while let Some(&(file, name)) = searches.get(next) {
            next += 1;
            for scope in self.visible_files(file).iter().map(|file| &self.files[file.index()]) {
                found.extend(scope.members.get(name));
                if found.first().is_some_and(|symbol| !matches!(symbol, Symbol::Function(_))) {
                    return found;
                }
                let aliased = scope.aliases.get(name).map(|(target, original)| (*target, original.as_str()));
                searches.extend(aliased.filter(|&search| search != searches[0] && seen.insert(search)));
            }
        }
        found
    }

    fn visible_files(&self, file: FileId) -> &[FileId] {
        self.files[file.index()].visible.get_or_init(|| {
            let mut seen = FxHashSet::from_iter([file]);
            let mut visible = vec![file];
            let mut next = 0;
            while let Some(&file) = visible.get(next) {
                next += 1;
                visible.extend(self.files[file.index()].wildcards.iter().filter(|&&import| seen.insert(import)));
            }
            visible
        })
    }

    /// The functions that `using for` attaches to a type under a name or an operator's symbol.
    pub(crate) fn attached(&self, site: Site, ty: &Type, name: &str) -> Vec<FunctionId> {
        let file_level = |file: FileId| (Site { file, contract: None }, &self.files[file.index()].members);
        // Before 0.7 a contract inherits its bases' directives.
        let bases = site.contract.iter().flat_map(|&contract| &self[contract].linearization);
        let scopes = bases.map(|&base| (self[base].site(), &self[base].members)).chain([file_level(site.file)]);
        let mut found = Vec::new();
        for (site, members) in scopes.chain(self.home_of(ty).map(file_level)) {
            for using in &members.usings {
                let functions = self.attached_by(site, using, name);
                let applies = |target: &ast::TypeName| ty.converts_to(&self.resolve_type(site, target), self);
                if !functions.is_empty() && using.target.as_ref().is_none_or(applies) {
                    found.extend(functions);
                }
            }
        }
        found
    }

    fn attached_by(&self, site: Site, using: &ast::Using, name: &str) -> Vec<FunctionId> {
        let mut symbols = Vec::new();
        for (path, operator) in &using.attached {
            let found = self.lookup_path(site, path);
            let attached_as = operator.as_ref().or(path.segments.last().map(|last| &last.name));
            match found.first() {
                Some(&Symbol::Contract(library)) => symbols.extend(self[library].members.get(name)),
                _ if attached_as.is_some_and(|attached_as| attached_as == name) => symbols.extend(found),
                _ => {}
            }
        }
        symbols.iter().filter_map(Symbol::function).collect()
    }

    /// The file whose `using ... global` directives follow this type everywhere.
    fn home_of(&self, ty: &Type) -> Option<FileId> {
        match ty {
            Type::Struct(id) => Some(self[*id].site.file),
            Type::Value(id) => Some(self[*id].site.file),
            _ => None,
        }
    }
}

impl Symbol {
    pub fn function(&self) -> Option<FunctionId> {
        match self {
            Self::Function(id) => Some(*id),
            _ => None,
        }
    }
}
