//! Solidity's global variables and functions.

use miesc_syntax::ast::BinaryOp;

use super::meaning::Meaning;
use super::*;

const NAMESPACES: [&str; 4] = ["abi", "block", "msg", "tx"];

pub(super) fn is_global(name: &str) -> bool {
    NAMESPACES.contains(&name) || variable(name).is_some() || function(name).is_some()
}

pub(super) fn global(name: Name, span: Span) -> Meaning {
    match variable(&name) {
        Some((env, ty)) => Meaning::Value(typed(ExprKind::Env(env), ty, span)),
        None => Meaning::Global(name),
    }
}

fn variable(name: &str) -> Option<(Env, Type)> {
    Some(match name {
        "msg.sender" => (Env::Sender, Type::Address),
        "msg.value" => (Env::Value, Type::WORD),
        "msg.data" => (Env::Data, Type::Bytes),
        "msg.sig" => (Env::Signature, Type::FixedBytes(4)),
        "msg.gas" => (Env::GasLeft, Type::WORD),
        "tx.origin" => (Env::Origin, Type::Address),
        "tx.gasprice" => (Env::GasPrice, Type::WORD),
        "now" | "block.timestamp" => (Env::Timestamp, Type::WORD),
        "block.number" => (Env::Number, Type::WORD),
        "block.coinbase" => (Env::Coinbase, Type::Address),
        "block.difficulty" | "block.prevrandao" => (Env::Randao, Type::WORD),
        "block.gaslimit" => (Env::GasLimit, Type::WORD),
        "block.basefee" | "block.blobbasefee" => (Env::BaseFee, Type::WORD),
        "block.chainid" => (Env::ChainId, Type::WORD),
        _ => return None,
    })
}

enum Function {
    Pure(Builtin, Type),
    Effect(Effect),
    Reads(Env),
    /// `addmod` and `mulmod`
    Modular,
}

fn function(name: &str) -> Option<Function> {
    Some(match name {
        "require" => Function::Effect(Effect::Require),
        "assert" => Function::Effect(Effect::Assert),
        "revert" => Function::Effect(Effect::Revert),
        "selfdestruct" | "suicide" => Function::Effect(Effect::SelfDestruct),
        "log0" | "log1" | "log2" | "log3" | "log4" => Function::Effect(Effect::Emit),
        "gasleft" => Function::Reads(Env::GasLeft),
        "addmod" | "mulmod" => Function::Modular,
        "keccak256" | "sha3" | "sha256" => Function::Pure(Builtin::Hash, Type::FixedBytes(32)),
        "ripemd160" => Function::Pure(Builtin::Hash, Type::FixedBytes(20)),
        "ecrecover" => Function::Pure(Builtin::Recover, Type::Address),
        "blockhash" | "block.blockhash" => Function::Pure(Builtin::BlockHash, Type::FixedBytes(32)),
        "blobhash" => Function::Pure(Builtin::Other, Type::FixedBytes(32)),
        "erc7201" => Function::Pure(Builtin::Hash, Type::WORD),
        "abi.encode" => Function::Pure(Builtin::Encode, Type::Bytes),
        "abi.encodePacked" | "concat" => Function::Pure(Builtin::EncodePacked, Type::Bytes),
        "abi.encodeWithSelector" | "abi.encodeWithSignature" | "abi.encodeCall" => {
            Function::Pure(Builtin::EncodeCall, Type::Bytes)
        }
        "abi.decode" => Function::Pure(Builtin::Decode, Type::Unknown),
        _ => return None,
    })
}

pub(super) fn call(name: &str, mut args: Vec<Expr>, span: Span) -> Expr {
    match function(name) {
        None => unknown(args, span),
        Some(Function::Reads(env)) => typed(ExprKind::Env(env), Type::WORD, span),
        Some(Function::Modular) => {
            let modulus = Box::new(args.pop().unwrap_or_else(|| number(0, span)));
            let operands = Box::new(other(name, args, Type::WORD, span));
            typed(ExprKind::Binary(BinaryOp::Mod, Arithmetic::Modular, operands, modulus), Type::WORD, span)
        }
        Some(Function::Effect(kind)) => {
            // A message explains a failure, and takes no part in a call that succeeds.
            match kind {
                Effect::Require => args.truncate(1),
                Effect::Revert => args.clear(),
                _ => {}
            }
            effect(kind, args, span)
        }
        Some(Function::Pure(builtin, mut ty)) => {
            if builtin == Builtin::Decode {
                ty = args.pop().map_or(ty, |types| types.ty);
            }
            // Of `token.transfer` only the selector is encoded.
            if builtin == Builtin::EncodeCall
                && let Some(Expr { kind: ExprKind::Record(fields), .. }) = args.first_mut()
                && let Some((_, selector)) = fields.pop()
            {
                args[0] = selector;
            }
            if name == "abi.encodeCall"
                && let Some(last) = args.pop_if(|last| matches!(last.ty, Type::Tuple(_)))
            {
                match last.kind {
                    ExprKind::Tuple(parts) => args.extend(parts.into_iter().flatten()),
                    _ => args.push(last),
                }
            }
            typed(ExprKind::Builtin(builtin, args), ty, span)
        }
    }
}
