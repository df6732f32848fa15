//! Known bugs of solc, each with a test for the code that can meet it. Names and versions are from solc's `bugs.json`.

use ir::{Effect, ExprKind};
use miesc_syntax::{Span, VersionRange};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "compiler-bug",
    weakness: "compiler-bug",
    explanation: "Reports code of a kind that a known bug of an allowed compiler translates wrongly.\n\n\
        It is Low when every allowed compiler has the bug, and Informational when only some do. It lets pass a bug \
        that needs the optimizer or the IR, if the project's settings turn that off.",
    confidence: 0.4,
    query: Query::Project(check),
};

struct Bug {
    name: &'static str,
    versions: &'static str,
    needs: fn(&File) -> bool,
    construct: &'static str,
    find: fn(&Code) -> Option<Span>,
}

const ALWAYS: fn(&File) -> bool = |_| true;
const LEGACY: fn(&File) -> bool = |file| file.compiler.via_ir != Some(true);
const VIA_IR: fn(&File) -> bool = |file| file.compiler.via_ir == Some(true);
const OPTIMIZER: fn(&File) -> bool = |file| file.compiler.optimizer != Some(false);

const BUGS: [Bug; 8] = [
    Bug {
        name: "TransientStorageClearingHelperCollision",
        versions: ">=0.8.28 <0.8.34",
        needs: VIA_IR,
        construct: "`delete` of a transient variable",
        find: transient_delete,
    },
    Bug {
        name: "StorageWriteRemovalBeforeConditionalTermination",
        versions: ">=0.8.13 <0.8.17",
        needs: |file| VIA_IR(file) && OPTIMIZER(file),
        construct: "`return` or `stop` in assembly",
        find: halt,
    },
    Bug {
        name: "AbiReencodingHeadOverflowWithStaticArrayCleanup",
        versions: ">=0.5.8 <0.8.16",
        needs: ALWAYS,
        construct: "a fixed `calldata` array that is encoded after a dynamic value",
        find: trailing_array,
    },
    Bug {
        name: "DirtyBytesArrayToStorage",
        versions: "<0.8.15",
        needs: LEGACY,
        construct: "`push()` on `bytes`",
        find: empty_push,
    },
    Bug {
        name: "InlineAssemblyMemorySideEffects",
        versions: ">=0.8.13 <0.8.15",
        needs: |file| LEGACY(file) && OPTIMIZER(file),
        construct: "assembly that only writes constants to memory",
        find: isolated_store,
    },
    Bug {
        name: "NestedCalldataArrayAbiReencodingSizeValidation",
        versions: ">=0.5.8 <0.8.14",
        needs: ALWAYS,
        construct: "a nested `calldata` array that is encoded again",
        find: nested_array,
    },
    Bug {
        name: "SignedImmutables",
        versions: ">=0.6.5 <0.8.9",
        needs: ALWAYS,
        construct: "a short signed immutable beside assembly",
        find: signed_immutable,
    },
    Bug {
        name: "KeccakCaching",
        versions: "<0.8.3",
        needs: OPTIMIZER,
        construct: "hashes of different constant lengths in assembly",
        find: uneven_hashes,
    },
];

fn check(model: &Model, _: &Overview, out: &mut Sink) {
    let ranges = BUGS.each_ref().map(|bug| VersionRange::parse(bug.versions).unwrap_or_default());
    let mut places: [Vec<(Loc, bool)>; BUGS.len()] = Default::default();
    for function in model.functions.iter().filter(|it| it.ast.body.is_some() && model.file(it.site.file).in_scope) {
        let file = model.file(function.site.file);
        let mut code = None;
        for ((bug, range), places) in BUGS.iter().zip(&ranges).zip(&mut places) {
            let affected = file.versions.intersect(range);
            if !affected.is_empty() && (bug.needs)(file) {
                let code = code.get_or_insert_with(|| Code::new(model, function));
                places.extend((bug.find)(code).map(|span| (Loc::new(file.id, span), affected == file.versions)));
            }
        }
    }
    for (bug, places) in BUGS.iter().zip(places) {
        let Some((&(first, _), others)) = places.split_first() else { continue };
        let is_certain = places.iter().any(|&(_, is_certain)| is_certain);
        out.at(first, format!("solc {} can miscompile {} ({})", bug.versions, bug.construct, bug.name))
            .severity(if is_certain { Low } else { Informational })
            .list(others.iter().map(|&(loc, _)| (loc, "and this".to_owned())));
    }
}

impl Code<'_> {
    fn find(&self, test: impl Fn(&ExprKind) -> bool) -> Option<Span> {
        self.exprs.iter().find(|expr| test(&expr.kind)).map(|expr| expr.span)
    }

    fn is_calldata(&self, expr: &ir::Expr) -> bool {
        let mut params = self.function.ast.params.iter().zip(&self.body.main.params);
        params.any(|(param, &local)| {
            param.location == Some(ast::DataLocation::Calldata)
                && matches!(expr.kind, ExprKind::Local(id) if id == local)
        })
    }

    fn encoding(&self, test: impl Fn(&[ir::Expr]) -> bool) -> Option<Span> {
        self.find(|kind| match kind {
            ExprKind::Builtin(ir::Builtin::Encode | ir::Builtin::EncodeCall, args)
            | ExprKind::Effect(Effect::Emit, args) => test(args),
            ExprKind::External(call) => matches!(&call.payload, ir::Payload::Named { args, .. } if test(args)),
            _ => false,
        })
    }

    fn assembly(&self) -> impl Iterator<Item = &ast::yul::Block> {
        let stmts = self.function.ast.body.iter().flat_map(|body| &body.stmts);
        stmts.filter_map(|stmt| if let ast::StmtKind::Assembly(block) = &stmt.kind { Some(block) } else { None })
    }
}

fn transient_delete(code: &Code) -> Option<Span> {
    let is_transient = |target: &ir::Expr| matches!(target.kind, ExprKind::State(id) if code.model[id].ast.storage == ast::Storage::Transient);
    code.find(|kind| matches!(kind, ExprKind::Delete(target) if is_transient(target)))
}

fn halt(code: &Code) -> Option<Span> {
    code.find(|kind| matches!(kind, ExprKind::Effect(Effect::Halt, _))).filter(|_| !code.function.is_entry())
}

fn trailing_array(code: &Code) -> Option<Span> {
    let is_fixed_words = |ty: &Type| matches!(ty, Type::Array { element, dynamic: false } if matches!(**element, Type::WORD | Type::FixedBytes(32)));
    code.encoding(|args| matches!(args, [before @ .., last] if is_fixed_words(&last.ty) && code.is_calldata(last) && before.iter().any(|it| it.ty.has_dynamic_length())))
}

fn nested_array(code: &Code) -> Option<Span> {
    let is_nested =
        |ty: &Type| matches!(ty, Type::Array { element, .. } if matches!(**element, Type::Array { dynamic: true, .. }));
    code.encoding(|args| args.iter().any(|arg| is_nested(&arg.ty) && code.is_calldata(arg)))
}

fn empty_push(code: &Code) -> Option<Span> {
    code.find(|kind| matches!(kind, ExprKind::Push(list, None) if list.ty == Type::Bytes))
}

fn isolated_store(code: &Code) -> Option<Span> {
    use ast::yul::{Expr, ExprKind, StmtKind};
    let stores_constant = |stmt: &ast::yul::Stmt| {
        matches!(&stmt.kind, StmtKind::Expr(Expr { kind: ExprKind::Call { function, args }, .. })
            if function.name == "mstore" && args.iter().all(|arg| matches!(arg.kind, ExprKind::Number(_) | ExprKind::String(_))))
    };
    code.assembly()
        .find(|block| !block.stmts.is_empty() && block.stmts.iter().all(stores_constant))
        .map(|block| block.span)
}

fn signed_immutable(code: &Code) -> Option<Span> {
    let is_affected = |id: VariableId| {
        code.model[id].ast.storage == ast::Storage::Immutable
            && matches!(code.model[id].ty, Type::Int(int) if int.signed && int.bits < 256)
    };
    code.assembly().next().and_then(|_| code.find(|kind| matches!(kind, &ExprKind::State(id) if is_affected(id))))
}

fn uneven_hashes(code: &Code) -> Option<Span> {
    let lengths = code.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Effect(Effect::MemoryHash, args) if let ExprKind::Const(length) = args.get(1)?.kind => {
            Some((length.saturating_to::<u64>(), expr.span))
        }
        _ => None,
    });
    let mut lengths: Vec<_> = lengths.collect();
    lengths.sort();
    lengths
        .windows(2)
        .find(|pair| pair[0].0 != pair[1].0 && pair[0].0.div_ceil(32) == pair[1].0.div_ceil(32))
        .map(|pair| pair[1].1)
}
