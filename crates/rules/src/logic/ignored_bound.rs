use miesc_sema::ir::ExprKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "ignored-bound",
    weakness: "missing-slippage",
    explanation: "Reports a parameter that is named as a user's minimum, maximum or slippage, and is never used.\n\n\
        The user believes that they are protected, and the function accepts any price.",
    confidence: 0.6,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    let acts = || code.exprs.iter().any(|it| matches!(it.kind, ExprKind::External(_) | ExprKind::Internal(..)));
    if code.function.is_read_only() || code.function.kind != ast::FunctionKind::Function {
        return;
    }
    for param in code.body.main.params.iter().map(|&id| &code.body[id]) {
        // The IR drops the arguments of errors and of missing modifiers, so the text has the last word.
        let is_unused = || code.model.text(code.function.loc()).matches(param.name.as_str()).nth(1).is_none();
        if matches!(param.ty, Type::Int(_)) && is_named_as_bound(&param.name) && is_unused() && acts() {
            out.at(
                code.loc(param.span),
                format!("`{}` never uses `{}`, so it accepts any price", code.function.name(), param.name),
            )
            .severity(Medium);
        }
    }
}

/// `minOut`, `_amountOutMin`, `maxAmountIn` or `slippage`, but not `minter` or `maxLoss`.
fn is_named_as_bound(name: &str) -> bool {
    let name = name.trim_matches('_');
    let starts_with_word =
        |word| name.strip_prefix(word).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase));
    starts_with_word("min")
        || starts_with_word("minimum")
        || name.starts_with("maxAmount")
        || ["Min", "Minimum", "InMax", "lippage"].iter().any(|end| name.ends_with(end))
}
