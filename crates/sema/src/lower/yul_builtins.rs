//! The EVM's instructions, in the IR's terms.

use std::ops::Range;

use miesc_syntax::ast::BinaryOp;

use super::*;
use crate::model::Int;

/// Gives the operands back if the instruction is not known, or takes some from the stack.
pub(super) fn instruction(name: &str, mut args: Vec<Expr>, span: Span) -> Result<Expr, Vec<Expr>> {
    let word = |kind| Ok(typed(kind, Type::WORD, span));
    if let (Some(env), []) = (environment(name), args.as_slice()) {
        return word(ExprKind::Env(env));
    }
    if let (Some(op), [_, _]) = (operator(name), args.as_slice()) {
        // Shifts take the distance first.
        let first = Box::new(args.remove(usize::from(matches!(op, BinaryOp::Shl | BinaryOp::Shr))));
        let ty = Type::Int(Int { signed: matches!(name, "sdiv" | "smod" | "sar"), bits: 256 });
        return Ok(typed(ExprKind::Binary(op, Arithmetic::Assembly, first, Box::new(args.remove(0))), ty, span));
    }
    args.get_mut(address_positions(name)).into_iter().flatten().for_each(mark_as_address);
    let data = || typed(ExprKind::Env(Env::Data), Type::Bytes, span);
    match (name, args.len()) {
        ("iszero", 1) => word(ExprKind::Not(Box::new(args.remove(0)))),
        ("not", 1) => {
            let ones = Box::new(typed(ExprKind::Const(U256::MAX), Type::WORD, span));
            word(ExprKind::Binary(BinaryOp::BitXor, Arithmetic::Modular, Box::new(args.remove(0)), ones))
        }
        ("pop", 1) => Ok(args.remove(0)),
        ("sload" | "tload", 1) => word(ExprKind::Slot { slot: Box::new(args.remove(0)), transient: name == "tload" }),
        ("sstore" | "tstore", 2) => {
            let slot = ExprKind::Slot { slot: Box::new(args.remove(0)), transient: name == "tstore" };
            word(ExprKind::Assign { target: Box::new(typed(slot, Type::WORD, span)), value: Box::new(args.remove(0)) })
        }
        ("calldataload", 1) => word(ExprKind::Index(Box::new(data()), Box::new(args.remove(0)))),
        ("selfbalance", 0) => {
            word(ExprKind::Builtin(Builtin::Balance, vec![typed(ExprKind::Env(Env::This), Type::Address, span)]))
        }
        ("call" | "callcode", 7) | ("delegatecall" | "staticcall", 6) => Ok(call(name, args, span)),
        ("create", 3) | ("create2", 4) => {
            let value = Some(args.remove(0));
            let payload = Payload::Memory(args.remove(0), args.remove(0));
            let call = External { kind: CallKind::Create, target: None, payload, value, gas: None, output: None };
            word(ExprKind::External(Box::new(call)))
        }
        ("extcodecopy", 4) => Ok(effect(Effect::MemoryCopy, args.split_off(1), span)),
        _ => match (function(name, args.len()), side_effect(name, args.len())) {
            (Some(Builtin::Other), _) => Ok(other(name, args, Type::WORD, span)),
            (Some(builtin), _) => word(ExprKind::Builtin(builtin, args)),
            (_, Some(kind)) => Ok(effect(kind, args, span)),
            _ => Err(args),
        },
    }
}

/// Which operands of an instruction are addresses and lengths in memory, call data or storage.
fn address_positions(name: &str) -> Range<usize> {
    match name {
        "mload" | "mstore" | "mstore8" | "calldataload" | "sload" | "sstore" | "tload" | "tstore" => 0..1,
        "keccak256" | "sha3" | "return" | "revert" | "log0" | "log1" | "log2" | "log3" | "log4" => 0..2,
        "calldatacopy" | "codecopy" | "mcopy" | "returndatacopy" => 0..3,
        "create" | "create2" => 1..3,
        "extcodecopy" => 1..4,
        "delegatecall" | "staticcall" => 2..6,
        "call" | "callcode" => 3..7,
        _ => 0..0,
    }
}

/// `mload(add(list, mul(i, 32)))` computes no amount.
fn mark_as_address(expr: &mut Expr) {
    if let ExprKind::Binary(op, arithmetic, left, right) = &mut expr.kind
        && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl | BinaryOp::BitAnd)
    {
        *arithmetic = Arithmetic::Modular;
        mark_as_address(left);
        mark_as_address(right);
    }
}

fn call(name: &str, mut args: Vec<Expr>, span: Span) -> Expr {
    let kind = match name {
        "call" => CallKind::Call,
        "staticcall" => CallKind::Static,
        _ => CallKind::Delegate,
    };
    let takes_value = args.len() == 7;
    let (gas, target) = (Some(args.remove(0)), Some(args.remove(0)));
    let value = takes_value.then(|| args.remove(0));
    let payload = Payload::Memory(args.remove(0), args.remove(0));
    let (output, size) = (args.remove(0), args.remove(0));
    let output = (!matches!(size.kind, ExprKind::Const(size) if size.is_zero())).then_some(output);
    typed(ExprKind::External(Box::new(External { kind, target, payload, value, gas, output })), Type::Bool, span)
}

fn environment(name: &str) -> Option<Env> {
    Some(match name {
        "caller" => Env::Sender,
        "calldatasize" => Env::DataSize,
        "callvalue" => Env::Value,
        "origin" => Env::Origin,
        "gasprice" => Env::GasPrice,
        "gas" => Env::GasLeft,
        "address" => Env::This,
        "timestamp" => Env::Timestamp,
        "number" => Env::Number,
        "coinbase" => Env::Coinbase,
        "difficulty" | "prevrandao" => Env::Randao,
        "gaslimit" => Env::GasLimit,
        "basefee" | "blobbasefee" => Env::BaseFee,
        "chainid" => Env::ChainId,
        "msize" => Env::FreeMemory,
        _ => return None,
    })
}

fn operator(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "add" => BinaryOp::Add,
        "sub" => BinaryOp::Sub,
        "mul" => BinaryOp::Mul,
        "div" | "sdiv" => BinaryOp::Div,
        "mod" | "smod" => BinaryOp::Mod,
        "exp" => BinaryOp::Pow,
        "shl" => BinaryOp::Shl,
        "shr" | "sar" => BinaryOp::Shr,
        "and" => BinaryOp::BitAnd,
        "or" => BinaryOp::BitOr,
        "xor" => BinaryOp::BitXor,
        "eq" => BinaryOp::Eq,
        "lt" | "slt" => BinaryOp::Lt,
        "gt" | "sgt" => BinaryOp::Gt,
        _ => return None,
    })
}

fn function(name: &str, operands: usize) -> Option<Builtin> {
    Some(match (name, operands) {
        ("balance", 1) => Builtin::Balance,
        ("blockhash", 1) => Builtin::BlockHash,
        ("extcodesize" | "extcodehash", 1) => Builtin::CodeSize,
        ("codesize", 0) | ("blobhash" | "clz", 1) | ("byte" | "signextend", 2) | ("addmod" | "mulmod", 3) => {
            Builtin::Other
        }
        _ => return None,
    })
}

fn side_effect(name: &str, operands: usize) -> Option<Effect> {
    Some(match (name, operands) {
        ("revert", 2) | ("invalid", 0) => Effect::Revert,
        ("return", 2) | ("stop", 0) => Effect::Halt,
        ("selfdestruct" | "suicide", 1) => Effect::SelfDestruct,
        ("log0" | "log1" | "log2" | "log3" | "log4", 2..) => Effect::Emit,
        ("mload", 1) => Effect::MemoryLoad,
        ("mstore", 2) => Effect::MemoryStore,
        ("keccak256" | "sha3", 2) => Effect::MemoryHash,
        ("calldatacopy", 3) => Effect::CalldataCopy,
        ("mstore8", 2) | ("mcopy" | "codecopy", 3) => Effect::MemoryCopy,
        ("returndatasize", 0) | ("returndatacopy", 3) => Effect::ReturnData,
        _ => return None,
    })
}
