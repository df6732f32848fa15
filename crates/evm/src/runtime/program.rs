//! Compiled contracts, and what their source says about how to run them.

use alloy_dyn_abi::{DynSolValue, Specifier};
use alloy_json_abi::{JsonAbi, Param};
use alloy_primitives::{Address, Bytes, U256};
use memchr::memmem;
use revm::bytecode::opcode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cheats::CHEATCODES;
use super::seen::PointSet;
use crate::values;

/// An index into [`Build::programs`].
pub type ProgramId = usize;

/// A stretch of straight-line code, or one way out of a branch. Numbered across a [`Build`].
pub type Point = u32;

/// One instruction of a program's deployed code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub program: ProgramId,
    pub pc: usize,
}

#[derive(Default)]
pub struct Program {
    pub name: String,
    /// Of its file, as a test would name it to `getCode`.
    pub path: String,
    pub kind: Kind,
    /// It lies among tests, scripts or mocks, be it in scope or not.
    pub is_for_tests: bool,
    pub abi: JsonAbi,
    /// With zeros for the addresses of libraries.
    pub creation: Vec<u8>,
    /// Where in `creation` the address of each library goes.
    pub links: Vec<(usize, ProgramId)>,
    pub runtime: Vec<u8>,
    pub is_library: bool,
    pub hints: Hints,
}

/// Whose code a program is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// It is in scope, or inherits functions that are.
    #[default]
    Audited,
    /// Real code that is out of scope.
    Dependency,
    /// It was written for tests or scripts.
    Mock,
}

impl Program {
    /// Whether its code holds that of `child`, as a factory's does.
    pub fn can_create(&self, child: &Self) -> bool {
        let end = fingerprint(&child.runtime).1;
        !end.is_empty() && self.runtime.len() > child.runtime.len() && memmem::find(&self.runtime, &end).is_some()
    }
}

/// The opcodes of some code with their immediate bytes, up to the metadata that Solidity puts at the end.
pub(crate) fn opcodes(code: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let metadata = code.last_chunk::<2>().map_or(0, |length| usize::from(u16::from_be_bytes(*length)) + 2);
    let end = code.len().checked_sub(metadata).filter(|&end| matches!(code.get(end), Some(0xa1..=0xa5)));
    let mut rest = &code[..end.unwrap_or(code.len())];
    std::iter::from_fn(move || {
        let (&opcode, after) = rest.split_first()?;
        let (immediate, after) = after.split_at(immediate_size(opcode).min(after.len()));
        rest = after;
        Some((opcode, immediate))
    })
}

fn immediate_size(opcode: u8) -> usize {
    if (opcode::PUSH1..=opcode::PUSH32).contains(&opcode) { usize::from(opcode - opcode::PUSH0) } else { 0 }
}

#[derive(Default)]
pub struct Hints {
    pub constructor: FunctionHints,
    /// By name. The fallback and receive functions have the empty name.
    pub functions: FxHashMap<String, FunctionHints>,
    pub constants: Vec<U256>,
    pub texts: Vec<String>,
    /// Contracts that the code calls at addresses written into it.
    pub fixed: Vec<(Address, Need)>,
    /// By program counter.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Default)]
pub struct FunctionHints {
    /// By parameter name: what the code expects at an address that it is given.
    pub needs: FxHashMap<String, Need>,
    /// The variables into which it decodes bytes, for each `abi.decode`.
    pub encodings: Vec<Vec<Param>>,
    /// Storage cells, in any numbering that is the same throughout the program.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// Some of it is only for the holders of a role.
    pub gated: bool,
    /// It stores the address of a contract that other functions call, and that nothing else sets first.
    pub wires: bool,
    pub creates: bool,
    /// It does a constructor's work, as `initialize` does.
    pub is_initializer: bool,
    pub calls_out: bool,
    pub asserts: bool,
    /// A contract of the tests adds it to the audited contract that it inherits, as in `exposed_mint`.
    pub is_for_tests: bool,
    /// Indices into [`Build::suspects`] of those that it can reach.
    pub suspects: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Need {
    /// The project's own contracts that would do, the best first.
    pub programs: Vec<ProgramId>,
    /// The names of the functions that are called on it, or that its type declares.
    pub functions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    None,
    Assert,
    /// Unchecked arithmetic of the source, on unsigned numbers of this many bits.
    Wraps(u16),
}

/// A statement that an earlier analyzer flagged.
pub struct Suspect {
    pub suspicion: Suspicion,
    pub points: FxHashSet<Point>,
    pub sites: FxHashSet<Site>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    Reentrancy,
    /// A reentrancy that takes a token with hooks, which the code has no sign of.
    TokenHook,
    /// Someone who should be kept out is let in.
    Access,
    TxOrigin,
    Overflow,
    /// The same money or right is counted twice.
    Accounting,
    Blocking,
    /// A price that a trade can move.
    SpotPrice,
    /// The code assumes that no token takes a fee.
    FeeOnTransfer,
    /// The code expects every token to return a value.
    TokenResult,
    /// A claim, a signature or a payment that may count twice.
    Reuse,
    /// A total or a checkpoint that is not kept up.
    Books,
    /// Worth reaching, but it explains no harm that we can see.
    Other,
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub site: Site,
    pub opcode: u8,
    /// Reached whenever the instruction is.
    pub point: Point,
}

/// The contracts that can meet in one world. They may come from several compilers.
pub struct Build {
    pub programs: Vec<Program>,
    pub suspects: Vec<Suspect>,
    /// The names of the fields of each struct in the source, by which `parseJson` orders an object's values.
    pub structs: Vec<Vec<String>>,
    /// Each program's first point, and then the number of points.
    first_points: Vec<Point>,
    by_fingerprint: FxHashMap<(usize, Vec<u8>), ProgramId>,
    /// By program: whether its code has the address of the cheatcodes.
    cheaters: Vec<bool>,
    /// A program, and a place among its functions.
    by_selector: FxHashMap<[u8; 4], (ProgramId, usize)>,
}

impl Build {
    pub fn new(programs: Vec<Program>) -> Self {
        let mut first_points = vec![0];
        for program in &programs {
            first_points.push(first_points[first_points.len() - 1] + 2 * (program.runtime.len() as Point + 1));
        }
        let with_code = programs.iter().enumerate().filter(|(_, program)| !program.runtime.is_empty());
        let by_fingerprint = with_code.map(|(id, program)| (fingerprint(&program.runtime), id)).collect();
        let mut by_selector = FxHashMap::default();
        for (id, program) in programs.iter().enumerate() {
            by_selector.extend(program.abi.functions().enumerate().map(|(index, it)| (it.selector().0, (id, index))));
        }
        let cheaters = programs.iter().map(|it| memmem::find(&it.creation, CHEATCODES.as_slice()).is_some()).collect();
        Self {
            programs,
            cheaters,
            suspects: Vec::new(),
            structs: Vec::new(),
            first_points,
            by_fingerprint,
            by_selector,
        }
    }

    /// In the order of a source map's entries.
    pub fn instructions(&self, program: ProgramId) -> impl Iterator<Item = Instruction> {
        let code = &self.programs[program].runtime;
        let (mut pc, mut point) = (0, self.first_point(program));
        std::iter::from_fn(move || {
            let opcode = *code.get(pc)?;
            let here = self.first_point(program) + 2 * pc as Point;
            if opcode == opcode::JUMPDEST {
                point = here;
            }
            let instruction = Instruction { site: Site { program, pc }, opcode, point };
            if opcode == opcode::JUMPI {
                point = here;
            }
            pc += 1 + immediate_size(opcode);
            Some(instruction)
        })
    }

    /// A program's points are `first + 2 * pc` for its start, a `JUMPDEST` or a `JUMPI` not taken, and one more for a
    /// `JUMPI` taken.
    pub(crate) fn first_point(&self, program: ProgramId) -> Point {
        self.first_points[program]
    }

    /// Whoever only asks which suspects a call has reached need not note these.
    pub(crate) fn unsuspected_points(&self) -> PointSet {
        let suspected = self.suspects.iter().flat_map(|suspect| &suspect.points).copied();
        PointSet::all_but(suspected, self.first_point(self.programs.len()))
    }

    pub(crate) fn identify(&self, deployed: &[u8]) -> Option<ProgramId> {
        self.by_fingerprint.get(&fingerprint(deployed)).copied()
    }

    pub fn uses_cheatcodes(&self, program: ProgramId) -> bool {
        self.cheaters[program]
    }

    /// Any function that has this selector, be it only in an interface.
    pub fn function(&self, selector: [u8; 4]) -> Option<&alloy_json_abi::Function> {
        let (program, index) = *self.by_selector.get(&selector)?;
        self.programs[program].abi.functions().nth(index)
    }

    /// What a stand-in says when it is asked something that it does not implement.
    pub fn answer(&self, selector: [u8; 4]) -> Bytes {
        self.function(selector).and_then(made_up_answer).unwrap_or_default()
    }
}

/// Immutables and libraries change deployed code, but not its length or the hash of the source at its end.
fn fingerprint(code: &[u8]) -> (usize, Vec<u8>) {
    (code.len(), code[code.len().saturating_sub(64)..].to_vec())
}

fn made_up_answer(function: &alloy_json_abi::Function) -> Option<Bytes> {
    let answer = |output: &Param| output.resolve().ok().filter(values::is_small).map(|ty| values::plain(&ty));
    Some(DynSolValue::Tuple(function.outputs.iter().map(answer).collect::<Option<_>>()?).abi_encode_params().into())
}
