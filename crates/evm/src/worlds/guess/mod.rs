//! Deploying a contract with no help from the user.

mod arguments;
mod attempt;
mod funding;
mod odd_tokens;
mod stand_ins;

use std::cmp::Reverse;

use alloy_json_abi::StateMutability;
use alloy_primitives::Address;
use fastrand::Rng;
use rustc_hash::FxHashMap;

use self::attempt::Goal;
use self::stand_ins::stand_in_for;
use super::action::Action;
use super::cast::{self, Cast, StandIn};
use super::function::{self, Function, Standard};
use super::{Asset, Instance, Source, World, routes};
use crate::Stop;
use crate::runtime::helpers::stand_in_address;
use crate::runtime::machine::{MAX_CODE_BYTES, Machine, Outcome};
use crate::runtime::program::{Build, Need, ProgramId};

/// The most of the project's contracts that are deployed for one of them. Stand-ins do for the rest.
const MAX_CONTRACTS: usize = 8;

/// The world of one contract, or why it cannot be deployed.
pub fn deploy<'b>(build: &'b Build, target: ProgramId, stop: Stop) -> Result<World<'b>, String> {
    let attempt = |uses_project| {
        let mut deployer = Deployer::new(build, uses_project, stop);
        let uninitialised = deployer.deploy(target)?.1;
        Ok(deployer.finish(target, uninitialised))
    };
    // The project's own contracts may want more setting up than we can guess, and stand-ins want none.
    match attempt(true) {
        Ok(world) if world.uninitialised.is_none() => Ok(world),
        first => attempt(false).ok().filter(|world| first.is_err() || world.uninitialised.is_none()).map_or(first, Ok),
    }
}

struct Deployer<'b, 's> {
    build: &'b Build,
    machine: Machine<'b>,
    setup: Vec<Action>,
    contracts: Vec<Instance>,
    libraries: FxHashMap<ProgramId, Address>,
    /// Programs that are being deployed, or could not be.
    tried: Vec<ProgramId>,
    /// Initialisers that we failed to call. Were the outsider to succeed, that would say nothing about the contract.
    off_limits: Vec<(Address, String)>,
    /// By parameter name, so that two contracts that ask for a `stakingToken` get the same one.
    stand_ins: FxHashMap<String, Address>,
    uses_project: bool,
    nonce: u64,
    rng: Rng,
    stop: Stop<'s>,
}

impl<'b, 's> Deployer<'b, 's> {
    fn new(build: &'b Build, uses_project: bool, stop: Stop<'s>) -> Self {
        let mut machine = Machine::new(build, World::genesis(Source::Guessed));
        machine.probe.notes_comparisons = true;
        let mut deployer = Self {
            build,
            machine,
            setup: Vec::new(),
            contracts: Vec::new(),
            libraries: FxHashMap::default(),
            tried: Vec::new(),
            off_limits: Vec::new(),
            stand_ins: FxHashMap::default(),
            uses_project,
            nonce: 0,
            rng: Rng::with_seed(0),
            stop,
        };
        // Every address that a stand-in makes up is this one.
        deployer.place(stand_in_address(0), StandIn::Token);
        deployer
    }

    /// The contract's address, and why it is not initialised if it is not.
    fn deploy(&mut self, id: ProgramId) -> Result<(Address, Option<String>), String> {
        let program = &self.build.programs[id];
        self.tried.push(id);
        if program.runtime.len() > MAX_CODE_BYTES {
            return Err(format!("its code is {} bytes, and the limit is {MAX_CODE_BYTES}", program.runtime.len()));
        }
        let libraries = program.links.iter().map(|&(_, library)| self.library(library)).collect::<Result<_, _>>()?;
        for (address, need) in &program.hints.fixed {
            self.place(*address, stand_in_for("", Some(need)));
        }
        let constructor = program.abi.constructor.as_ref();
        let function = Function {
            params: function::resolve(constructor.map_or(&[], |it| &it.inputs))
                .ok_or("its constructor's arguments are too large to make")?,
            payable: constructor.is_some_and(|it| it.state_mutability == StateMutability::Payable),
            hints: program.hints.constructor.clone(),
            program: Some(id),
            ..Function::default()
        };
        let nonce = self.next_nonce();
        let address = cast::DEPLOYER.create(nonce);
        let outcome = self.attempt(&function, &Goal::Deploy { program: id, nonce, libraries }).map_err(|reason| {
            format!(
                "its constructor {reason}{}",
                if function.params.is_empty() { "" } else { ", with the best guess at its arguments" }
            )
        })?;
        if self.machine.state().code(address).is_empty() {
            return Err("its constructor leaves no code".to_owned());
        }
        if program.is_library {
            return Ok((address, None));
        }
        self.adopt(&outcome);
        Ok(self.prepare(Instance { address, program: id }))
    }

    fn library(&mut self, id: ProgramId) -> Result<Address, String> {
        if let Some(&address) = self.libraries.get(&id) {
            return Ok(address);
        }
        let deployed = if self.tried.contains(&id) { Err("it links itself".to_owned()) } else { self.deploy(id) };
        let (address, _) = deployed
            .map_err(|reason| format!("its library {} cannot be deployed: {reason}", self.build.programs[id].name))?;
        self.libraries.insert(id, address);
        Ok(address)
    }

    /// Does what a deployment script would after the constructor: initialise, connect, and make a first pool or child.
    fn prepare(&mut self, mut instance: Instance) -> (Address, Option<String>) {
        let callable = |build, instance| {
            Function::all_of(build, instance).into_iter().filter(|it| !it.read_only && !it.takes_raw_data())
        };
        let wiring = callable(self.build, instance).filter(|it| it.hints.wires && !it.is_tried_at_start());
        // Some setters close when the initialiser runs, and others open.
        let unwired: Vec<_> =
            wiring.filter(|setter| self.attempt(setter, &Goal::Try).is_err()).map(|it| it.signature).collect();

        let mut failure = self.initialise(instance).err();
        if failure.is_some() {
            // An upgradeable contract locks its own storage against initialising, and lives behind a proxy.
            let proxy = Instance { address: cast::DEPLOYER.create(self.next_nonce()), ..instance };
            self.perform(Action::Proxy { address: proxy.address, implementation: instance.address });
            if self.initialise(proxy).is_ok() {
                self.contracts.retain(|it| it.address != instance.address);
                self.contracts.push(proxy);
                (instance, failure) = (proxy, None);
            }
        }
        for function in callable(self.build, instance).filter(|it| !it.is_tried_at_start()) {
            if unwired.contains(&function.signature) {
                let _ = self.attempt(&function, &Goal::Try);
            } else if function.hints.creates
                && self.contracts.len() < MAX_CONTRACTS
                && let Ok(outcome) = self.attempt(&function, &Goal::Create)
            {
                self.adopt(&outcome);
            }
        }
        (instance.address, failure)
    }

    /// Succeeds if the contract has no main initialiser, or one of them runs.
    fn initialise(&mut self, instance: Instance) -> Result<(), String> {
        let mut initialisers = Function::all_of(self.build, instance);
        initialisers.retain(Function::is_tried_at_start);
        // `initialize` goes before `initializeV2`. Of overloads, the longest belongs to the most derived contract.
        initialisers.sort_by_key(|it| (!it.is_needed_at_start(), it.name.len(), Reverse(it.params.len())));
        let mut results = Vec::new();
        for function in initialisers {
            let is_main = function.is_needed_at_start();
            let result = self.attempt(&function, if is_main { &Goal::Initialise } else { &Goal::Try });
            match &result {
                Ok(outcome) => self.adopt(outcome),
                Err(_) if is_main => self.off_limits.push((instance.address, function.signature.clone())),
                Err(_) => {}
            }
            results.extend(is_main.then(|| result.map(drop).map_err(|reason| format!("`{}` {reason}", function.name))));
        }
        results.into_iter().reduce(|first, next| if next.is_ok() { next } else { first }).unwrap_or(Ok(()))
    }

    /// Makes the contracts that a transaction created callable.
    fn adopt(&mut self, outcome: &Outcome) {
        for &address in outcome.created.iter().take(MAX_CONTRACTS) {
            let program = self.build.identify(self.machine.state().code(address));
            self.contracts.extend(program.map(|program| Instance { address, program }));
        }
    }

    /// A contract for a parameter: the project's own if one fits, or else a stand-in.
    fn supply(&mut self, name: &str, need: Option<&Need>) -> Address {
        let candidates = need.filter(|_| self.uses_project).map_or(&[][..], |need| &need.programs);
        for &program in candidates {
            if let Some(instance) = self.contracts.iter().find(|instance| instance.program == program) {
                return instance.address;
            }
            if !self.tried.contains(&program)
                && self.tried.len() < MAX_CONTRACTS
                && let Ok((address, _)) = self.deploy(program)
            {
                return address;
            }
        }
        self.stand_in(name, stand_in_for(name, need))
    }

    /// Keeps the action if it succeeds.
    fn perform(&mut self, action: Action) -> Outcome {
        let outcome = action.run(&mut self.machine);
        if outcome.ok {
            self.setup.push(action);
        }
        outcome
    }

    fn next_nonce(&mut self) -> u64 {
        self.nonce += 1;
        self.nonce
    }

    fn finish(mut self, target: ProgramId, uninitialised: Option<String>) -> World<'b> {
        let mut functions: Vec<_> = self.contracts.iter().flat_map(|&it| Function::all_of(self.build, it)).collect();
        routes::add_forwarded(&mut self.machine, &mut self.contracts, &mut functions);
        self.fund_users();
        let build = self.build;
        let mut world = World::new(build, Source::Guessed, target, Cast::guessed(), self.machine.state().clone());
        // What we have failed to initialise, or have not tried to behind a proxy, says nothing about the contract.
        let is_off_limits = |it: &Function| {
            let is_forwarded = build.identify(world.start.code(it.contract)) != it.program;
            self.off_limits.contains(&(it.contract, it.signature.clone())) || is_forwarded && it.is_needed_at_start()
        };
        functions.retain(|it| it.name != "setUp" && !is_off_limits(it));
        for instance in &self.contracts {
            let asset = Asset::Token(instance.address);
            if Standard::of(&build.programs[instance.program].abi).is_some() && !world.assets.contains(&asset) {
                world.assets.push(asset);
            }
        }
        functions.extend(routes::templates(build, &self.contracts));
        (world.setup, world.contracts, world.functions) = (self.setup, self.contracts, functions);
        world.uninitialised = uninitialised;
        stand_ins::offer(&mut world);
        world.start_at(&mut self.machine);
        world
    }
}
