//! From a selector to the cheatcode that has it.

use std::sync::LazyLock;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{hex, keccak256};
use rustc_hash::FxHashMap;

use super::{
    Answer, Cheat, DONE, Failure, UNKNOWN, accounts, assertions, environment, expectations, files, json, mocks,
    senders, signing, text, transactions,
};
use crate::runtime::program::Build;

type Handler = fn(&mut Cheat, &str, &[DynSolValue]) -> Answer;

/// They measure, trace or concern forks, and change nothing that a contract can see.
const IDLE: &str = "<pauseGasMetering|resumeGasMetering|resetGasMetering|pauseTracing|resumeTracing>()
    breakpoint(string<|,bool>) sleep(uint256) allowCheatcodes(address) snapshotValue(<|string,>string,uint256)
    startSnapshotGas(string<|,string>) makePersistent(address<|[]|,address|,address,address>) revokePersistent(address<|[]>)";

const RUNS_PROGRAM: &str = "is refused, since it runs a program";
const NEEDS_NETWORK: &str = "is refused, since it needs a network";
const WRITES: &str = "is refused, since it writes files";
const REFUSED: [(&str, &str); 3] = [
    ("<ffi|tryFfi>(string[])", RUNS_PROGRAM),
    (
        "<createFork|createSelectFork>(string<|,uint256|,bytes32>) selectFork(uint256) activeFork()
        <rollFork|transact>(<|uint256,><uint256|bytes32>) rpc(string,string<|,string>) rpcUrl(string)
        <rpcUrls|rpcUrlStructs>() eth_getLogs(uint256,uint256,address,bytes32[])",
        NEEDS_NETWORK,
    ),
    (
        "<writeFile|writeLine|copyFile>(string,string) writeFileBinary(string,bytes) <removeFile|dumpState>(string)
        <createDir|removeDir>(string,bool) <writeJson|writeToml>(string,string<|,string>)",
        WRITES,
    ),
];

pub(super) struct Entry {
    pub name: String,
    params: DynSolType,
    /// Or else why it is refused.
    handler: Result<Handler, &'static str>,
}

static TABLE: LazyLock<FxHashMap<[u8; 4], Entry>> = LazyLock::new(|| {
    let groups: [(&str, Handler); 12] = [
        (accounts::SIGNATURES, accounts::run),
        (&assertions::signatures(), assertions::run),
        (&environment::signatures(), environment::run),
        (expectations::SIGNATURES, expectations::run),
        (files::SIGNATURES, files::run),
        (&json::signatures(), json::run),
        (mocks::SIGNATURES, mocks::run),
        (senders::SIGNATURES, senders::run),
        (signing::SIGNATURES, signing::run),
        (text::SIGNATURES, text::run),
        (transactions::SIGNATURES, transactions::run),
        (IDLE, |_, _, _| DONE),
    ];
    let handlers = groups.map(|(patterns, handler)| (patterns, Ok(handler)));
    let mut table = FxHashMap::default();
    for (patterns, handler) in handlers.into_iter().chain(REFUSED.map(|(patterns, why)| (patterns, Err(why)))) {
        for signature in patterns.split_whitespace().flat_map(expand) {
            let (name, params) = signature.split_at(signature.find('(').expect("a signature has parameters"));
            let params = if params == "()" { DynSolType::Tuple(Vec::new()) } else { params.parse().expect("types") };
            let selector = *keccak256(&signature).first_chunk().expect("a hash has 32 bytes");
            table.insert(selector, Entry { name: name.to_owned(), params, handler });
        }
    }
    table
});

/// `f(a<|,b>)` stands for `f(a)` and `f(a,b)`.
fn expand(pattern: &str) -> Vec<String> {
    let Some((before, (choices, after))) = pattern.split_once('<').and_then(|(a, b)| Some((a, b.split_once('>')?)))
    else {
        return vec![pattern.to_owned()];
    };
    choices.split('|').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

pub(super) fn find(selector: [u8; 4]) -> Option<&'static Entry> {
    TABLE.get(&selector)
}

/// The project's own `Vm` interface names those that we lack.
pub(super) fn name(build: &Build, selector: [u8; 4]) -> String {
    let known = find(selector).map(|entry| &entry.name).or_else(|| Some(&build.function(selector)?.name));
    known.cloned().unwrap_or_else(|| hex::encode_prefixed(selector))
}

impl Entry {
    pub(super) fn run(&self, cheat: &mut Cheat, data: &[u8]) -> Answer {
        let handler = self.handler.map_err(Failure::Unavailable)?;
        let args = match self.params.abi_decode_params(data) {
            _ if self.params.as_tuple().is_some_and(<[_]>::is_empty) => Vec::new(),
            Ok(DynSolValue::Tuple(args)) => args,
            Ok(_) => return Err(UNKNOWN),
            Err(_) => return Err("the arguments of the cheatcode cannot be decoded".into()),
        };
        cheat.cheats.transcribe_cheatcode(cheat.context, cheat.caller, &self.name, &args);
        handler(cheat, &self.name, &args)
    }
}
