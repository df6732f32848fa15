//! A contract's deployment and standard properties as Solidity, for Foundry, Halmos, Echidna and Medusa.

mod handlers;
mod setup;

use alloy_primitives::Address;
pub use handlers::Move;
pub(crate) use handlers::steps;
use miesc_evm::{World, cast};

use self::setup::Setup;
use crate::subject::Subject;
use crate::{Property, properties};

const PRELUDE: &str = include_str!("prelude.sol");

/// Where a harness gets the code of the audited contracts.
#[derive(Clone, Copy)]
pub enum Code<'a> {
    /// It holds their bytecode, and so builds by itself.
    Embedded,
    /// It follows their source as that changes. The function gives a file's path from the harness.
    Source(&'a dyn Fn(&miesc_project::File) -> String),
}

/// What a harness's tests assert.
#[derive(Clone, Copy)]
pub(crate) struct Claims<'a> {
    /// That nothing is taken, and that a token keeps its standard.
    pub standard: bool,
    pub properties: &'a [&'a Property],
}

/// The target's last instance, which is its proxy if it has one.
pub(crate) fn address_of(world: &World) -> Option<Address> {
    world.contracts.iter().rfind(|instance| instance.program == world.target).map(|instance| instance.address)
}

/// `None` if the target has no function that a harness can call.
pub(crate) fn render(subject: &Subject, world: &World, code: Code, claims: Claims) -> Option<String> {
    let handlers = handlers::all(world);
    handlers.first()?;
    let (name, target) = (&world.build.programs[world.target].name, address_of(world)?);
    let mut setup = Setup::of(subject, world, target, code);
    let standard = world.functions.iter().find(|function| function.contract == target).and_then(|it| it.standard);
    let (mut library, mut watch) = (String::new(), String::new());
    let mut asserted = Vec::from_iter(claims.standard.then_some("nothing_is_taken"));
    if let Some(standard) = standard.filter(|_| claims.standard) {
        setup.include(&cast::STANDARDS_CODE);
        watch += &include_str!("standard.sol").replace("KIND", &format!("{standard:?}"));
        asserted.push("standard_holds");
    }
    if !claims.properties.is_empty() {
        library = properties::library(world, claims.properties);
        watch += include_str!("users.sol");
    }
    for property in claims.properties {
        watch += &include_str!("property.sol").replace("PROPERTY", &property.name).replace("NAME", name);
        asserted.push(&property.name);
    }
    let asserts: String = asserted.iter().map(|it| format!("        assert(harness.echidna_{it}());\n")).collect();
    let definitions: String = handlers.iter().map(handlers::Handler::definition).collect();
    let checks: String = handlers.iter().map(|handler| handler.check(&handlers)).collect();
    let Setup { imports, helpers, variables, lines, .. } = setup;
    Some(format!(
        "// SPDX-License-Identifier: MIT OR Apache-2.0\npragma solidity ^0.8.13;\n\n\
         // Written by MIESC, for you to keep and extend. The contracts to edit are at the end.\n\n\
         {imports}{helpers}{PRELUDE}\n{library}\
         /// Point Echidna or Medusa at this.\ncontract {name}Harness is Harness {{\n{variables}\n    \
         constructor() {{\n{lines}        begin();\n    }}\n{definitions}{watch}}}\n\n\
         /// For `forge test` and Halmos.\ncontract {name}Test {{\n    {name}Harness internal harness;\n\n    \
         function setUp() public {{\n        harness = new {name}Harness();\n    }}\n\n    \
         function targetContracts() public view returns (address[] memory targets) {{\n        \
         targets = new address[](1);\n        targets[0] = address(harness);\n    }}\n\n    \
         function invariant_harness() public view {{\n{asserts}    }}\n\
         {checks}}}\n",
        imports = imports.into_iter().collect::<String>(),
        helpers = helpers.into_iter().collect::<String>(),
        variables = variables.values().map(|name| format!("    address internal {name};\n")).collect::<String>(),
        lines = lines.iter().map(|line| format!("        {line}\n")).collect::<String>(),
    ))
}
