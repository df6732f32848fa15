//! A test's calls and logs, without those of its own machinery.

use std::sync::LazyLock;

use alloy_dyn_abi::{DynSolType, DynSolValue, EventExt, JsonAbiExt};
use alloy_primitives::{Address, Log, U256, keccak256};
use revm::interpreter::CallScheme;
use rustc_hash::FxHashMap;

use crate::runtime::cheats::{CHEATCODES, CONSOLE};
use crate::runtime::program::{Build, Site};
use crate::runtime::revert;
use crate::runtime::tracer::{Failure, Frame, Traced, Tracer};
use crate::worlds::fixture::TEST_CONTRACT;

pub struct Line {
    /// Zero for what the test itself does.
    pub depth: usize,
    pub kind: LineKind,
}

pub enum LineKind {
    /// `function` is `None` for a creation, and empty for a plain payment.
    Call {
        from: Address,
        to: Address,
        function: Option<String>,
        args: Vec<DynSolValue>,
        value: U256,
        ok: bool,
    },
    /// In seconds.
    Wait(u64),
    /// It completes "the call", as in "reverts with `Unauthorized`". The first site with a line is where.
    Failure {
        reason: String,
        sites: Vec<Site>,
    },
    Event {
        name: String,
        args: Vec<DynSolValue>,
    },
    Console(Vec<DynSolValue>),
}

/// A frame that has begun and not ended.
struct Open {
    is_shown: bool,
    /// All within it is hidden.
    is_muted: bool,
    failure: Option<Line>,
}

/// Those of the set-up, which has `moves` calls and creations, and the rest. `times` has the time of each move.
pub(super) fn lines(build: &Build, tracer: &Tracer, moves: usize, times: &[U256]) -> (Vec<Line>, Vec<Line>) {
    let (mut lines, mut start, mut seen) = (Vec::new(), None, 0);
    let (mut open, mut stages) = (Vec::<Open>::new(), vec![TEST_CONTRACT]);
    for entry in &tracer.entries {
        let (Traced::Frame(Frame { depth, .. }) | Traced::Log { depth, .. }) = entry;
        lines.extend(open.drain(open.len().min(*depth)..).rev().filter_map(|it| it.failure));
        let (depth, is_muted) = (open.iter().filter(|it| it.is_shown).count(), open.iter().any(|it| it.is_muted));
        let frame = match entry {
            Traced::Log { log, .. } => {
                lines.extend(event(build, log).map(|kind| Line { depth, kind }));
                continue;
            }
            Traced::Frame(frame) => frame,
        };
        let is_aside = [CHEATCODES, CONSOLE].contains(&frame.target);
        let is_unpranked = depth == 0 && stages.contains(&frame.caller);
        let is_stage = frame.depth == 0 || is_unpranked && frame.scheme.is_some() && is_stage(tracer, frame.target);
        let is_shown = !is_aside
            && !is_stage
            && !is_muted
            && frame.scheme != Some(CallScheme::DelegateCall)
            && (!frame.is_static || frame.failure.is_some());
        stages.extend(is_stage.then_some(frame.target));
        let failure =
            frame.failure.as_ref().filter(|_| is_shown).map(|it| Line { depth: depth + 1, kind: failure(build, it) });
        open.push(Open { is_shown, is_muted: is_aside || frame.is_static && !is_shown && !is_stage, failure });
        if frame.target == CONSOLE {
            lines.extend(console(&frame.data).map(|args| Line { depth, kind: LineKind::Console(args) }));
        } else if is_shown {
            if depth == 0 && !frame.is_static {
                start = start.or((seen == moves).then_some(lines.len()));
                lines.extend(wait_before(seen, times).map(|kind| Line { depth, kind }));
                seen += 1;
            }
            lines.push(Line { depth, kind: call(build, frame) });
        }
    }
    lines.extend(open.into_iter().rev().filter_map(|it| it.failure));
    let attack = lines.split_off(start.unwrap_or_default());
    (lines, attack)
}

fn wait_before(index: usize, times: &[U256]) -> Option<LineKind> {
    let waited = times.get(index)?.checked_sub(times[index.checked_sub(1)?])?;
    (!waited.is_zero()).then(|| LineKind::Wait(waited.saturating_to()))
}

/// A contract of the test's that uses cheatcodes, and so makes calls as others.
fn is_stage(tracer: &Tracer, contract: Address) -> bool {
    let cheats =
        |entry: &Traced| matches!(entry, Traced::Frame(it) if it.caller == contract && it.target == CHEATCODES);
    contract == TEST_CONTRACT || tracer.entries.iter().any(cheats)
}

fn call(build: &Build, frame: &Frame) -> LineKind {
    let known = frame.data.first_chunk().and_then(|&selector| build.function(selector));
    let args = known.and_then(|it| it.abi_decode_input(&frame.data[4..]).ok()).unwrap_or_default();
    let unknown = || frame.data.get(..4).map(alloy_primitives::hex::encode_prefixed).unwrap_or_default();
    let function = frame.scheme.map(|_| known.map_or_else(unknown, |it| it.name.clone()));
    LineKind::Call {
        from: frame.caller,
        to: frame.target,
        function,
        args,
        value: frame.value,
        ok: frame.failure.is_none(),
    }
}

fn failure(build: &Build, Failure { halt, output, reverted }: &Failure) -> LineKind {
    let sites = reverted.iter().flat_map(|it| it.pcs.map(|pc| Site { program: it.program, pc: pc as usize }));
    LineKind::Failure {
        reason: revert::describe_end(build, *halt, output),
        sites: sites.filter(|it| it.pc > 0).collect(),
    }
}

fn event(build: &Build, log: &Log) -> Option<LineKind> {
    let events = build.programs.iter().flat_map(|program| program.abi.events());
    let mut candidates = events.filter(|event| log.topics().first() == Some(&event.selector()));
    candidates.find_map(|event| {
        let decoded = event.decode_log(&log.data).ok()?;
        let (mut indexed, mut body) = (decoded.indexed.into_iter(), decoded.body.into_iter());
        let args = event.inputs.iter().filter_map(|it| if it.indexed { indexed.next() } else { body.next() });
        Some(LineKind::Event { name: event.name.clone(), args: args.collect() })
    })
}

/// The arguments of a `console.log`.
fn console(data: &[u8]) -> Option<Vec<DynSolValue>> {
    static TYPES: LazyLock<FxHashMap<[u8; 4], DynSolType>> = LazyLock::new(|| {
        let mut lists: Vec<String> = ["int256", "bytes", "bytes32", "string,int256"].map(String::from).into();
        let mut longest = vec![String::new()];
        for _ in 0..4 {
            let longer = |list: &String| ["uint256", "string", "bool", "address"].map(|ty| format!("{list},{ty}"));
            longest = longest.iter().flat_map(longer).collect();
            lists.extend(longest.iter().map(|list| list[1..].to_owned()));
        }
        let entry = |list: &String| {
            Some((*keccak256(format!("log({list})")).first_chunk()?, format!("({list})").parse().ok()?))
        };
        lists.iter().filter_map(entry).collect()
    });
    let (selector, args) = data.split_first_chunk::<4>()?;
    TYPES.get(selector)?.abi_decode_params(args).ok()?.as_tuple().map(<[_]>::to_vec)
}
