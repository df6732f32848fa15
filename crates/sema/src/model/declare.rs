//! Gives every declaration an id and enters it in its scope.

use std::sync::OnceLock;

use miesc_project::{File, Project};
use miesc_syntax::ast::{self, FunctionKind, Item};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::*;

impl<'p> Model<'p> {
    pub(super) fn declare(project: &'p Project) -> Self {
        let mut model = Self {
            project,
            contracts: Vec::new(),
            functions: Vec::new(),
            variables: Vec::new(),
            structs: Vec::new(),
            enums: Vec::new(),
            value_types: Vec::new(),
            files: Vec::new(),
            top_level_names: FxHashSet::default(),
            deployers: OnceLock::new(),
        };
        project.files.iter().for_each(|file| model.declare_file(file));
        model
    }

    fn declare_file(&mut self, file: &'p File) {
        let members = self.declare_items(Site { file: file.id, contract: None }, &file.unit.items);
        let scope = FileScope::new(file, members);
        self.top_level_names.extend(scope.names().cloned());
        self.files.push(scope);
    }

    fn declare_items(&mut self, site: Site, items: &'p [Item]) -> Members<'p> {
        let mut members = Members::default();
        for item in items {
            match item {
                Item::Pragma(_) | Item::Import(_) => {}
                Item::Using(using) => members.usings.push(using),
                Item::Contract(ast) => members.add(&ast.name, Symbol::Contract(self.declare_contract(site, ast))),
                Item::Function(ast) => {
                    let id = self.declare_function(site, ast);
                    if let Some(name) = ast.name.as_ref().filter(|_| self[id].kind != FunctionKind::Constructor) {
                        members.add(name, Symbol::Function(id));
                    }
                }
                Item::Variable(ast) => members.add(&ast.name, Symbol::Variable(self.declare_variable(site, ast))),
                Item::Struct(ast) => {
                    members.add(&ast.name, Symbol::Struct(StructId::new(self.structs.len())));
                    self.structs.push(Struct { site, ast, fields: Vec::new() });
                }
                Item::Enum(ast) => {
                    members.add(&ast.name, Symbol::Enum(EnumId::new(self.enums.len())));
                    self.enums.push(ast);
                }
                Item::ValueType(ast) => {
                    members.add(&ast.name, Symbol::ValueType(ValueTypeId::new(self.value_types.len())));
                    self.value_types.push(ValueType { site, ast });
                }
                Item::Event(ast) => members.add(&ast.name, Symbol::Event),
                Item::Error(ast) => members.add(&ast.name, Symbol::Error),
            }
        }
        members
    }

    fn declare_contract(&mut self, outer: Site, ast: &'p ast::Contract) -> ContractId {
        let id = ContractId::new(self.contracts.len());
        self.contracts.push(Contract {
            id,
            file: outer.file,
            ast,
            linearization: Vec::new(),
            missing_bases: Vec::new(),
            derived: Vec::new(),
            summaries: OnceLock::new(),
            functions: Vec::new(),
            variables: Vec::new(),
            members: Members::default(),
        });
        self.contracts[id.index()].members = self.declare_items(self[id].site(), &ast.items);
        id
    }

    fn declare_function(&mut self, site: Site, ast: &'p ast::Function) -> FunctionId {
        let id = FunctionId::new(self.functions.len());
        let mut kind = ast.kind;
        if let Some(contract) = site.contract {
            let contract = &mut self.contracts[contract.index()];
            contract.functions.push(id);
            if kind == FunctionKind::Function && ast.name.as_ref().is_some_and(|name| name.name == *contract.name()) {
                kind = FunctionKind::Constructor;
            }
        }
        let (params, returns) = (Vec::new(), Vec::new());
        self.functions.push(Function { id, site, ast, kind, params, returns, body: OnceLock::new() });
        id
    }

    fn declare_variable(&mut self, site: Site, ast: &'p ast::StateVariable) -> VariableId {
        let id = VariableId::new(self.variables.len());
        if let Some(contract) = site.contract {
            self.contracts[contract.index()].variables.push(id);
        }
        self.variables.push(Variable { id, site, ast, ty: Type::Unknown, initializer: OnceLock::new() });
        id
    }

    /// Runs after linearisation, since a declaration may name a type that its contract inherits.
    pub(super) fn resolve_declared_types(&mut self) {
        let signature = |&Function { site, ast, .. }: &Function| {
            (self.types_of(site, &ast.params), self.types_of(site, &ast.returns))
        };
        let signatures: Vec<_> = self.functions.par_iter().with_min_len(64).map(signature).collect();
        for (function, signature) in self.functions.iter_mut().zip(signatures) {
            (function.params, function.returns) = signature;
        }
        for index in 0..self.variables.len() {
            let Variable { site, ast, .. } = self.variables[index];
            self.variables[index].ty = self.resolve_type(site, &ast.ty);
        }
        for index in 0..self.structs.len() {
            let Struct { site, ast, .. } = self.structs[index];
            let named = |field: &ast::Variable| Some((field.name.clone()?.name, self.resolve_type(site, &field.ty)));
            self.structs[index].fields = ast.fields.iter().filter_map(named).collect();
        }
    }
}
