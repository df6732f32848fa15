//! Compiled contracts, and what their source says about how to run them.

use alloy_dyn_abi::{DynSolValue, Specifier};
use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, Bytes, U256};
use revm::bytecode::opcode;
use rustc_hash::{FxHashMap, FxHashSet};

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
    pub abi: JsonAbi,
    /// With zeros for the addresses of libraries.
    pub creation: Vec<u8>,
    /// Where in `creation` the address of each library goes.
    pub links: Vec<(usize, ProgramId)>,
    pub runtime: Vec<u8>,
    pub is_library: bool,
    pub hints: Hints,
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
    /// Storage cells, in any numbering that is the same throughout the program.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// Some of it is only for the holders of a role.
    pub gated: bool,
    /// It stores the address of a contract that other functions call, and that nothing else sets first.
    pub wires: bool,
    pub creates: bool,
    pub calls_out: bool,
    pub asserts: bool,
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
    /// Someone who should be kept out is let in.
    Access,
    TxOrigin,
    Overflow,
    /// The same money or right is counted twice.
    Accounting,
    Blocking,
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

/// What one compiler run made.
pub struct Build {
    pub programs: Vec<Program>,
    pub suspects: Vec<Suspect>,
    /// Each program's first point, and then the number of points.
    first_points: Vec<Point>,
    by_fingerprint: FxHashMap<(usize, Vec<u8>), ProgramId>,
    answers: FxHashMap<[u8; 4], Bytes>,
}

impl Build {
    pub fn new(programs: Vec<Program>) -> Self {
        let mut first_points = vec![0];
        for program in &programs {
            first_points.push(first_points[first_points.len() - 1] + 2 * (program.runtime.len() as Point + 1));
        }
        let with_code = programs.iter().enumerate().filter(|(_, program)| !program.runtime.is_empty());
        let by_fingerprint = with_code.map(|(id, program)| (fingerprint(&program.runtime), id)).collect();
        let functions = programs.iter().flat_map(|program| program.abi.functions());
        let answers =
            functions.filter_map(|function| Some((function.selector().0, made_up_answer(function)?))).collect();
        Self { programs, suspects: Vec::new(), first_points, by_fingerprint, answers }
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
            let is_push = (opcode::PUSH1..=opcode::PUSH32).contains(&opcode);
            pc += 1 + if is_push { usize::from(opcode - opcode::PUSH0) } else { 0 };
            Some(instruction)
        })
    }

    /// A program's points are `first + 2 * pc` for its start, a `JUMPDEST` or a `JUMPI` not taken, and one more for a
    /// `JUMPI` taken.
    pub(crate) fn first_point(&self, program: ProgramId) -> Point {
        self.first_points[program]
    }

    pub(crate) fn identify(&self, deployed: &[u8]) -> Option<ProgramId> {
        self.by_fingerprint.get(&fingerprint(deployed)).copied()
    }

    /// What a stand-in says when it is asked something that it does not implement.
    pub fn answer(&self, selector: [u8; 4]) -> Bytes {
        self.answers.get(&selector).cloned().unwrap_or_default()
    }
}

/// Immutables and libraries change deployed code, but not its length or the hash of the source at its end.
fn fingerprint(code: &[u8]) -> (usize, Vec<u8>) {
    (code.len(), code[code.len().saturating_sub(64)..].to_vec())
}

fn made_up_answer(function: &alloy_json_abi::Function) -> Option<Bytes> {
    let answer =
        |output: &alloy_json_abi::Param| output.resolve().ok().filter(values::is_small).map(|ty| values::plain(&ty));
    Some(DynSolValue::Tuple(function.outputs.iter().map(answer).collect::<Option<_>>()?).abi_encode_params().into())
}
