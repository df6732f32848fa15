//! The standard interfaces of exchanges: where a call has its limit and its deadline.

use crate::model::Type;
use crate::term::{Term, TermId};
use crate::trace::Call;
use crate::{Facts, U256};

/// A function, its number of arguments, the position of the least that it may return, and that of its deadline.
const TRADES: [(&str, usize, usize, Option<usize>); 17] = [
    // Uniswap v2's router
    ("swapExactTokensForTokens", 5, 1, Some(4)),
    ("swapExactTokensForETH", 5, 1, Some(4)),
    ("swapExactETHForTokens", 4, 0, Some(3)),
    ("swapExactTokensForTokensSupportingFeeOnTransferTokens", 5, 1, Some(4)),
    ("swapExactTokensForETHSupportingFeeOnTransferTokens", 5, 1, Some(4)),
    ("swapExactETHForTokensSupportingFeeOnTransferTokens", 4, 0, Some(3)),
    ("addLiquidity", 8, 4, Some(7)),
    ("addLiquidityETH", 6, 2, Some(5)),
    ("removeLiquidity", 7, 3, Some(6)),
    ("removeLiquidityETH", 6, 2, Some(5)),
    // Uniswap v1
    ("ethToTokenSwapInput", 2, 0, Some(1)),
    ("tokenToEthSwapInput", 3, 1, Some(2)),
    // Curve
    ("exchange", 4, 3, None),
    ("exchange_underlying", 4, 3, None),
    ("add_liquidity", 2, 1, None),
    ("remove_liquidity_one_coin", 3, 2, None),
    // Balancer v1
    ("swapExactAmountIn", 5, 3, None),
];

/// A function whose last argument is a struct, its number of arguments, and the field for the least that it may return.
const REQUESTS: [(&str, usize, &str); 5] = [
    // Uniswap v3's router and position manager
    ("exactInput", 1, "amountOutMinimum"),
    ("exactInputSingle", 1, "amountOutMinimum"),
    ("decreaseLiquidity", 1, "amount0Min"),
    ("increaseLiquidity", 1, "amount0Min"),
    // Balancer v2
    ("exitPool", 4, "minAmountsOut"),
];

pub struct Trade {
    pub minimum: TermId,
    pub deadline: Option<TermId>,
}

pub fn trade(facts: &Facts, call: &Call) -> Option<Trade> {
    if let Some(&(_, arguments, minimum)) = REQUESTS.iter().find(|&&(name, arguments, _)| call.is(name, arguments)) {
        let of_request = |name| field(facts, call, arguments - 1, name);
        return Some(Trade { minimum: of_request(minimum)?, deadline: of_request("deadline") });
    }
    // Balancer v2's vault. A Uniswap v2 pair has a `swap` of four arguments too.
    if call.is("swap", 4) && field(facts, call, 0, "poolId").is_some() {
        // In a swap for an exact output the limit is the most to pay, and the largest number is no limit.
        let minimum = if facts.terms.constant(call.args[2]) == Some(U256::MAX) { TermId::ZERO } else { call.args[2] };
        return Some(Trade { minimum, deadline: Some(call.args[3]) });
    }
    let &(.., minimum, deadline) = TRADES.iter().find(|&&(name, arguments, ..)| call.is(name, arguments))?;
    Some(Trade { minimum: call.args[minimum], deadline: deadline.map(|index| call.args[index]) })
}

/// A field of an argument, if the function has made that struct itself.
fn field(facts: &Facts, call: &Call, position: usize, name: &str) -> Option<TermId> {
    let mut record = call.args[position];
    while let Term::With(rest, key, value) = facts.terms[record] {
        if matches!(&facts.terms[key], Term::Field(field) if field == name) {
            return Some(value);
        }
        record = rest;
    }
    let &Type::Struct(declared) = facts.model[call.declaration?].params.get(position)? else { return None };
    let is_unset = record == TermId::ZERO && facts.model[declared].fields.iter().any(|(field, _)| field == name);
    is_unset.then_some(TermId::ZERO)
}

/// Whether a call asks a pool for its price at this instant.
pub fn is_spot_quote(call: &Call) -> bool {
    [("getReserves", 0), ("slot0", 0), ("getAmountsOut", 2), ("getAmountsIn", 2), ("get_dy", 3)]
        .iter()
        .any(|&(name, arguments)| call.is(name, arguments))
}

/// Whether a call asks a pool for its price over time, which one transaction cannot move.
pub fn is_average(call: &Call) -> bool {
    call.is("observe", 1) || call.is("price0CumulativeLast", 0) || call.is("price1CumulativeLast", 0)
}

/// Whether a call only simulates a trade, although it is not `view`, as those to Uniswap's quoters and Balancer's queries do.
pub fn is_simulation(call: &Call) -> bool {
    const SIMULATIONS: [&str; 8] = [
        "quoteExactInput",
        "quoteExactInputSingle",
        "quoteExactOutput",
        "quoteExactOutputSingle",
        "queryBatchSwap",
        "queryExit",
        "queryJoin",
        "querySwap",
    ];
    call.name.as_deref().is_some_and(|name| SIMULATIONS.contains(&name))
}
