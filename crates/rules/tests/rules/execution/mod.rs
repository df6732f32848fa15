//! Traces against the EVM: every write and call that a function makes on revm must be in its trace.

mod generate;

use std::collections::BTreeSet;

use generate::{ENTRY_POINTS, Generator, MAX_MARKS, NEIGHBOURS};
use miesc_sema::term::Term;
use miesc_sema::trace::{Entry, EventKind};
use miesc_sema::{Facts, Model};
use revm::context::TxEnv;
use revm::database::InMemoryDB;
use revm::handler::MainnetContext;
use revm::primitives::{Address, Log, TxKind, U256, hex, keccak256};
use revm::state::EvmStorageSlot;
use revm::{Context as EvmContext, ExecuteCommitEvm, ExecuteEvm, MainBuilder, MainContext, MainnetEvm};
use serde_json::{Value, json};

use crate::npm::{SOLC, compile};
use crate::*;

const SEEDS: std::ops::Range<u64> = 0..12;
/// Each argument takes the values below this.
const ARGUMENTS: u64 = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    /// A write to `marks[n]`.
    Mark(usize),
    /// A call or a creation whose first argument is this number.
    Call(usize),
    /// A write to any other variable that has a fixed slot.
    Write(String),
}

#[test]
fn every_executed_write_and_call_is_in_the_trace() {
    let contracts: String = SEEDS.map(|seed| Generator::contract(&format!("Main{seed}"), seed)).collect();
    let source = format!("pragma solidity {SOLC}; {NEIGHBOURS} {contracts}");
    let output = compiled(&source);
    let project = Project::from_sources([("Main.sol", source)]);
    let model = Model::build(&project);

    let (mut faults, mut checked) = (Vec::new(), 0);
    for contract in model.contracts.iter().filter(|contract| contract.name().starts_with("Main")) {
        let compiled = &output[contract.name().as_str()];
        let facts = Facts::of(&model, contract.id);
        for (index, executed) in execute(compiled).into_iter().enumerate() {
            let entry = facts.entries.iter().find(|entry| facts.name(entry.id) == format!("run{index}")).unwrap();
            assert!(!entry.truncated && entry.unfollowed.is_empty(), "{}.run{index} has a gap", contract.name());
            checked += executed.len();
            let missing: Vec<_> = executed.difference(&traced(&facts, entry)).cloned().collect();
            if !missing.is_empty() {
                faults.push(format!(
                    "{}.run{index} lacks {missing:?}\n{}",
                    contract.name(),
                    model.text(model[entry.function.unwrap()].loc())
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(checked > 20 * ENTRY_POINTS * SEEDS.count(), "only {checked} steps were executed");
}

#[test]
fn each_corner_case_that_the_evm_reaches_is_in_the_trace_or_a_gap() {
    let source = include_str!("corners.sol");
    let output = compiled(source);
    let project = Project::from_sources([("Main.sol", source)]);
    let model = Model::build(&project);

    let reached = Step::Write("reached".into());
    let mut faults = Vec::new();
    for (name, compiled) in output.as_object().unwrap() {
        if compiled["evm"]["methodIdentifiers"].get("run()").is_none() {
            continue;
        }
        let (mut evm, address) = deploy(compiled);
        let outcome = evm.transact(transaction(TxKind::Call(address), keccak256("run()")[..4].to_vec())).unwrap();
        let first_slot = outcome.state[&address].storage.get(&U256::ZERO);
        assert!(outcome.result.is_success() && first_slot.is_some_and(|it| it.present_value.bit(0)), "{name}");

        let facts = Facts::of(&model, model.contracts.iter().find(|it| it.name() == name).unwrap().id);
        let entry = facts.entries.iter().find(|entry| facts.name(entry.id) == "run").unwrap();
        let is_gap = !entry.unfollowed.is_empty();
        if is_gap != name.starts_with("Gap") || !is_gap && !traced(&facts, entry).contains(&reached) {
            faults.push(format!("{name}, with gaps {:?}: {}", entry.unfollowed, facts.print(entry)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// solc's output for each contract, by name.
fn compiled(source: &str) -> Value {
    let wanted = ["evm.bytecode.object", "evm.methodIdentifiers", "storageLayout"];
    let settings = json!({ "outputSelection": { "*": { "*": wanted } } });
    let (_, mut output) = compile(SOLC, [("Main.sol".to_owned(), source.to_owned())].into_iter(), settings);
    assert!(output["contracts"]["Main.sol"].is_object(), "{:#}", output["errors"]);
    output["contracts"]["Main.sol"].take()
}

fn traced(facts: &Facts, entry: &Entry) -> BTreeSet<Step> {
    let terms = &facts.terms;
    let number = |term| terms.constant(term).map(|number| number.to());
    let step = |kind: &EventKind| match kind {
        EventKind::Call(call) => number(*call.args.first()?).map(Step::Call),
        EventKind::Write(write) => {
            match (facts.model[terms.variable(write.place)?].name().as_str(), &terms[write.place]) {
                ("marks", &Term::Part(_, index)) => number(index).map(Step::Mark),
                (name, _) => Some(Step::Write(name.into())),
            }
        }
        _ => None,
    };
    facts.events_of(entry.id).iter().filter_map(|event| step(&event.kind)).collect()
}

fn transaction(kind: TxKind, data: Vec<u8>) -> TxEnv {
    TxEnv { caller: Address::repeat_byte(1), kind, data: data.into(), gas_limit: 1 << 30, ..TxEnv::default() }
}

fn deploy(compiled: &Value) -> (MainnetEvm<MainnetContext<InMemoryDB>>, Address) {
    let context = EvmContext::mainnet().with_db(InMemoryDB::default()).modify_cfg_chained(|cfg| {
        cfg.disable_nonce_check = true;
        cfg.limit_contract_code_size = Some(usize::MAX / 2);
        cfg.tx_gas_limit_cap = Some(u64::MAX);
    });
    let mut evm = context.build_mainnet();
    let code = hex::decode(compiled["evm"]["bytecode"]["object"].as_str().unwrap()).unwrap();
    let address = evm.transact_commit(transaction(TxKind::Create, code)).unwrap().created_address().unwrap();
    (evm, address)
}

/// By entry point: the steps of all its transactions that succeed. Each starts in the state that the last one left.
fn execute(compiled: &Value) -> Vec<BTreeSet<Step>> {
    let (mut evm, address) = deploy(compiled);
    let mut executed = vec![BTreeSet::new(); ENTRY_POINTS];
    for arguments in 0..ARGUMENTS * ARGUMENTS {
        for (index, steps) in executed.iter_mut().enumerate() {
            let words = [arguments / ARGUMENTS, arguments % ARGUMENTS].map(|word| U256::from(word).to_be_bytes::<32>());
            let data = [&keccak256(format!("run{index}(uint256,uint256)"))[..4], &words[0], &words[1]].concat();
            let outcome = evm.transact(transaction(TxKind::Call(address), data)).unwrap();
            if outcome.result.is_success() {
                let (call_backs, notes): (Vec<_>, Vec<&Log>) =
                    outcome.result.logs().iter().partition(|log| log.address == address);
                steps.extend(notes.iter().map(|log| Step::Call(U256::from_be_slice(&log.data.data).to())));
                let changed = outcome.state[&address].changed_storage_slots();
                let writes = changed.flat_map(|(&slot, change)| writes_in(&compiled["storageLayout"], slot, change));
                // What a call back writes is in the trace of the entry point that it calls.
                steps.extend(writes.filter(|step| call_backs.is_empty() || matches!(step, Step::Mark(_))));
            }
            evm.commit(outcome.state);
        }
    }
    executed
}

/// The variables whose bytes in a slot have changed, by solc's own layout.
fn writes_in(layout: &Value, slot: U256, change: &EvmStorageSlot) -> Vec<Step> {
    if slot < U256::from(MAX_MARKS) {
        return vec![Step::Mark(slot.to())];
    }
    let Ok(slot) = u32::try_from(slot) else { return Vec::new() };
    let changed_bytes = (change.original_value ^ change.present_value).to_le_bytes::<32>();
    let number = |text: &Value| text.as_str().unwrap().parse::<usize>().unwrap();
    let is_changed = |variable: &&Value| {
        let start = 32 * number(&variable["slot"]) + variable["offset"].as_u64().unwrap() as usize;
        let size = number(&layout["types"][variable["type"].as_str().unwrap()]["numberOfBytes"]);
        (0..32).any(|byte| changed_bytes[byte] != 0 && (start..start + size).contains(&(32 * slot as usize + byte)))
    };
    let variables = layout["storage"].as_array().unwrap().iter().filter(is_changed);
    variables.map(|variable| Step::Write(variable["label"].as_str().unwrap().into())).collect()
}
