//! Pranks and broadcasts, which change who a call comes from.

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{Address, U256, uint};
use revm::context::JournalTr;
use revm::interpreter::{CallScheme, CreateScheme, FrameInput};

use super::{Answer, CREATE2_DEPLOYER, Cheat, DONE, UNKNOWN, accounts};
use crate::runtime::Context;

pub(super) const SIGNATURES: &str = "
    <prank|startPrank>(address<|,address><|,bool>) <broadcast|startBroadcast>(<|address|uint256>)
    <stopPrank|stopBroadcast|readCallers>()";

/// A script would run against a chain on which its sender has ether.
const SCRIPT_ETHER: U256 = uint!(1_000_000_000_000_000_000_000_U256);

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Senders(Vec<Disguise>);

/// It holds for the calls that one contract makes at one depth.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Disguise {
    depth: usize,
    wearer: Address,
    sender: Address,
    origin: Option<Address>,
    is_single: bool,
    is_broadcast: bool,
    covers_delegatecall: bool,
}

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let depth = cheat.depth();
    let (sender, origin) = match (name, args) {
        ("stopPrank", []) => {
            cheat.cheats.senders.0.retain(|it| it.is_broadcast || it.depth != depth);
            return DONE;
        }
        ("stopBroadcast", []) => {
            cheat.cheats.senders.0.retain(|it| !it.is_broadcast);
            return DONE;
        }
        ("readCallers", []) => return Ok(callers(cheat)),
        ("prank" | "startPrank", [V::Address(sender), rest @ ..]) => (*sender, rest.first().and_then(V::as_address)),
        ("broadcast" | "startBroadcast", _) => {
            let sender = broadcaster(cheat, args)?;
            (sender, Some(sender))
        }
        _ => return Err(UNKNOWN),
    };
    let disguise = Disguise {
        depth,
        wearer: cheat.caller,
        sender,
        origin,
        is_single: !name.starts_with("start"),
        is_broadcast: name.ends_with("roadcast"),
        covers_delegatecall: args.last() == Some(&V::Bool(true)),
    };
    cheat.cheats.senders.0.retain(|it| it.depth != depth);
    cheat.cheats.senders.0.push(disguise);
    DONE
}

fn broadcaster(cheat: &mut Cheat, args: &[V]) -> Result<Address, super::Failure> {
    let sender = match *args {
        [V::Address(sender)] => sender,
        [V::Uint(secret, _)] => cheat.key(secret)?.address(),
        _ => cheat.context.tx.caller,
    };
    if cheat.lasting().is_script && accounts::balance(cheat.context, sender).is_zero() {
        accounts::set_balance(cheat.context, sender, SCRIPT_ETHER);
        cheat.assume("the script's sender has 1000 ether".to_owned());
    }
    Ok(sender)
}

/// Foundry's `CallerMode`, and the sender and the origin of the next call.
fn callers(cheat: &Cheat) -> Vec<V> {
    let origin = cheat.context.tx.caller;
    let Some(it) = cheat.cheats.senders.0.iter().filter(|it| it.depth <= cheat.depth()).max_by_key(|it| it.depth)
    else {
        return vec![0_u8.into(), origin.into(), origin.into()];
    };
    let mode = if it.is_broadcast { 1_u8 } else { 3 } + u8::from(!it.is_single);
    vec![mode.into(), it.sender.into(), it.origin.unwrap_or(origin).into()]
}

impl Senders {
    /// Says whether the frame now comes from another.
    pub(super) fn apply(&self, context: &mut Context, depth: usize, input: &mut FrameInput) -> bool {
        let Some(it) = self.0.iter().find(|it| it.depth == depth) else { return false };
        match input {
            FrameInput::Call(call) if call.scheme == CallScheme::DelegateCall && it.covers_delegatecall => {
                (call.caller, call.target_address) = (it.sender, it.sender);
            }
            FrameInput::Call(call) if call.caller == it.wearer => {
                call.caller = it.sender;
                // Each broadcast call is a transaction of its own.
                if it.is_broadcast && !call.is_static {
                    let next = accounts::nonce(context, it.sender).saturating_add(1);
                    accounts::set_nonce(context, it.sender, next);
                }
            }
            FrameInput::Create(create) if create.caller() == it.wearer => {
                let uses_factory = it.is_broadcast && matches!(create.scheme(), CreateScheme::Create2 { .. });
                if uses_factory {
                    let Ok(_) = context.journaled_state.transfer(it.sender, CREATE2_DEPLOYER, create.value());
                    let next = accounts::nonce(context, it.sender).saturating_add(1);
                    accounts::set_nonce(context, it.sender, next);
                }
                create.set_call(if uses_factory { CREATE2_DEPLOYER } else { it.sender });
            }
            _ => return false,
        }
        let Ok(_) = context.journaled_state.load_account(it.sender);
        context.tx.caller = it.origin.unwrap_or(context.tx.caller);
        true
    }

    /// A frame that was opened at this depth has ended.
    pub(super) fn finish(&mut self, depth: usize) {
        self.0.retain(|it| !(it.is_single && it.depth == depth));
    }
}
