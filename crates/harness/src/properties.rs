//! Properties that were written elsewhere, over a contract's getters. One text serves our own search and every harness.

use alloy_json_abi::{Function, Param, StateMutability};
use alloy_primitives::Address;
use miesc_evm::{Allowance, CHECKER_FUNCTION, End, Exploit, Harm, Source, World, cast};
use miesc_findings::Proof;
use miesc_syntax::{Lexer, Loc, TokenKind};
use miesc_toolchain::{Compilers, Error, Notify};

use crate::generated::{self, Claims, Code, Move};
use crate::narrate::Narrator;
use crate::{Target, artifacts, observe};

/// In the order of a harness's.
const USERS: [Address; 5] = [cast::DEPLOYER, cast::ALICE, cast::BOB, cast::OUTSIDER, cast::ACCOMPLICE];
const MOST_ERRORS: usize = 3;
/// What a property of solvency needs of a token that the contract holds.
const TOKEN_VIEWS: &str = "    function balanceOf(address) external view returns (uint256);\n    \
    function totalSupply() external view returns (uint256);\n";

#[derive(Clone, Debug)]
pub struct Property {
    /// An identifier.
    pub name: String,
    pub meaning: String,
    /// Statements that return whether it holds, given `target` and `users`. They are not trusted.
    pub body: String,
}

/// A property that compiles, holds at deployment and can fail.
pub struct Checker {
    pub property: Property,
    code: Vec<u8>,
}

pub enum Flaw {
    /// With what the compiler says.
    Malformed(String),
    /// It holds whatever the contract answers.
    Vacuous,
    /// It is false before anyone has done anything.
    FalseAtDeployment,
}

pub struct Counterexample {
    /// The function after which the property is false.
    pub loc: Loc,
    pub proof: Proof,
}

impl<'a> Target<'a> {
    /// The interface that a property sees as `target`. `None` if the contract cannot be deployed.
    pub fn views(&self) -> Option<String> {
        self.world().map(views)
    }

    pub fn admit(
        &self,
        compilers: &Compilers,
        property: Property,
        notify: Notify,
    ) -> Result<Result<Checker, Flaw>, Error> {
        let Some((world, target)) = self.world().and_then(|world| Some((world, generated::address_of(world)?))) else {
            return Ok(Err(Flaw::FalseAtDeployment));
        };
        if let Some(complaint) = misfit(&property.body) {
            return Ok(Err(Flaw::Malformed(complaint)));
        }
        let (name, library) = (self.name(), library(world, &[&property]));
        let people: Vec<_> = match world.source {
            Source::Guessed => USERS.into(),
            _ => world.cast.honest().into_iter().chain([world.cast.outsider, cast::ACCOMPLICE]).collect(),
        };
        let users = people.iter().enumerate().map(|(index, user)| format!("users[{index}] = {user}; "));
        let source = format!(
            "{library}contract Checker {{ {CHECKER_FUNCTION} {{ address[] memory users = new address[]({}); {}\
             return {name}Properties.{}({name}Views({target}), users); }} }}",
            people.len(),
            users.collect::<String>(),
            property.name,
        );
        let solc = compilers.any_checked(self.stop, notify)?;
        let code = match solc.compile_text(&source, &["evm.deployedBytecode.object"], self.stop)? {
            Ok(contracts) => artifacts::code(&contracts["Checker"], "deployedBytecode"),
            Err(errors) => return Ok(Err(Flaw::Malformed(errors[..errors.len().min(MOST_ERRORS)].join("\n")))),
        };
        let mut world = world.clone();
        let index = world.add_checker(&code);
        Ok(match () {
            () if !world.properties_at_start().contains(&(index, Ok(true))) => Err(Flaw::FalseAtDeployment),
            () if !world.can_fail(index, target) => Err(Flaw::Vacuous),
            () => Ok(Checker { property, code }),
        })
    }

    /// A counterexample for each checker that has one, and the number of calls made. `None` if it was told to stop.
    pub fn search(&self, checkers: &[Checker], calls: u64, seed: u64) -> Option<(Vec<Option<Counterexample>>, u64)> {
        let mut world = self.world()?.clone();
        let indices: Vec<_> = checkers.iter().map(|checker| world.add_checker(&checker.code)).collect();
        let allowance = Allowance { calls, patience: Some(calls / 4), seed };
        let campaign = miesc_evm::search(std::slice::from_ref(&world), allowance, self.stop).pop()?;
        let counterexample = |index| {
            let breaks = |exploit: &&Exploit| exploit.verdict.harm == Harm::Property(index);
            Some(self.counterexample(&world, campaign.exploits.iter().find(breaks)?))
        };
        (campaign.end != End::Stopped).then(|| (indices.into_iter().map(counterexample).collect(), campaign.calls))
    }

    /// A harness that tests these properties and nothing else. Only a guessed world has one.
    pub fn harness_for(&self, properties: &[&Property]) -> Option<String> {
        let guessed = self.world().filter(|world| world.source == Source::Guessed)?;
        generated::render(self.subject, guessed, Code::Embedded, Claims { standard: false, properties })
    }

    /// Plays calls to its harness on our EVM. `Some` if they break the property there too.
    pub fn replay_against(&self, checker: &Checker, moves: &[Move]) -> Option<Counterexample> {
        let mut world = self.world()?.clone();
        let index = world.add_checker(&checker.code);
        let exploit = miesc_evm::refute(&world, index, &generated::steps(&world, moves)?, self.stop)?;
        Some(self.counterexample(&world, &exploit))
    }

    fn counterexample(&self, world: &World, exploit: &Exploit) -> Counterexample {
        let last = exploit.steps.last().and_then(|step| self.subject.header(&world.functions[step.call.function]));
        let last = last.and_then(|loc| self.subject.audited_loc(loc));
        Counterexample { loc: last.unwrap_or(self.loc()), proof: observe::proof(&Narrator::new(world, exploit)) }
    }
}

/// Why a body may not go into a function. It ends up in a file that users run, so it can only compute.
fn misfit(body: &str) -> Option<String> {
    let mut depth = 0_usize;
    for token in Lexer::new(body) {
        let text = body.get(token.span.range()).unwrap_or_default();
        match text {
            "{" => depth += 1,
            "}" if depth > 0 => depth -= 1,
            "}" | "assembly" | "abi" | "staticcall" => return Some(format!("A property may not have this `{text}`.")),
            _ if matches!(token.kind, TokenKind::String | TokenKind::Comment) => {
                return Some("A property may have no string and no comment.".to_owned());
            }
            _ => {}
        }
    }
    let parsed = miesc_syntax::parse(&format!("function property() {{\n{body}\n}}"));
    let syntax = parsed.errors.first().map(|error| format!("Syntax error: {}.", error.message));
    syntax.or_else(|| (!body.contains("return")).then(|| "It has no `return` statement.".to_owned()))
}

/// The getters whose arguments and results are all single words.
fn views(world: &World) -> String {
    let program = &world.build.programs[world.target];
    let is_word =
        |Param { ty, .. }: &Param| !ty.contains('[') && !["string", "bytes", "tuple", "function"].contains(&&**ty);
    let is_getter = |function: &&Function| {
        matches!(function.state_mutability, StateMutability::View | StateMutability::Pure)
            && !function.outputs.is_empty()
            && function.inputs.iter().chain(&function.outputs).all(is_word)
    };
    let types = |params: &[Param]| params.iter().map(|param| param.ty.as_str()).collect::<Vec<_>>().join(", ");
    let declaration = |Function { name, inputs, outputs, .. }: &Function| {
        format!("    function {name}({}) external view returns ({});\n", types(inputs), types(outputs))
    };
    let declarations: String = program.abi.functions().filter(is_getter).map(declaration).collect();
    let name = &program.name;
    format!("interface {name}Views {{\n{declarations}}}\n\ninterface {name}Token {{\n{TOKEN_VIEWS}}}\n")
}

/// `NAMEViews`, and `NAMEProperties` with a function for each property.
pub(crate) fn library(world: &World, properties: &[&Property]) -> String {
    let contract = &world.build.programs[world.target].name;
    let definition = |Property { name, meaning, body }: &&Property| {
        // Halmos reads options from comments.
        let meaning: String = meaning.chars().filter(|&c| c == ' ' || c.is_ascii_graphic() && c != '@').collect();
        let body: String = body.lines().map(|line| format!("        {line}\n")).collect();
        format!(
            "\n    // It says: {meaning}\n    function {name}({contract}Views target, address[] memory users) internal view \
             returns (bool) {{\n{body}    }}\n"
        )
    };
    let definitions: String = properties.iter().map(definition).collect();
    let heading = "/// A language model wrote these. Read them before you rely on them.";
    format!("{}\n{heading}\nlibrary {contract}Properties {{{definitions}}}\n\n", views(world))
}
