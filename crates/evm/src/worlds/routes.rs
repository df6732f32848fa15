//! What is really there to call: functions behind proxies, in code that we have no source of, and in contracts yet to be made.

use alloy_primitives::Address;
use revm::bytecode::opcode::{CREATE, CREATE2, DELEGATECALL, PUSH3, PUSH4};
use rustc_hash::FxHashSet;

use super::function::{Function, Role};
use super::{Instance, scenery};
use crate::runtime::machine::{BYSTANDER, Machine, Transaction};
use crate::runtime::program::{Build, Kind, ProgramId, opcodes};

/// A function may run on after it is reached, and only the way there matters.
const PROBE_GAS: u64 = 300_000;

fn has_opcode(code: &[u8], wanted: &[u8]) -> bool {
    opcodes(code).any(|(opcode, _)| wanted.contains(&opcode))
}

/// The contract whose code runs last when `proxy` passes on a call with this selector.
fn destination(machine: &mut Machine, proxy: Address, selector: [u8; 4]) -> Option<Address> {
    let data = [&selector[..], &[0; 256]].concat();
    let noted_calls = std::mem::replace(&mut machine.probe.notes_calls, true);
    let outcome = machine.ask(Transaction { gas: PROBE_GAS, ..Transaction::call(BYSTANDER, proxy, data) });
    machine.probe.notes_calls = noted_calls;
    outcome.seen.forwarded.iter().rfind(|forward| forward.proxy == proxy).map(|forward| forward.implementation)
}

/// Tries each selector of each contract on each that may be a proxy, and adds the functions that are reached so. That
/// finds them behind beacons, clones, diamonds and routers alike. Gives the implementations.
pub(super) fn add_forwarded(
    machine: &mut Machine,
    contracts: &mut Vec<Instance>,
    functions: &mut Vec<Function>,
) -> Vec<Address> {
    let build = machine.probe.build;
    let deployed = machine.state().contracts();
    let identified: Vec<_> = deployed.iter().map(|&it| (it, build.identify(machine.state().code(it)))).collect();
    let mut programs: Vec<_> = identified.iter().filter_map(|&(_, program)| program).collect();
    programs.retain(|&program| !build.programs[program].is_library && !build.uses_cheatcodes(program));
    programs.sort_unstable();
    programs.dedup();

    let mut implementations = Vec::new();
    for &(proxy, own) in &identified {
        let has_fallback = own.is_none_or(|own| build.programs[own].abi.fallback.is_some());
        if !has_fallback || !has_opcode(machine.state().code(proxy), &[DELEGATECALL]) {
            continue;
        }
        // A clone of code that was deployed from an artifact.
        if let Some(found) = destination(machine, proxy, [0xff; 4]).filter(|_| own.is_none())
            && build.identify(machine.state().code(found)).is_none()
        {
            functions.extend(recognised(build, proxy, machine.state().code(found)));
            implementations.push(found);
        }
        for &program in programs.iter().filter(|&&program| Some(program) != own) {
            let instance = Instance { address: proxy, program };
            for function in Function::all_of(build, instance) {
                let Some(selector) = function.selector else { continue };
                let is_known = functions.iter().any(|it| it.contract == proxy && it.selector == Some(selector));
                let Some(found) = destination(machine, proxy, selector.0).filter(|_| !is_known) else { continue };
                if build.identify(machine.state().code(found)) != Some(program) {
                    continue;
                }
                implementations.push(found);
                contracts.extend((!contracts.contains(&instance)).then_some(instance));
                for fallback in functions.iter_mut().filter(|it| it.contract == proxy && it.takes_raw_data()) {
                    fallback.taken.push(selector);
                }
                functions.push(function);
            }
        }
    }
    implementations
}

/// The functions of code that was deployed from an artifact: those of the project's interfaces whose selectors it has.
pub(super) fn recognised(build: &Build, contract: Address, code: &[u8]) -> Vec<Function> {
    let mut seen = FxHashSet::default();
    let pushed = opcodes(code).filter(|(opcode, _)| matches!(*opcode, PUSH3 | PUSH4)).map(|(_, bytes)| {
        let mut selector = [0; 4];
        selector[4 - bytes.len()..].copy_from_slice(bytes);
        selector
    });
    let declared = pushed.filter(|&selector| seen.insert(selector)).filter_map(|selector| build.function(selector));
    let mut functions: Vec<_> = declared.filter_map(|abi| Function::new(contract, abi)).collect();
    let is_passive = scenery::is_passive(code, &functions);
    for function in &mut functions {
        (function.role, function.is_property) = (scenery::role(function, Kind::Dependency, is_passive), false);
    }
    functions
}

/// The functions of each audited program that the world's factories may make: from its code, or as a clone or a proxy.
pub(super) fn templates(build: &Build, contracts: &[Instance]) -> Vec<Function> {
    let deployed = contracts.iter().map(|instance| &build.programs[instance.program]);
    let factories: Vec<_> = deployed.filter(|program| has_opcode(&program.runtime, &[CREATE, CREATE2])).collect();
    let can_be_made = |&program: &ProgramId| {
        let is_deployed = contracts.iter().any(|instance| instance.program == program);
        let child = &build.programs[program];
        child.kind == Kind::Audited && factories.iter().any(|factory| is_deployed || factory.can_create(child))
    };
    let made = (0..build.programs.len()).filter(can_be_made);
    let functions = made.flat_map(|program| Function::all_of(build, Instance { address: Address::ZERO, program }));
    // Whoever makes a contract chooses its settings, so nothing that depends on those is checked.
    let usable = functions.filter(|it| it.role == Role::Audited && !it.is_property);
    usable.map(|function| Function { standard: None, ..function }).collect()
}

/// The contracts among `created` that there are templates for.
pub(crate) fn adopt(machine: &mut Machine, functions: &[Function], created: &[Address]) -> Vec<Instance> {
    let build = machine.probe.build;
    let program_at = |machine: &Machine, address| {
        let program = build.identify(machine.state().code(address));
        functions.iter().rfind(|it| it.is_template() && it.program == program).and(program)
    };
    if !functions.iter().any(Function::is_template) {
        return Vec::new();
    }
    let instance = |&address: &Address| {
        // A proxy may be in scope itself, and what runs behind it matters more.
        let behind = destination(machine, address, [0xff; 4]).and_then(|behind| program_at(machine, behind));
        let program = behind.or_else(|| program_at(machine, address))?;
        Some(Instance { address, program })
    };
    created.iter().take(8).filter_map(instance).collect()
}
