//! The standard interfaces of exchanges: where a call has its limit and its deadline.

use crate::prelude::*;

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

pub struct Trade {
    pub minimum: TermId,
    pub deadline: Option<TermId>,
}

pub fn trade(facts: &Facts, call: &Call) -> Option<Trade> {
    // Uniswap v3's router takes a struct.
    if call.is("exactInputSingle", 1) || call.is("exactInput", 1) {
        let minimum = field(facts, call.args[0], "amountOutMinimum")?;
        return Some(Trade { minimum, deadline: field(facts, call.args[0], "deadline") });
    }
    let &(.., minimum, deadline) = TRADES.iter().find(|&&(name, arguments, ..)| call.is(name, arguments))?;
    Some(Trade { minimum: call.args[minimum], deadline: deadline.map(|index| call.args[index]) })
}

fn field(facts: &Facts, record: TermId, name: &str) -> Option<TermId> {
    match facts.terms[record] {
        Term::With(_, key, value) if matches!(&facts.terms[key], Term::Field(field) if field == name) => Some(value),
        Term::With(rest, ..) => field(facts, rest, name),
        _ => None,
    }
}

/// Whether a call asks a pool for its price at this instant.
pub fn is_spot_quote(call: &Call) -> bool {
    [("getReserves", 0), ("slot0", 0), ("getAmountsOut", 2), ("getAmountsIn", 2), ("get_dy", 3)]
        .iter()
        .any(|&(name, arguments)| call.is(name, arguments))
}
