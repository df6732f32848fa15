//! A balance that changes before what has accrued on it is settled.

use miesc_findings::Check;
use miesc_sema::Facts;
use miesc_sema::term::{Op, Origin, Term, TermId};
use miesc_sema::trace::{Event, Write};

use super::Bug;
use super::case::{Case, Confirmed, Named};

const TIME: Origin = Origin::TIMESTAMP.union(Origin::BLOCK_NUMBER);
const BALANCE_CHANGE: (&str, &str) = ("change", "the statement that changes the balance");

pub(super) const CHECKPOINT_ORDER: Bug = Bug {
    check: Check {
        name: "checkpoint-order",
        weakness: "late-accrual",
        explanation: "A model finds a function that settles an account's rewards and changes its balance. It is \
            confirmed if the change comes first, and the rewards are then computed from the new balance.",
    },
    filter: |facts, step| accrual(facts, step).is_some_and(|write| facts.terms.keys(write.place).next().is_some()),
    scenario: "it settles an account's rewards, and changes that account's balance or stake",
    property: "The balance changes before the rewards are settled, so they are computed from the new balance.",
    roles: [BALANCE_CHANGE, ("checkpoint", "the statement that settles the rewards")],
    confirm: |case, roles| {
        let is_one_account = |change: &Write, accrual: &Write| {
            case.terms.keys(change.place).any(|key| case.terms.keys(accrual.place).any(|other| other == key))
        };
        late_accrual(case, roles, "rewards", &is_one_account)
    },
};

pub(super) const INTEREST_ORDER: Bug = Bug {
    check: Check {
        name: "interest-order",
        weakness: "late-accrual",
        explanation: "A model finds a function that accrues interest and changes a balance. It is confirmed if the \
            change comes first, and the interest for the time gone by is then computed from the new balance.",
    },
    filter: |facts, step| accrual(facts, step).is_some_and(|write| facts.terms.origin(write.value).intersects(TIME)),
    scenario: "it accrues interest, and changes a balance or a debt",
    property: "The balance changes before interest is accrued, so the interest is computed from the new balance.",
    roles: [BALANCE_CHANGE, ("accrual", "the statement that accrues the interest")],
    confirm: |case, roles| {
        late_accrual(case, roles, "interest", &|_, accrual| case.terms.origin(accrual.value).intersects(TIME))
    },
};

/// A write that adds a product or a quotient to its place.
fn accrual<'e>(facts: &Facts, step: &'e Event) -> Option<&'e Write> {
    let is_scaled = |term: TermId| matches!(facts.terms[term], Term::Binary(Op::Mul | Op::Div, ..));
    step.write().filter(|it| facts.accumulates(it) && facts.terms.ingredients(it.value).into_iter().any(is_scaled))
}

fn late_accrual<'f>(
    case: &Case<'f>,
    [change, settlement]: &[Named<'f>; 2],
    what: &str,
    is_kind: &dyn Fn(&Write, &Write) -> bool,
) -> Option<Confirmed<'f>> {
    let terms = &case.terms;
    // What has accrued is counted from a stored mark, which is then moved up.
    let counts_from_mark = |term| {
        let mark = terms.operands_of(Op::Sub, term).and_then(|(_, mark)| terms.loaded(mark));
        case.writes().any(|(_, write)| Some(write.place) == mark && !case.accumulates(write))
    };
    change.writes().filter(|(step, _)| case.is_open(step)).find_map(|(step, balance)| {
        let amount = case.change(Op::Add, balance).or(case.change(Op::Sub, balance))?;
        let is_late = |&(later, write): &(&Event, &Write)| {
            let accrued = accrual(case, later).and_then(|write| case.change(Op::Add, write));
            let parts = accrued.map(|accrued| terms.ingredients(accrued)).unwrap_or_default();
            later.id > step.id
                && parts.contains(&balance.value)
                && parts.into_iter().any(counts_from_mark)
                && is_kind(balance, write)
                && case.before(step).filter_map(Event::write).all(|earlier| earlier.place != write.place)
        };
        let (later, _) =
            settlement.writes().find(is_late).filter(|_| terms.origin(amount).intersects(Origin::CALLER))?;
        let (function, balance) = (case.function(), case.show(balance.place));
        Some(Confirmed {
            step,
            message: format!(
                "`{function}` changes `{balance}` first, and then computes past {what} from its new value"
            ),
            also: Some((later, "this should have come first")),
        })
    })
}
