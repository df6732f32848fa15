//! Each estimate against the gas that revm charges for the code of a real solc, with and without its optimizer.

use miesc_rules::GAS;
use revm::context::TxEnv;
use revm::database::InMemoryDB;
use revm::primitives::{Address, TxKind, U256, hex, keccak256};
use revm::state::AccountInfo;
use revm::{Context as EvmContext, ExecuteCommitEvm, MainBuilder, MainContext};
use serde_json::json;

use crate::npm::{SOLC, compile};
use crate::reviews::observe;
use crate::*;

const CALLER: Address = Address::repeat_byte(1);

/// A signature and the words of its arguments.
type Call<'a> = (&'a str, &'a [u64]);

fn source(members: &str) -> String {
    format!("pragma solidity {SOLC}; contract C {{ {members} }}")
}

/// The gas of the last call.
fn measure(members: &str, optimize: bool, calls: &[Call]) -> u64 {
    let settings =
        json!({ "optimizer": { "enabled": optimize }, "outputSelection": { "*": { "*": ["evm.bytecode.object"] } } });
    let (_, output) = compile(SOLC, [("C.sol".to_owned(), source(members))].into_iter(), settings);
    let code =
        output["contracts"]["C.sol"]["C"]["evm"]["bytecode"]["object"].as_str().unwrap_or_else(|| panic!("{output}"));

    let mut funded = InMemoryDB::default();
    funded.insert_account_info(CALLER, AccountInfo::from_balance(U256::from(u64::MAX)));
    let mut evm =
        EvmContext::mainnet().with_db(funded).modify_cfg_chained(|cfg| cfg.disable_nonce_check = true).build_mainnet();
    let mut send = |kind, data: Vec<u8>, wei: u8| {
        let result = evm
            .transact_commit(TxEnv {
                caller: CALLER,
                value: U256::from(wei),
                kind,
                data: data.into(),
                gas_limit: 1 << 24,
                ..TxEnv::default()
            })
            .unwrap();
        assert!(result.is_success(), "{result:?}");
        result
    };
    let address = send(TxKind::Create, hex::decode(code).unwrap(), 0).created_address().unwrap();
    let call = |&(signature, words): &Call| {
        let wei = if signature.starts_with("join") { 2 } else { 0 };
        let words = words.iter().flat_map(|&word| U256::from(word).to_be_bytes::<32>());
        send(TxKind::Call(address), keccak256(signature)[..4].iter().copied().chain(words).collect(), wei).tx_gas_used()
    };
    calls.iter().map(call).reduce(|_, last| last).unwrap()
}

/// The number that follows `words` in the advice of a check.
fn estimate(members: &str, check: &str, words: &str) -> u64 {
    let found = observe(&GAS, &Arc::new(Project::from_sources([("C.sol", source(members))])));
    let message = &found.iter().find(|it| it.check == check).unwrap_or_else(|| panic!("{found:?}")).message;
    message.split_once(words).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[track_caller]
fn assert_near(what: &str, estimated: u64, measured: u64) {
    println!("{what}: estimated {estimated}, measured {measured}");
    assert!(
        estimated <= 2 * measured && measured <= 2 * estimated,
        "{what}: estimated {estimated}, measured {measured}"
    );
}

/// The advice is to replace `from` by `to`, and saves its estimate `times` over in the last call.
fn assert_saves((check, words): (&str, &str), members: &str, (from, to): (&str, &str), calls: &[Call], times: u64) {
    for optimize in [false, true] {
        let saved = measure(members, optimize, calls) - measure(&members.replace(from, to), optimize, calls);
        assert_near(check, estimate(members, check, words), saved / times);
    }
}

#[test]
fn packing_saves_a_slot() {
    let members = "uint128 a; uint b; uint128 c; function set() external { a = 1; b = 2; c = 3; }";
    assert_saves(
        ("loose-packing", "about "),
        members,
        ("uint b; uint128 c;", "uint128 c; uint b;"),
        &[("set()", &[])],
        1,
    );
}

#[test]
fn a_constant_saves_a_cold_read() {
    assert_saves(
        ("could-be-constant", "up to "),
        "uint public fee = 3;",
        ("public", "public constant"),
        &[("fee()", &[])],
        1,
    );
}

#[test]
fn an_immutable_saves_a_cold_read() {
    let members = "address public owner; constructor() { owner = msg.sender; }";
    assert_saves(("could-be-immutable", "up to "), members, ("public", "public immutable"), &[("owner()", &[])], 1);
}

#[test]
fn a_local_copy_saves_warm_reads() {
    let members = "uint rate = 2; uint total; function run() external { uint sum; for (uint i; i < 101; i++) sum += rate; total = sum; }";
    let change =
        ("for (uint i; i < 101; i++) sum += rate;", "uint copy = rate; for (uint i; i < 101; i++) sum += copy;");
    assert_saves(("repeated-storage-read", "about "), members, change, &[("run()", &[])], 100);
    let members = "uint rate = 2; uint total; function run() external { require(rate > 1); total = rate; }";
    let change = ("require(rate > 1); total = rate;", "uint copy = rate; require(copy > 1); total = copy;");
    assert_saves(("repeated-storage-read", "about "), members, change, &[("run()", &[])], 1);
}

#[test]
fn calldata_saves_a_copy() {
    // The write lifts the transaction above EIP-7623's floor, which would hide the saving.
    let members = "uint total; function sum(uint[] memory all) external { uint s; for (uint i; i < all.length; i++) s += all[i]; total = s; }";
    let words: Vec<u64> = [32, 50].into_iter().chain(1..=50).collect();
    assert_saves(("could-be-calldata", "about "), members, ("memory", "calldata"), &[("sum(uint256[])", &words)], 50);
}

#[test]
fn loop_estimates_are_within_a_factor_of_two() {
    const ENTRIES: u64 = 50;
    let list = "address[] users; mapping(address => uint) stake; mapping(address => uint) reward; uint total; event Paid(address, uint);
        function join(address user) external payable { users.push(user); stake[user] = 5; payable(user).transfer(1); }";
    let each = |body: &str| format!("uint sum; for (uint i; i < users.length; i++) {{ {body} }} total = sum;");
    let accounts: Vec<_> = (0..ENTRIES).map(|index| [0x1000 + index]).collect();
    let calls: Vec<Call> =
        accounts.iter().map(|words| ("join(address)", &words[..])).chain([("run()", &[][..])]).collect();
    for body in [
        each("sum += stake[users[i]];"),
        each("stake[users[i]] += 1; emit Paid(users[i], 1);"),
        each("reward[users[i]] = 7;"),
        each("payable(users[i]).transfer(1);"),
    ] {
        let members = format!("{list} function run() external {{ {body} }}");
        let per_entry = (measure(&members, true, &calls) - 21_000) / ENTRIES;
        assert_near(&body, estimate(&members, "loop-gas-limit", "at about "), (1 << 24) / per_entry);
    }
}

#[test]
fn the_estimate_for_nested_loops_is_near_what_fits() {
    let list = "address[] users; uint total; function join(address user) external payable { users.push(user); }";
    let accounts: Vec<_> = (0..60).map(|index| [0x1000 + index]).collect();
    for inner in [
        "for (uint j = i + 1; j < users.length; j++) if (users[i] == users[j]) total++;",
        "for (uint j; j < users.length; j++) require(i == j || users[i] != users[j]);",
        "for (uint j; j < 40; j++) total += j;",
    ] {
        let members =
            format!("{list} function run() external {{ total = 1; for (uint i; i < users.length; i++) {inner} }}");
        let gas = |entries: usize| {
            let joins = accounts[..entries].iter().map(|words| ("join(address)", &words[..]));
            measure(&members, true, &joins.chain([("run()", &[][..])]).collect::<Vec<Call>>()) as f64
        };
        // The parabola through three measurements.
        let [low, middle, high] = [20, 40, 60].map(gas);
        let bend = (high - 2.0 * middle + low) / 800.0;
        let cost = |entries: f64| low + (entries - 20.0) * ((middle - low) / 20.0 + bend * (entries - 40.0));
        let fitting = (1..).find(|&entries| cost(entries as f64) > f64::from(1 << 24)).unwrap();
        assert_near(inner, estimate(&members, "loop-gas-limit", "at about "), fitting);
    }
}
