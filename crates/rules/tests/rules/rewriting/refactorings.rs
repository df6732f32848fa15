//! Rewrites that say the same thing in another way.

use miesc_syntax::Span;
use miesc_syntax::ast::{
    Args, Contract, ContractKind, Expr, ExprKind, Mutability, StmtKind, UnaryOp, Variable, Visibility,
};

use super::editor::{Editor, EntryPoint, Nodes, functions, identifier};
use crate::renaming::STANDARD;

/// `function f(uint256 amountGiven) { uint256 amount = amountGiven * 1000; … }`
pub(super) fn scale_amounts(editor: &mut Editor) {
    // Before 0.8 the product would be a new overflow.
    if !editor.is_before_0_8() {
        derive_amounts(editor, "# * 1000");
    }
}

/// `function f(uint256 amountGiven) { uint256 amount = amountGiven - amountGiven / 100; … }`
pub(super) fn deduct_fee(editor: &mut Editor) {
    derive_amounts(editor, "# - # / 100");
}

/// Computes each amount by a formula, in which `#` is what the caller gave.
fn derive_amounts(editor: &mut Editor, formula: &str) {
    for entry in editor.entry_points() {
        // Another function that called it would have its own amount changed, but not its books.
        if is_used_in_file(editor, entry) {
            continue;
        }
        for (amount, param) in entry.amounts() {
            // A modifier's arguments cannot see a local variable.
            if uses(entry, amount).any(|span| span.start < entry.body.span.start) {
                continue;
            }
            let given = format!("{amount}Given");
            editor.replace(param.name.as_ref().unwrap().span, given.clone());
            editor.prepend_statement(entry.body, &format!("uint256 {amount} = {};", formula.replace('#', &given)));
        }
    }
}

/// `function f(address to) external { helper(to); } function helper(address to) private { … }`
pub(super) fn extract_helper(editor: &mut Editor) {
    for entry in editor.entry_points().into_iter().filter(|entry| !entry.body.stmts.is_empty()) {
        let helper = entry.fresh_name("helper");
        let arguments = entry.named_params().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        let params = declarations(editor, entry.named_params().map(|(_, param)| param));
        let mutability = match entry.function.mutability {
            Mutability::Pure => " pure",
            Mutability::View => " view",
            Mutability::NonPayable | Mutability::Payable => "",
        };
        let (keyword, returns) = match &entry.function.returns[..] {
            [] => ("", String::new()),
            returns => ("return ", format!(" returns ({})", declarations(editor, returns.iter()))),
        };
        let header = format!("function {helper}({params}) private{mutability}{returns}");
        editor.prepend_statement(entry.body, &format!("{keyword}{helper}({arguments}); }} {header} {{"));
    }
}

fn declarations<'a>(editor: &Editor, variables: impl Iterator<Item = &'a Variable>) -> String {
    variables.map(|variable| editor.flat_source(variable.span)).collect::<Vec<_>>().join(", ")
}

/// `function f(Arguments calldata given) { … given.to … given.amount … }`
pub(super) fn pass_struct(editor: &mut Editor) {
    let mut entry_points = editor.entry_points();
    entry_points.retain(|&entry| may_change_signature(editor, entry) && params_can_be_fields(entry));
    let location = if editor.is_before_0_8() { "memory" } else { "calldata" };
    if editor.is_before_0_8() {
        // Old compilers take a struct only in a public function, and only with the second encoder.
        entry_points.retain(|entry| entry.function.visibility != Some(Visibility::External));
        if !entry_points.is_empty() {
            editor.append_item("pragma experimental ABIEncoderV2;");
        }
    }
    for entry in entry_points {
        let mut fields = String::new();
        for (name, param) in entry.named_params() {
            fields += &format!("{} {name}; ", editor.flat_source(param.ty.span));
            for span in uses(entry, name) {
                editor.replace(span, format!("given.{name}"));
            }
        }
        let (record, params) = (entry.fresh_name("Arguments"), &entry.function.params);
        editor.append_member(entry.contract, &format!("struct {record} {{ {fields}}}"));
        let all_params = Span::new(params[0].span.start, params[params.len() - 1].span.end);
        editor.replace(all_params, format!("{record} {location} given"));
    }
}

/// A signature is fixed if a standard, an interface, a base contract or a caller in the file depends on it.
fn may_change_signature(editor: &Editor, entry: EntryPoint) -> bool {
    let Some(name) = &entry.function.name else { return false };
    let mut interfaces = editor.contracts().filter(|contract| contract.kind == ContractKind::Interface);
    !STANDARD.contains(&name.name.as_str())
        && !entry.function.is_virtual
        && entry.function.overrides.is_none()
        && !interfaces.any(|interface| declares(interface, &name.name))
        && !is_used_in_file(editor, entry)
}

fn declares(contract: &Contract, name: &str) -> bool {
    functions(contract).filter_map(|function| function.name.as_ref()).any(|declared| declared.name == name)
}

/// Whether any function mentions the entry point's name.
fn is_used_in_file(editor: &Editor, entry: EntryPoint) -> bool {
    let Some(name) = &entry.function.name else { return false };
    let mut exprs = editor.contracts().flat_map(functions).flat_map(|function| Nodes::of(function).exprs);
    exprs.any(|expr| match &expr.kind {
        ExprKind::Ident(used) => *used == name.name,
        ExprKind::Member { member, .. } => member.name == name.name,
        _ => false,
    })
}

/// Assembly cannot name a field, a field in calldata cannot be assigned, and a local variable may hide a parameter.
fn params_can_be_fields(entry: EntryPoint) -> bool {
    let nodes = Nodes::of(entry.function);
    let can_be_field = |(name, _): (&str, &Variable)| {
        let same_name = nodes.variables.iter().filter_map(|it| it.name.as_ref()).filter(|it| it.name == name);
        same_name.count() == 1 && !nodes.exprs.iter().any(|expr| assigns(expr, name))
    };
    entry.named_params().count() > 0
        && entry.named_params().all(can_be_field)
        && !nodes.stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Assembly(_)))
}

fn assigns(expr: &Expr, name: &str) -> bool {
    match &expr.kind {
        ExprKind::Assign { target, .. } => is_part_of(target, name),
        ExprKind::Unary { op: UnaryOp::Not | UnaryOp::BitNot | UnaryOp::Negate | UnaryOp::Plus, .. } => false,
        ExprKind::Unary { operand, .. } => is_part_of(operand, name),
        _ => false,
    }
}

fn is_part_of(target: &Expr, name: &str) -> bool {
    match &target.kind {
        ExprKind::Member { base, .. } | ExprKind::Index { base, .. } => is_part_of(base, name),
        ExprKind::Tuple(parts) => parts.iter().flatten().any(|part| is_part_of(part, name)),
        _ => identifier(target) == Some(name),
    }
}

fn uses(entry: EntryPoint, name: &str) -> impl Iterator<Item = Span> {
    let exprs = Nodes::of(entry.function).exprs.into_iter();
    exprs.filter(move |expr| identifier(expr) == Some(name)).map(|expr| expr.span)
}

const TOLERANT_LIBRARY: &str = "library TolerantERC20 { \
    function safeTransfer(address token, address to, uint256 value) internal { \
        invoke(token, abi.encodeWithSignature(\"transfer(address,uint256)\", to, value)); } \
    function safeTransferFrom(address token, address from, address to, uint256 value) internal { \
        invoke(token, abi.encodeWithSignature(\"transferFrom(address,address,uint256)\", from, to, value)); } \
    function safeApprove(address token, address spender, uint256 value) internal { \
        invoke(token, abi.encodeWithSignature(\"approve(address,uint256)\", spender, value)); } \
    function invoke(address token, bytes memory data) private { \
        (bool ok, bytes memory answer) = token.call(data); \
        require(ok && (answer.length == 0 ? token.code.length > 0 : abi.decode(answer, (bool)))); } }";

/// `TolerantERC20.safeTransfer(address(token), to, amount);`, for a transfer that is required or unchecked.
pub(super) fn use_safe_erc20(editor: &mut Editor) {
    if editor.is_before_0_8() {
        return;
    }
    let contracts = editor.contracts().filter(|contract| contract.kind != ContractKind::Library);
    let mut is_library_used = false;
    for stmt in contracts.flat_map(functions).flat_map(|function| Nodes::of(function).stmts) {
        let StmtKind::Expr(expr) = &stmt.kind else { continue };
        if let Some(safe_call) = safe_form(editor, required(expr).unwrap_or(expr)) {
            editor.replace(expr.span, safe_call);
            is_library_used = true;
        }
    }
    if is_library_used {
        editor.append_item(TOLERANT_LIBRARY);
    }
}

/// The condition of a `require`.
fn required(expr: &Expr) -> Option<&Expr> {
    let ExprKind::Call { callee, args: Args::Positional(args) } = &expr.kind else { return None };
    if identifier(callee) == Some("require") { args.first() } else { None }
}

fn safe_form(editor: &Editor, call: &Expr) -> Option<String> {
    let ExprKind::Call { callee, args: Args::Positional(args) } = &call.kind else { return None };
    let ExprKind::Member { base: token, member } = &callee.kind else { return None };
    let function = match (member.name.as_str(), args.len()) {
        ("transfer", 2) => "safeTransfer",
        ("transferFrom", 3) => "safeTransferFrom",
        ("approve", 2) => "safeApprove",
        _ => return None,
    };
    // A low-level call would hide which of the file's own contracts or libraries is meant.
    if editor.contracts().any(|it| it.kind != ContractKind::Interface && declares(it, &member.name)) {
        return None;
    }
    let args = args.iter().map(|arg| editor.flat_source(arg.span)).collect::<Vec<_>>().join(", ");
    Some(format!("TolerantERC20.{function}(address({}), {args})", editor.flat_source(token.span)))
}
