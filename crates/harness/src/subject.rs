//! Compiled contracts that can meet in one world, tied both to their source and to the EVM.

use miesc_evm::{Build, Instruction, Kind, Program, ProgramId, Site};
use miesc_project::File;
use miesc_sema::model::{Contract, ContractId};
use miesc_sema::{Facts, Model};
use miesc_syntax::Loc;
use miesc_syntax::ast::{ContractKind, FunctionKind, Item};
use miesc_toolchain::{Sources, Unit};
use rayon::prelude::*;
use serde_json::Value;

use crate::fixtures::workspace::{Workspace, path_in_subproject};
use crate::suspects::Flagged;
use crate::{artifacts, hints};

/// Outside a folder of tests, a contract that is out of scope is taken for a mock if its name says so.
const MOCK_WORDS: [&str; 4] = ["Mock", "Fake", "Stub", "Dummy"];

pub struct Subject<'a> {
    pub(crate) workspace: &'a Workspace<'a>,
    /// It may have the project's tests too. [`Self::audited_loc`] gives the places that reports use.
    pub model: &'a Model<'a>,
    pub(crate) build: Build,
    pub(crate) is_via_ir: bool,
    /// The programs to deploy.
    pub(crate) targets: Vec<ProgramId>,
    /// By index into the build's suspects.
    pub(crate) flagged: Vec<&'a Flagged<'a>>,
    /// By program. A contract that two compilers built is here twice.
    pub(crate) contracts: Vec<ContractId>,
    /// By program, in order of program counter.
    code: Vec<Vec<(Instruction, Loc)>>,
}

/// A contract with the compiler's output for it, and the index of its unit.
type Compiled<'a, 'u> = (&'a Contract<'a>, &'u Value, usize);

fn compiled<'a, 'u>(model: &'a Model<'a>, units: &'u [Unit]) -> Vec<Compiled<'a, 'u>> {
    let mut compiled = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let output = |it: &'a Contract| Some((it, unit.files.get(&it.file)?.contracts.get(it.name().as_str())?, index));
        compiled.extend(model.contracts.iter().filter_map(output));
    }
    compiled
}

/// The contract itself if it is in scope, or else the nearest base in scope that it has code from, as a test's
/// `PoolHarness is Pool` has.
fn audited_base<'a>(model: &'a Model<'a>, contract: &Contract) -> Option<&'a Contract<'a>> {
    let has_code =
        |base: &Contract| base.functions.iter().any(|&id| model[id].is_entry() && model[id].ast.body.is_some());
    let mut bases = contract.linearization.iter().map(|&base| &model[base]);
    bases.find(|base| model.file(base.file).in_scope && (base.id == contract.id || has_code(base)))
}

fn struct_fields(files: &[File]) -> Vec<Vec<String>> {
    let items = files.iter().flat_map(|file| &file.unit.items).flat_map(|item| match item {
        Item::Contract(contract) => &contract.items[..],
        other => std::slice::from_ref(other),
    });
    let records = items.filter_map(|item| if let Item::Struct(record) = item { Some(record) } else { None });
    records
        .map(|it| it.fields.iter().filter_map(|field| Some(field.name.as_ref()?.name.to_string())).collect())
        .collect()
}

impl<'a> Subject<'a> {
    /// Enough to run tests with: it has no source maps and no hints.
    pub(crate) fn bare(workspace: &'a Workspace<'a>, model: &'a Model<'a>, sources: &Sources, units: &[Unit]) -> Self {
        let compiled = compiled(model, units);
        let library = |unit: usize, source: &str, name: &str| {
            let named = compiled.iter().enumerate().filter(|(_, it)| it.2 == unit && it.0.name() == name);
            named.max_by_key(|(_, (contract, ..))| sources.name(contract.file) == source).map(|(id, _)| id)
        };
        let program = |&(contract, output, unit): &Compiled| {
            let file = model.file(contract.file);
            let is_for_tests = workspace.is_for_tests(file);
            let kind = match audited_base(model, contract) {
                Some(_) => Kind::Audited,
                None if is_for_tests || MOCK_WORDS.iter().any(|word| contract.name().contains(word)) => Kind::Mock,
                None => Kind::Dependency,
            };
            let links = artifacts::links(output).into_iter();
            Program {
                name: contract.name().to_string(),
                path: path_in_subproject(model.project, file).to_owned(),
                kind,
                is_for_tests,
                abi: artifacts::abi(output),
                creation: artifacts::code(output, "bytecode"),
                links: links.filter_map(|(at, source, name)| Some((at, library(unit, source, name)?))).collect(),
                runtime: artifacts::code(output, "deployedBytecode"),
                is_library: contract.ast.kind == ContractKind::Library,
                hints: hints::declared(model, contract.id),
            }
        };
        let mut build = Build::new(compiled.par_iter().map(program).collect());
        build.structs = struct_fields(&model.project.files);
        Self {
            workspace,
            model,
            build,
            is_via_ir: units.iter().any(|unit| unit.settings.via_ir),
            targets: Vec::new(),
            flagged: Vec::new(),
            contracts: compiled.iter().map(|(contract, ..)| contract.id).collect(),
            code: vec![Vec::new(); compiled.len()],
        }
    }

    pub(crate) fn new(
        workspace: &'a Workspace<'a>,
        model: &'a Model<'a>,
        sources: &Sources,
        units: &[Unit],
        flagged: &'a [Flagged<'a>],
    ) -> Self {
        let (mut subject, compiled) = (Self::bare(workspace, model, sources, units), compiled(model, units));
        let code = |(id, &(_, output, unit)): (ProgramId, &Compiled)| {
            if subject.build.programs[id].kind == Kind::Mock {
                return Vec::new();
            }
            let placed = subject.build.instructions(id).zip(artifacts::source_map(output, &units[unit], sources));
            placed.filter_map(|(instruction, loc)| Some((instruction, loc?))).collect()
        };
        subject.code = compiled.par_iter().enumerate().map(code).collect();
        subject.flagged =
            flagged.iter().filter(|it| units.iter().any(|unit| unit.files.contains_key(&it.loc.file))).collect();
        let is_root =
            |&id: &ProgramId| subject.is_own(id) && units[compiled[id].2].roots.contains(&compiled[id].0.file);
        subject.targets = (0..compiled.len()).filter(is_root).collect();
        subject.build.suspects =
            subject.flagged.par_iter().map(|it| it.suspect(subject.code.iter().flatten())).collect();
        let runs =
            |program: &Program| program.kind == Kind::Audited && !program.is_library && !program.creation.is_empty();
        let audited: Vec<_> = (0..compiled.len()).filter(|&id| runs(&subject.build.programs[id])).collect();
        let hints: Vec<_> =
            audited.par_iter().map(|&id| hints::of(&subject, id, &Facts::of(model, subject.contracts[id]))).collect();
        audited.into_iter().zip(hints).for_each(|(id, hints)| subject.build.programs[id].hints = hints);
        subject
    }

    /// The contract in scope that a program is, or has its code from.
    pub fn audited_contract(&self, id: ProgramId) -> Option<&'a Contract<'a>> {
        audited_base(self.model, self.contract(id))
    }

    /// The same place in the audited project. `None` in a test, which that lacks.
    pub fn audited_loc(&self, loc: Loc) -> Option<Loc> {
        self.workspace.audited_loc(loc)
    }

    /// As reports give it.
    pub fn path(&self, file: &File) -> String {
        self.workspace.path(file)
    }

    /// Whether it is a contract in scope that can be deployed.
    pub(crate) fn is_own(&self, id: ProgramId) -> bool {
        let program = &self.build.programs[id];
        self.model.file(self.contract(id).file).in_scope && !program.is_library && !program.creation.is_empty()
    }

    pub fn contract(&self, id: ProgramId) -> &'a Contract<'a> {
        &self.model[self.contracts[id]]
    }

    pub fn code(&self, id: ProgramId) -> &[(Instruction, Loc)] {
        &self.code[id]
    }

    pub fn loc(&self, site: Site) -> Option<Loc> {
        let code = self.code(site.program);
        code.binary_search_by_key(&site, |(instruction, _)| instruction.site).ok().map(|index| code[index].1)
    }

    /// The header of a function, or else the name of its contract.
    pub fn header(&self, function: &miesc_evm::Function) -> Option<Loc> {
        let params = if function.name.is_empty() { 0 } else { function.params.len() };
        Some(self.header_of(function.program?, &function.name, params))
    }

    pub fn header_of(&self, program: ProgramId, name: &str, params: usize) -> Loc {
        let contract = self.contract(program);
        let is_it = |it: &&miesc_sema::model::Function| match it.kind {
            FunctionKind::Fallback | FunctionKind::Receive => name.is_empty(),
            _ => it.name() == name && it.params.len() == params,
        };
        let mut functions = self.model.effective_functions(contract.id).into_iter().map(|id| &self.model[id]);
        functions.find(|it| is_it(it)).map_or(contract.name_loc(), |it| it.header())
    }
}
