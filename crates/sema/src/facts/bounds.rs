//! Ranges and order between values, from types and from the conditions of a step.
//!
//! A checked-arithmetic library needs no special case: inlined, it is an operation and a condition like any other.

use super::{Comparison, Facts, Ratio, Rounding};
use crate::U256;
use crate::ir::{Builtin, Env};
use crate::memo::Memo;
use crate::model::Int;
use crate::term::{Op, Origin, Sort, Term, TermId};
use crate::trace::{Arithmetic, Event};

/// How many conditions in a row an argument may rest on.
const STEPS: u32 = 3;

/// More than all the ether there is, in wei.
const ETHER: Int = Int::unsigned(96);
/// More than any time, block number or length.
const COUNT: Int = Int::unsigned(40);
/// What an amount in storage or from another contract is taken to stay below, as Uniswap v2 takes it.
const AMOUNT: Int = Int::unsigned(112);

/// What is known at one step of any transaction that succeeds, if no call back changes what was checked.
pub struct Bounds<'f> {
    facts: &'f Facts<'f, 'f>,
    event: &'f Event,
    /// Pairs where the first is at most the second, and whether it is strictly less.
    order: Vec<(TermId, TermId, bool)>,
    nonzero: Vec<TermId>,
    /// From shifts, masks and conversions.
    ceilings: Vec<(TermId, U256)>,
    /// Whether amounts that the caller does not pass are taken to be moderate, and rates to be at most their scale.
    assumes: bool,
    /// By term and steps left. Conditions on a long calculation lead to the same parts of it by many ways.
    maxima: Memo<(TermId, u32), U256>,
    orderings: Memo<(TermId, TermId, u32), bool>,
}

impl<'f> Facts<'f, 'f> {
    /// What plausibly holds: stored amounts are taken to be moderate, and a stored rate to be at most its scale.
    pub fn bounds(&'f self, event: &'f Event) -> Bounds<'f> {
        let (order, nonzero, ceilings, maxima, orderings) = Default::default();
        let mut bounds = Bounds { facts: self, event, order, nonzero, ceilings, assumes: true, maxima, orderings };
        for (atom, holds) in self.literals(event.arm) {
            let Some(comparison) = self.comparison_in(self.terms.earlier(atom), holds) else { continue };
            self.ceilings(comparison, &mut bounds.ceilings);
            match comparison {
                Comparison::Order { less, more, is_strict } => bounds.order.push((less, more, is_strict)),
                Comparison::Equal(left, right) => bounds.order.extend([(left, right, false), (right, left, false)]),
                Comparison::Different(value, TermId::ZERO) => bounds.nonzero.push(value),
                Comparison::Different(..) => {}
            }
        }
        bounds
    }

    /// Only what types, conditions and the chain's own limits on ether, time and length show.
    pub fn proved_bounds(&'f self, event: &'f Event) -> Bounds<'f> {
        Bounds { assumes: false, ..self.bounds(event) }
    }
}

impl Bounds<'_> {
    /// The most that an unsigned value plausibly is: what a caller passes may be anything, and the rest is moderate.
    pub fn max(&self, term: TermId) -> U256 {
        self.max_within(self.facts.terms.earlier(term), STEPS)
    }

    fn max_within(&self, term: TermId, steps: u32) -> U256 {
        self.maxima.get((term, steps), || self.derive_max(term, steps))
    }

    fn derive_max(&self, term: TermId, steps: u32) -> U256 {
        let terms = &self.facts.terms;
        let max = |term| self.max_within(term, steps);
        let of_sort = match terms.sort(term) {
            Sort::Int(int) if self.has_one_type(term) => int.max(),
            Sort::Bool => U256::ONE,
            Sort::Address => Int::unsigned(160).max(),
            _ => U256::MAX,
        };
        let of_shape = match terms[term] {
            Term::Const(value) => return value,
            Term::Env(Env::Value) | Term::Apply(Builtin::Balance, _) => ETHER.max(),
            Term::Env(_) | Term::Part(_, TermId::LENGTH) => COUNT.max(),
            Term::Load(place) => self.stored_max(place),
            Term::Narrow(_, inner) => max(inner),
            _ if let Some(ratio) = self.facts.ratio(term) => self.max_of_ratio(&ratio, steps),
            Term::Choice(condition, then, otherwise) => {
                match terms.operands_of(Op::Lt, positive(self.facts, condition)) {
                    Some(sides) if self.is_minimum(condition, sides, then, otherwise) => max(then).min(max(otherwise)),
                    _ => max(then).max(max(otherwise)),
                }
            }
            _ if let Some(whole) = self.rounded_from(term) => max(whole),
            Term::Varying(_, initial) if self.is_counter(term) => max(initial).max(COUNT.max()),
            // A sum of the caller's amounts is as large as they like.
            Term::Varying(..) if !self.assumes || terms.origin(term).contains(Origin::ARGUMENT) => U256::MAX,
            Term::Varying(_, initial) => max(initial).max(COUNT.max()),
            Term::Binary(op, left, right) => match op {
                Op::Add => max(left).saturating_add(max(right)),
                Op::Mul => max(left).saturating_mul(max(right)),
                Op::Pow => max(left).saturating_pow(max(right)),
                Op::Shl => max(left).saturating_shl(max(right).saturating_to()),
                Op::Sub if self.may_go_below_zero(term) => U256::MAX,
                Op::Sub => max(left),
                Op::Div => max(left) / self.min(right).max(U256::ONE),
                Op::Shr => max(left).wrapping_shr(self.min(right).saturating_to()),
                Op::Mod => max(left).min(max(right).saturating_sub(U256::ONE)),
                Op::BitAnd => max(left).min(max(right)),
                Op::BitOr | Op::BitXor => U256::MAX.wrapping_shr(max(left).max(max(right)).leading_zeros()),
                _ => U256::MAX,
            },
            _ if !self.assumes => U256::MAX,
            _ if self.is_paid_in(term) => AMOUNT.max(),
            _ if terms.origin(term).intersects(Origin::ARGUMENT | Origin::GIVEN | Origin::HASHED | Origin::ENTROPY) => {
                U256::MAX
            }
            _ => AMOUNT.max(),
        };
        let limits = self.order.iter().filter(|&&(less, ..)| steps > 0 && self.contains_addend(less, term));
        let limit = |&(_, more, strictly): &_| self.max_within(more, steps - 1).saturating_sub(U256::from(strictly));
        let ceilings = self.ceilings.iter().filter(|&&(capped, _)| self.contains_addend(capped, term));
        limits.map(limit).chain(ceilings.map(|&(_, most)| most)).fold(of_sort.min(of_shape), U256::min)
    }

    /// A term's sort is the first type that it was used with, which in `small ? few : many` is that of `few`.
    fn has_one_type(&self, term: TermId) -> bool {
        let terms = &self.facts.terms;
        match terms[terms.unfolded(term)] {
            Term::Choice(..) => false,
            Term::Varying(_, initial) => terms.constant(initial).is_some(),
            Term::Binary(..) => self.assumes,
            _ => true,
        }
    }

    /// `unchecked { left = had - spent; }`, with no `require(spent <= had)`. The assumed bounds leave wraps aside.
    fn may_go_below_zero(&self, difference: TermId) -> bool {
        let terms = &self.facts.terms;
        let is_covered = |operation: &Arithmetic| {
            let sides = (terms.earlier(operation.right), terms.earlier(operation.left));
            self.order.iter().any(|&(less, more, _)| (less, more) == sides) || self.is_rechecked(operation)
        };
        let mut operations = self.facts.events_of(self.event.entry).iter().filter_map(Event::arithmetic);
        !self.assumes && operations.any(|it| it.wraps && terms.earlier(it.result) == difference && !is_covered(it))
    }

    /// In `x * part / whole`, with `part <= whole`, the result is at most `x`, however it rounds.
    fn max_of_ratio(&self, ratio: &Ratio, steps: u32) -> U256 {
        let max = |term| self.max_within(term, steps);
        let [x, y] = ratio.factors;
        let (product, divisor) = (max(x).saturating_mul(max(y)), self.min(ratio.divisor).max(U256::ONE));
        let most = if ratio.rounding == Rounding::Down { product / divisor } else { product.div_ceil(divisor) };
        let is_fraction = |part| steps > 0 && self.is_plainly_at_most(part, ratio.divisor);
        let scaled_down = ratio.factor_pairs().into_iter().filter(|&(_, part)| is_fraction(part));
        scaled_down.map(|(scaled, _)| max(scaled)).fold(most, U256::min)
    }

    /// By one condition, or as `whole - x` or `whole + x`. It asks for no maximum, which would lead in circles.
    fn is_plainly_at_most(&self, part: TermId, whole: TermId) -> bool {
        let terms = &self.facts.terms;
        self.contains_addend(whole, part)
            || terms
                .operands_of(Op::Sub, part)
                .is_some_and(|(from, _)| self.is_plainly_at_most(from, whole) && !self.may_go_below_zero(part))
            || self.order.iter().any(|&(less, more, _)| more == whole && self.contains_addend(less, part))
    }

    /// `i++` or `i--`
    fn is_counter(&self, varying: TermId) -> bool {
        let terms = &self.facts.terms;
        terms.next_round(varying).is_some_and(|next| match terms[next] {
            Term::Binary(Op::Add | Op::Sub, from, step) => from == varying && terms.constant(step).is_some(),
            _ => false,
        })
    }

    /// The `x` of `x / n * n`.
    fn rounded_from(&self, term: TermId) -> Option<TermId> {
        let (left, right) = self.facts.terms.operands_of(Op::Mul, term)?;
        let whole = |quotient, factor| self.facts.terms.operands_of(Op::Div, quotient).filter(|it| it.1 == factor);
        whole(left, right).or(whole(right, left)).map(|(whole, _)| whole)
    }

    /// A bound on a sum or a product bounds its parts, if the operation is itself known not to wrap.
    fn contains_addend(&self, whole: TermId, part: TermId) -> bool {
        let is_safe = |result| {
            let mut operations = self.facts.events_of(self.event.entry).iter().filter_map(Event::arithmetic);
            operations.any(|operation| {
                self.facts.terms.earlier(operation.result) == result
                    && (!operation.wraps || self.is_rechecked(operation))
            })
        };
        let contains = |left, right| self.contains_addend(left, part) || self.contains_addend(right, part);
        self.facts.terms.unfolded(whole) == self.facts.terms.unfolded(part)
            || matches!(self.facts.terms[whole], Term::Binary(Op::Add | Op::Mul, left, right)
                if part < whole && contains(left, right) && is_safe(whole))
    }

    /// Nobody can pay in more of a token than there is.
    fn is_paid_in(&self, amount: TermId) -> bool {
        let mut payments = self.facts.payments_in(self.event.entry);
        payments.any(|(event, payment)| {
            self.facts.terms.earlier(payment.amount) == amount
                && payment.from != TermId::THIS
                && self.facts.compatible(event.arm, self.event.arm)
        })
    }

    fn stored_max(&self, place: TermId) -> U256 {
        let terms = &self.facts.terms;
        if terms.is_length(place) {
            return COUNT.max();
        }
        if !self.assumes {
            return U256::MAX;
        }
        let written = self.facts.writers(place).map(|(_, write)| match terms[write.value] {
            Term::Const(value) => value,
            Term::Env(Env::Timestamp | Env::Number) | Term::Binary(Op::Add | Op::Sub, _, TermId::ONE) => COUNT.max(),
            _ => AMOUNT.max(),
        });
        written.max().unwrap_or(AMOUNT.max())
    }

    pub fn min(&self, term: TermId) -> U256 {
        let terms = &self.facts.terms;
        let term = terms.earlier(term);
        let limits = self.order.iter().filter(|&&(_, more, _)| more == term);
        let limits = limits.filter_map(|&(less, _, strictly)| match terms.constant(less) {
            Some(value) => Some(value.saturating_add(U256::from(strictly))),
            None => strictly.then_some(U256::ONE),
        });
        let of_shape = match terms[term] {
            Term::Const(value) => value,
            Term::Binary(Op::Add, left, right) => self.min(left).saturating_add(self.min(right)),
            Term::Choice(_, then, otherwise) => self.min(then).min(self.min(otherwise)),
            Term::Env(Env::Timestamp | Env::Number) => U256::from(1 << 20),
            _ => U256::from(self.nonzero.contains(&term)),
        };
        limits.fold(of_shape, U256::max)
    }

    /// The values that conditions say a term, or a sum that it is part of, does not exceed.
    pub fn limits(&self, term: TermId) -> impl Iterator<Item = TermId> {
        let term = self.facts.terms.earlier(term);
        self.order.iter().filter(move |&&(less, ..)| self.contains_addend(less, term)).map(|&(_, more, _)| more)
    }

    pub fn at_most(&self, less: TermId, more: TermId) -> bool {
        self.at_most_within(self.facts.terms.earlier(less), self.facts.terms.earlier(more), STEPS)
    }

    fn at_most_within(&self, less: TermId, more: TermId, steps: u32) -> bool {
        self.orderings.get((less, more, steps), || self.derive_order(less, more, steps))
    }

    fn derive_order(&self, less: TermId, more: TermId, steps: u32) -> bool {
        let terms = &self.facts.terms;
        if terms.unfolded(less) == terms.unfolded(more) || self.max_within(less, 1) <= self.min(more) {
            return true;
        }
        let Some(steps) = steps.checked_sub(1) else { return false };
        let at_most = |less, more| self.at_most_within(less, more, steps);
        let shrinks = match terms[less] {
            _ if self.facts.ratio(terms.unfolded(less)).is_some_and(|it| self.is_share_of(&it, more, steps)) => true,
            Term::Binary(Op::Div, whole, _) => at_most(whole, more),
            Term::Binary(Op::Sub | Op::Shr, whole, _) | Term::Narrow(_, whole) => at_most(whole, more),
            Term::Binary(Op::Mod | Op::BitAnd, left, right) => at_most(left, more) || at_most(right, more),
            _ if let Some(whole) = self.rounded_from(less) => at_most(whole, more),
            // `x <= z / y` gives `x * y <= z`.
            Term::Binary(Op::Mul, left, right) => [(left, right), (right, left)]
                .into_iter()
                .any(|(x, y)| terms.find(&Term::Binary(Op::Div, more, y)).is_some_and(|room| at_most(x, room))),
            Term::Choice(condition, then, otherwise) => {
                match terms.operands_of(Op::Lt, positive(self.facts, condition)) {
                    Some(sides) if self.is_minimum(condition, sides, then, otherwise) => {
                        at_most(then, more) || at_most(otherwise, more)
                    }
                    _ => at_most(then, more) && at_most(otherwise, more),
                }
            }
            _ => false,
        };
        let grows = || match terms[more] {
            Term::Binary(Op::Add, left, right) => at_most(less, left) || at_most(less, right),
            // `x + y <= z` gives `y <= z - x`.
            Term::Binary(Op::Sub, whole, taken) => {
                let sum = terms.find(&Term::Binary(Op::Add, less.min(taken), less.max(taken)));
                sum.is_some_and(|sum| at_most(sum, whole))
            }
            _ => false,
        };
        let follows = |&(from, to, _): &_| self.contains_addend(from, less) && at_most(to, more);
        shrinks || grows() || self.order.iter().any(follows)
    }

    /// `amount * rate / scale` is a part of `amount` if `rate <= scale`. That is assumed of a rate that is a setting.
    fn is_share_of(&self, ratio: &Ratio, whole: TermId, steps: u32) -> bool {
        let is_setting = |rate| !self.facts.terms.origin(rate).contains(Origin::ARGUMENT);
        ratio.factor_pairs().into_iter().any(|(amount, rate)| {
            self.at_most_within(amount, whole, steps.min(1))
                && (self.at_most_within(rate, ratio.divisor, steps.min(1))
                    || self.assumes
                        && is_setting(rate)
                        && self.facts.terms.constant(amount).is_none()
                        && self.min(rate) <= self.max(ratio.divisor))
        })
    }

    fn is_minimum(&self, condition: TermId, (less, more): (TermId, TermId), then: TermId, otherwise: TermId) -> bool {
        let is_negated = positive(self.facts, condition) != condition;
        (then, otherwise) == if is_negated { (more, less) } else { (less, more) }
    }

    /// Whether the code tests the result of an operation, or its operands, in a way that a wrap would fail.
    pub fn is_rechecked(&self, operation: &Arithmetic) -> bool {
        self.facts.rechecked.get((self.event.entry, operation.result), || self.finds_recheck(operation))
    }

    fn finds_recheck(&self, operation: &Arithmetic) -> bool {
        let terms = &self.facts.terms;
        let op = operation.op;
        let [left, right, result] = [operation.left, operation.right, operation.result].map(|it| terms.earlier(it));
        // A large operand is folded in the test, though not in the operation.
        let sides =
            |op, term| terms.operands_of(op, terms.unfolded(term)).map(|(a, b)| (terms.unfolded(a), terms.unfolded(b)));
        let [left, right] = [left, right].map(|operand| terms.unfolded(operand));
        let is_operand = |term| term == left || term == right;
        let is_pair = |a, b| (a, b) == (left, right) || (b, a) == (left, right);
        let inverse = if op == Op::Add { Op::Sub } else { Op::Div };
        let leaves_room = |operand, room| sides(inverse, room).is_some_and(|(_, other)| is_pair(operand, other));
        let is_undone = |side| sides(Op::Div, side).is_some_and(|(product, _)| product == result);
        let tests = |atom| match (op, sides(Op::Lt, atom), sides(Op::Eq, atom)) {
            (_, Some((a, b)), _) if op != Op::Sub && (leaves_room(a, b) || leaves_room(b, a)) => true,
            (Op::Add | Op::Sub | Op::Mul, Some((a, b)), _) => {
                a == result && is_operand(b) || b == result && is_operand(a)
            }
            (Op::Mul, _, Some((a, b))) => is_undone(a) || is_undone(b),
            _ => false,
        };
        let mut conditions = self.facts.events_of(self.event.entry).iter().filter_map(Event::condition);
        conditions.any(|condition| terms.search(terms.earlier(condition), &mut |atom| tests(atom)).is_some())
            || terms.search(terms.earlier(self.facts[self.event.entry].returned), &mut |atom| tests(atom)).is_some()
    }

    /// Whether an operation can give a result outside its type.
    pub fn may_wrap(&self, operation: &Arithmetic) -> bool {
        let Arithmetic { op, left, right, ty, .. } = *operation;
        let exceeds = |combine: fn(U256, U256) -> Option<U256>| {
            combine(self.max(left), self.max(right)).is_none_or(|most| most > ty.max())
        };
        let unbounded = match op {
            Op::Sub => !self.at_most(right, left),
            Op::Add => exceeds(U256::checked_add),
            Op::Mul => exceeds(U256::checked_mul) && self.rounded_from(operation.result).is_none(),
            Op::Pow => exceeds(U256::checked_pow),
            _ => false,
        };
        unbounded && !self.is_rechecked(operation)
    }
}

fn positive(facts: &Facts, condition: TermId) -> TermId {
    match facts.terms[condition] {
        Term::Not(inner) => inner,
        _ => condition,
    }
}
