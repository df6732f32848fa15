//! Cheatcodes that read and set accounts, the block, and snapshots of both.

use std::sync::Arc;

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{Address, B256, Bytes, U256};
use revm::context::JournalTr;
use revm::context_interface::journaled_state::account::JournaledAccountTr;
use revm::state::Bytecode;

use super::{Answer, CREATE2_DEPLOYER, Cheat, DONE, UNKNOWN, apply_block, one, word};
use crate::runtime::Context;
use crate::runtime::machine::{Outcome, commit};
use crate::runtime::state::State;

pub(super) const SIGNATURES: &str = "
    deal(address,uint256) etch(address,bytes) load(address,bytes32) store(address,bytes32,bytes32)
    <getNonce|resetNonce|getLabel|accesses>(address) <setNonce|setNonceUnsafe>(address,uint64) label(address,string)
    <warp|roll|fee|chainId|txGasPrice|difficulty|prevrandao>(uint256) prevrandao(bytes32) coinbase(address)
    setBlockhash(uint256,bytes32) <getBlockTimestamp|getBlockNumber|getChainId>()
    <record|stopRecord|recordLogs|getRecordedLogs>()
    computeCreateAddress(address,uint256) computeCreate2Address(bytes32,bytes32<|,address>)
    <snapshot|snapshotState|deleteSnapshots|deleteStateSnapshots>()
    <revertTo|revertToState|revertToAndDelete|revertToStateAndDelete|deleteSnapshot|deleteStateSnapshot>(uint256)";

/// A snapshot copies what the transaction has touched.
const WORK_OF_A_SNAPSHOT: usize = 256 << 10;

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    match (name, args) {
        ("deal", &[V::Address(account), V::Uint(balance, _)]) => set_balance(cheat.context, account, balance),
        ("etch", [V::Address(account), V::Bytes(code)]) => {
            let code = Bytecode::new_raw_checked(code.clone().into()).map_err(|_| "the code is malformed")?;
            set_code(cheat.context, *account, code);
            cheat.note_forged(*account, "etch");
        }
        ("load", &[V::Address(account), V::FixedBytes(slot, _)]) => {
            let Ok(_) = cheat.context.journaled_state.load_account(account);
            let Ok(value) = cheat.context.journaled_state.sload(account, slot.into());
            return one(word(value.data.into()));
        }
        ("store", &[V::Address(account), V::FixedBytes(slot, _), V::FixedBytes(value, _)]) => {
            let Ok(_) = cheat.context.journaled_state.load_account(account);
            let Ok(_) = cheat.context.journaled_state.sstore(account, slot.into(), value.into());
            cheat.note_forged(account, "store");
        }
        ("getNonce", &[V::Address(account)]) => return one(nonce(cheat.context, account)),
        ("setNonce" | "setNonceUnsafe", &[V::Address(account), V::Uint(new, _)]) => {
            if name == "setNonce" && new < nonce(cheat.context, account) {
                return Err("the new nonce is lower than the account's".into());
            }
            set_nonce(cheat.context, account, new.saturating_to());
        }
        ("resetNonce", &[V::Address(account)]) => {
            let is_contract = has_code(cheat.context, account);
            set_nonce(cheat.context, account, is_contract.into());
        }
        ("label", [V::Address(account), V::String(label)]) => {
            cheat.lasting_mut().labels.insert(*account, label.clone());
        }
        ("getLabel", [V::Address(account)]) => {
            return one(cheat.lasting().labels.get(account).cloned().unwrap_or_else(|| format!("unlabeled:{account}")));
        }
        ("computeCreateAddress", &[V::Address(from), V::Uint(nonce, _)]) => {
            return one(from.create(nonce.try_into().map_err(|_| "the nonce is too large")?));
        }
        ("computeCreate2Address", [V::FixedBytes(salt, _), V::FixedBytes(hash, _), from @ ..]) => {
            return one(from.first().and_then(V::as_address).unwrap_or(CREATE2_DEPLOYER).create2(salt, hash));
        }
        _ => return block(cheat, name, args),
    }
    DONE
}

fn block(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let too_large = |_| "the number is too large";
    match (name, args) {
        ("warp", &[V::Uint(time, _)]) => cheat.state().warp(time),
        ("roll", &[V::Uint(number, _)]) => cheat.state().roll(number),
        ("fee", &[V::Uint(fee, _)]) => cheat.lasting_mut().base_fee = fee.try_into().map_err(too_large)?,
        ("chainId", &[V::Uint(id, _)]) => cheat.lasting_mut().chain_id = Some(id.try_into().map_err(too_large)?),
        ("txGasPrice", &[V::Uint(price, _)]) => cheat.lasting_mut().gas_price = price.saturating_to(),
        ("difficulty" | "prevrandao", [value]) => cheat.lasting_mut().randao = value.as_word().unwrap_or_default(),
        ("coinbase", &[V::Address(account)]) => cheat.lasting_mut().coinbase = account,
        ("setBlockhash", &[V::Uint(number, _), V::FixedBytes(hash, _)]) => {
            cheat.lasting_mut().block_hashes.insert(number.try_into().map_err(too_large)?, hash);
        }
        ("getBlockTimestamp", []) => return one(cheat.state().time()),
        ("getBlockNumber", []) => return one(cheat.state().number()),
        ("getChainId", []) => return one(cheat.context.cfg.chain_id),
        _ => return records(cheat, name, args),
    }
    apply_block(cheat.context);
    DONE
}

fn records(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    match (name, args) {
        ("record", []) => (cheat.probe.notes_accesses, cheat.probe.accesses) = (true, Vec::new()),
        ("stopRecord", []) => cheat.probe.notes_accesses = false,
        ("accesses", &[V::Address(account)]) => {
            cheat.cheats.work += cheat.probe.accesses.len();
            // A write counts as a read too.
            let reads = cheat.probe.accesses.iter().filter(|(contract, ..)| *contract == account);
            let writes = reads.clone().filter(|(.., is_write)| *is_write);
            let slot = |&(_, slot, _): &(Address, U256, bool)| word(slot.into());
            return Ok(vec![V::Array(reads.map(slot).collect()), V::Array(writes.map(slot).collect())]);
        }
        ("recordLogs", []) => cheat.cheats.recorded_logs = Some(Vec::new()),
        ("getRecordedLogs", []) => {
            let logs = cheat.cheats.recorded_logs.as_mut().map(std::mem::take).unwrap_or_default();
            let entry = |log: &alloy_primitives::Log| {
                let topics = V::Array(log.topics().iter().copied().map(word).collect());
                V::Tuple(vec![topics, V::Bytes(log.data.data.to_vec()), V::Address(log.address)])
            };
            return one(V::Array(logs.iter().map(entry).collect()));
        }
        ("snapshot" | "snapshotState", []) => return one(U256::from(take_snapshot(cheat))),
        ("deleteSnapshots" | "deleteStateSnapshots", []) => cheat.lasting_mut().snapshots.fill(None),
        (_, &[V::Uint(id, _)]) => {
            let id = id.saturating_to::<usize>();
            let Some(snapshot) = cheat.lasting().snapshots.get(id).cloned().flatten() else { return one(false) };
            if name.starts_with("revert") {
                go_back(cheat, &snapshot);
            }
            if name.starts_with("delete") || name.ends_with("Delete") {
                cheat.lasting_mut().snapshots[id] = None;
            }
            return one(true);
        }
        _ => return Err(UNKNOWN),
    }
    DONE
}

/// With the changes of the transaction that is under way.
pub(super) fn state_so_far(context: &Context) -> State {
    let mut state = context.journaled_state.database.clone();
    commit(&mut state, &context.journaled_state.inner.state, &mut Outcome::default());
    state
}

fn take_snapshot(cheat: &mut Cheat) -> usize {
    let mut state = state_so_far(cheat.context);
    // Only accounts and the clock are taken back, and a chain of snapshots in snapshots would be dropped by recursion.
    state.cheats = Arc::default();
    cheat.cheats.work += WORK_OF_A_SNAPSHOT + state.own_bytes();
    let snapshots = &mut cheat.lasting_mut().snapshots;
    snapshots.push(Some(Arc::new(state)));
    snapshots.len() - 1
}

/// The accounts that the transaction has loaded stay loaded, since its open frames may still revert.
fn go_back(cheat: &mut Cheat, snapshot: &State) {
    let journal = &mut cheat.context.journaled_state;
    let failed = super::has_failed(&journal.inner.state);
    let mut restored = snapshot.clone();
    restored.cheats = Arc::clone(&journal.database.cheats);
    let before = std::mem::replace(&mut journal.database, restored);
    cheat.cheats.work += WORK_OF_A_SNAPSHOT + snapshot.own_bytes();
    cheat.cheats.replaced.get_or_insert(before);
    for (&address, account) in &mut journal.inner.state {
        if address == super::CHEATCODES && failed {
            continue;
        }
        account.info = snapshot.account(address).cloned().unwrap_or_default();
        account.unmark_created();
        account.unmark_created_locally();
        account.unmark_selfdestruct();
        account.unmark_selfdestructed_locally();
        for (&slot, value) in &mut account.storage {
            (value.original_value, value.present_value) = (snapshot.load(address, slot), snapshot.load(address, slot));
        }
    }
    apply_block(cheat.context);
}

pub(super) fn nonce(context: &mut Context, account: Address) -> u64 {
    let Ok(loaded) = context.journaled_state.load_account(account);
    loaded.info.nonce
}

pub(super) fn set_nonce(context: &mut Context, account: Address, nonce: u64) {
    let Ok(mut loaded) = context.journaled_state.load_account_mut(account);
    loaded.data.set_nonce(nonce);
}

pub(super) fn balance(context: &mut Context, account: Address) -> U256 {
    let Ok(loaded) = context.journaled_state.load_account(account);
    loaded.info.balance
}

pub(super) fn set_balance(context: &mut Context, account: Address, balance: U256) {
    let Ok(mut loaded) = context.journaled_state.load_account_mut(account);
    loaded.data.set_balance(balance);
}

pub(super) fn has_code(context: &mut Context, account: Address) -> bool {
    let Ok(loaded) = context.journaled_state.load_account(account);
    ![B256::ZERO, revm::primitives::KECCAK_EMPTY].contains(&loaded.info.code_hash)
}

pub(super) fn set_code(context: &mut Context, account: Address, code: Bytecode) {
    let Ok(_) = context.journaled_state.load_account_with_code(account);
    context.journaled_state.set_code(account, code);
}

/// Solidity would not call an account that has none.
pub(super) fn ensure_code(context: &mut Context, account: Address) {
    if !has_code(context, account) {
        // A second byte tells it from a stand-in, which answers everything.
        set_code(context, account, Bytecode::new_legacy(Bytes::from_static(&[0, 0])));
    }
}
