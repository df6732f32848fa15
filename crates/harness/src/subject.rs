//! One compiler run's contracts, tied both to their source and to the EVM.

use miesc_evm::{Build, Instruction, Program, ProgramId, Site};
use miesc_sema::model::{Contract, ContractId};
use miesc_sema::{Facts, Model};
use miesc_syntax::Loc;
use miesc_syntax::ast::{ContractKind, FunctionKind};
use miesc_toolchain::{Sources, Unit};
use rayon::prelude::*;
use serde_json::Value;

use crate::suspects::Flagged;
use crate::{artifacts, hints};

pub struct Subject<'a> {
    pub model: &'a Model<'a>,
    pub(crate) build: Build,
    /// The programs to deploy.
    pub(crate) targets: Vec<ProgramId>,
    /// By index into the build's suspects.
    pub(crate) flagged: Vec<&'a Flagged<'a>>,
    /// By program.
    pub(crate) contracts: Vec<ContractId>,
    /// By program, in order of program counter.
    code: Vec<Vec<(Instruction, Loc)>>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(model: &'a Model<'a>, sources: &Sources, unit: &Unit, flagged: &'a [Flagged<'a>]) -> Self {
        let output = |contract: &'a Contract| {
            Some((contract, unit.files.get(&contract.file)?.contracts.get(contract.name().as_str())?))
        };
        let compiled: Vec<_> = model.contracts.iter().filter_map(output).collect();
        let library = |source: &str, name: &str| {
            let named = compiled.iter().enumerate().filter(|(_, (contract, _))| contract.name() == name);
            named.max_by_key(|(_, (contract, _))| sources.name(contract.file) == source).map(|(id, _)| id)
        };
        let program = |&(contract, output): &(&Contract, &Value)| Program {
            name: contract.name().to_string(),
            abi: artifacts::abi(output),
            creation: artifacts::code(output, "bytecode"),
            links: artifacts::links(output)
                .into_iter()
                .filter_map(|(at, source, name)| Some((at, library(source, name)?)))
                .collect(),
            runtime: artifacts::code(output, "deployedBytecode"),
            is_library: contract.ast.kind == ContractKind::Library,
            ..Program::default()
        };
        let build = Build::new(compiled.iter().map(program).collect());
        let code = |(id, &(_, output)): (ProgramId, &(&Contract, &Value))| {
            let placed = build.instructions(id).zip(artifacts::source_map(output, unit, sources));
            placed.filter_map(|(instruction, loc)| Some((instruction, loc?))).collect()
        };
        let mut subject = Self {
            model,
            code: compiled.iter().enumerate().map(code).collect(),
            contracts: compiled.iter().map(|(contract, _)| contract.id).collect(),
            flagged: flagged.iter().filter(|it| unit.files.contains_key(&it.loc.file)).collect(),
            targets: Vec::new(),
            build,
        };
        let own: Vec<_> = (0..compiled.len()).filter(|&id| subject.is_own(id)).collect();
        subject.targets = own.iter().copied().filter(|&id| unit.roots.contains(&subject.contract(id).file)).collect();
        subject.build.suspects =
            subject.flagged.par_iter().map(|it| it.suspect(subject.code.iter().flatten())).collect();
        let hints: Vec<_> =
            own.par_iter().map(|&id| hints::of(&subject, id, &Facts::of(model, subject.contracts[id]))).collect();
        own.into_iter().zip(hints).for_each(|(id, hints)| subject.build.programs[id].hints = hints);
        subject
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

    pub(crate) fn loc(&self, site: Site) -> Option<Loc> {
        let code = self.code(site.program);
        code.binary_search_by_key(&site, |(instruction, _)| instruction.site).ok().map(|index| code[index].1)
    }

    /// The header of a function, or else the name of its contract.
    pub fn header(&self, function: &miesc_evm::Function) -> Option<Loc> {
        let contract = self.contract(function.program?);
        let is_it = |it: &&miesc_sema::model::Function| match it.kind {
            FunctionKind::Fallback | FunctionKind::Receive => function.name.is_empty(),
            _ => it.name() == function.name && it.params.len() == function.params.len(),
        };
        let mut functions = self.model.effective_functions(contract.id).into_iter().map(|id| &self.model[id]);
        Some(functions.find(|it| is_it(it)).map_or(contract.name_loc(), |it| it.header()))
    }
}
