//! Splitting a path in two, and joining paths again.

use std::mem;

use miesc_syntax::Span;

use super::*;

const RECENT_CONDITIONS: usize = 32;

/// The first side of a branch, waiting for the second to be run.
pub(super) struct Fork {
    arm: ArmId,
    condition: TermId,
    event: EventId,
    /// `None` if the first side did not run on to its end.
    then: Option<State>,
    then_reverted: bool,
    exits_before: usize,
    exits_between: usize,
    second_start: usize,
}

pub(super) struct Aside {
    pub(super) value: TermId,
    /// `None` if it changed nothing, or reverted.
    pub(super) state: Option<State>,
}

impl Evaluator<'_, '_> {
    pub(super) fn add_arm(&mut self, parent: Option<ArmId>, condition: TermId) -> ArmId {
        let depth = parent.map_or(0, |parent| self.trace[parent].depth + 1);
        self.trace.arms.push(Arm { parent, depth, condition, checks: Vec::new() });
        ArmId::new(self.trace.arms.len() - 1)
    }

    pub(super) fn enter(&mut self, condition: TermId) {
        self.state.arm = self.add_arm(Some(self.state.arm), condition);
    }

    pub(super) fn assume(&mut self, condition: TermId) {
        match condition {
            TermId::ONE => {}
            TermId::ZERO => self.live = false,
            _ => self.add_check(self.state.arm, condition),
        }
    }

    fn add_check(&mut self, arm: ArmId, condition: TermId) {
        let checks = &mut self.trace.arms[arm.index()].checks;
        if checks.last() != Some(&condition) {
            checks.push(condition);
        }
    }

    /// No transaction that succeeds takes the current arm.
    pub(super) fn revert(&mut self) {
        let Arm { parent, condition, .. } = self.trace[self.state.arm];
        if let Some(parent) = parent.filter(|_| self.live && condition != TermId::ONE) {
            let opposite = self.terms().not(condition);
            self.add_check(parent, opposite);
        }
        self.live = false;
    }

    /// A condition as a constant, if a recent one has settled it.
    pub(super) fn decided(&self, condition: TermId) -> TermId {
        let verdict = |known| match known {
            _ if known == condition => Some(TermId::ONE),
            _ => self.trace.terms.are_opposite(known, condition).then_some(TermId::ZERO),
        };
        self.trace.conditions(self.state.arm).take(RECENT_CONDITIONS).find_map(verdict).unwrap_or(condition)
    }

    /// How many paths have left the current block other than by reverting.
    fn exits(&self) -> usize {
        let Activation { returns, breaks, continues, .. } = &self.activation;
        returns.len() + breaks.len() + continues.len() + self.run.halts as usize
    }

    pub(super) fn undo_from(&mut self, start: usize) {
        self.trace.events[start..].iter_mut().for_each(|event| event.kind = EventKind::Undone);
    }

    /// Runs the first side of a branch, and leaves the evaluator at the start of the second.
    pub(super) fn fork(&mut self, condition: TermId, span: Span, then: impl FnOnce(&mut Self)) -> Fork {
        let (arm, event, exits_before) = (self.state.arm, self.next_event(), self.exits());
        self.emit(EventKind::Condition(condition, Test::Branch), span);
        let saved = self.state.clone();
        self.enter(condition);
        then(self);
        let then = Some(mem::replace(&mut self.state, saved)).filter(|_| self.live);
        let exits_between = self.exits();
        let then_reverted = then.is_none() && exits_between == exits_before;
        self.live = true;
        let opposite = self.terms().not(condition);
        if then_reverted {
            self.undo_from(event.index() + 1);
            self.require_at(event, opposite);
        } else {
            self.enter(opposite);
        }
        let second_start = self.trace.events.len();
        Fork { arm, condition, event, then, then_reverted, exits_before, exits_between, second_start }
    }

    /// Ends a branch whose second side has been run.
    pub(super) fn merge(&mut self, fork: Fork) {
        if fork.then_reverted {
            return;
        }
        if !self.live && self.exits() == fork.exits_between {
            self.undo_from(fork.second_start);
            self.state.arm = fork.arm;
            self.require_at(fork.event, fork.condition);
        }
        self.join_all(fork.then.into_iter().collect());
        if self.exits() == fork.exits_before {
            self.settle(fork.arm);
        }
    }

    /// A branch with a side that always reverts is a `require`.
    fn require_at(&mut self, event: EventId, condition: TermId) {
        self.trace.events[event.index()].kind = EventKind::Condition(condition, Test::Require);
        self.assume(condition);
    }

    /// Runs each case in a branch of its own, the last where no other's condition holds, and joins their values.
    pub(super) fn select<T>(
        &mut self,
        mut cases: Vec<(TermId, T)>,
        span: Span,
        run: &mut dyn FnMut(&mut Self, T) -> TermId,
    ) -> TermId {
        let Some((_, last)) = cases.pop().filter(|_| self.live) else { return TermId::ZERO };
        let mut forks = Vec::new();
        for (condition, case) in cases {
            let mut value = TermId::ZERO;
            let fork = self.fork(condition, span, |this| value = run(this, case));
            forks.push((fork, value));
        }
        let mut result = run(self, last);
        for (fork, value) in forks.into_iter().rev() {
            if fork.then.is_some() {
                result = if self.live { self.terms().choice(fork.condition, value, result) } else { value };
            }
            self.merge(fork);
        }
        result
    }

    /// Evaluates an operand that is only needed under a condition, such as the right side of `&&`. If it may change
    /// something, the changes are set aside for [`Self::adopt`].
    pub(super) fn aside(
        &mut self,
        condition: TermId,
        may_change: bool,
        run: impl FnOnce(&mut Self) -> TermId,
    ) -> Aside {
        if condition == TermId::ZERO {
            return Aside { value: TermId::ZERO, state: None };
        }
        let (arm, live, saved) = (self.state.arm, self.live, may_change.then(|| self.state.clone()));
        self.enter(condition);
        let value = run(self);
        self.state.arm = arm;
        let state = saved.map(|saved| mem::replace(&mut self.state, saved)).filter(|_| self.live);
        self.live = live;
        Aside { value, state }
    }

    /// Takes on what was changed where a condition holds, and where it fails.
    pub(super) fn adopt(&mut self, condition: TermId, then: Option<State>, otherwise: Option<State>) {
        match (then, otherwise) {
            (None, None) => {}
            (Some(then), None) => self.join_values(condition, &then),
            (None, Some(otherwise)) => {
                let then = mem::replace(&mut self.state, otherwise);
                self.join_values(condition, &then);
            }
            (Some(then), Some(otherwise)) => {
                self.state = otherwise;
                self.join_values(condition, &then);
            }
        }
    }

    /// Goes back to an outer arm once every path through it has come together again.
    pub(super) fn settle(&mut self, outer: ArmId) {
        if self.live {
            let inner = self.trace.arms_around(self.state.arm).take_while(|&arm| arm != outer);
            let checks: Vec<_> = inner.flat_map(|arm| self.trace[arm].checks.clone()).collect();
            self.trace.arms[outer.index()].checks.extend(checks);
        }
        self.state.arm = outer;
    }

    pub(super) fn join_all(&mut self, states: Vec<State>) {
        for other in states.into_iter().rev() {
            if self.live {
                self.join(other);
            } else {
                (self.state, self.live) = (other, true);
            }
        }
    }

    fn join(&mut self, other: State) {
        let common = self.common_arm(self.state.arm, other.arm);
        let (ours, our_checks) = self.path(self.state.arm, common);
        let (theirs, their_checks) = self.path(other.arm, common);
        let either = self.terms().or(ours, theirs);
        self.state.arm = common;
        if either != TermId::ONE {
            self.enter(either);
        }
        if our_checks != TermId::ONE || their_checks != TermId::ONE {
            let terms = self.terms();
            let (ours, theirs) = (terms.and(ours, our_checks), terms.and(theirs, their_checks));
            let survived = terms.or(theirs, ours);
            self.assume(survived);
        }
        let theirs = if theirs == TermId::ONE { self.terms().not(ours) } else { theirs };
        self.join_values(theirs, &other);
    }

    /// The other path's values are the true ones if the condition holds.
    fn join_values(&mut self, condition: TermId, other: &State) {
        for (local, &value) in self.state.locals.iter_mut().zip(&other.locals) {
            *local = self.trace.terms.choice(condition, value, *local);
        }
        self.join_storage(condition, other);
        self.join_memory(condition, &other.memory);
    }

    fn common_arm(&self, mut left: ArmId, mut right: ArmId) -> ArmId {
        while left != right {
            let deeper = if self.trace[left].depth >= self.trace[right].depth { &mut left } else { &mut right };
            match self.trace[*deeper].parent {
                Some(parent) => *deeper = parent,
                None => break,
            }
        }
        left
    }

    /// The branch conditions, and the checks, between an outer arm and an inner one.
    fn path(&mut self, inner: ArmId, outer: ArmId) -> (TermId, TermId) {
        let Trace { arms, terms, .. } = &mut self.trace;
        let (mut conditions, mut checks) = (TermId::ONE, TermId::ONE);
        let mut next = Some(inner);
        while let Some(arm) = next.filter(|&arm| arm != outer).map(|arm| &arms[arm.index()]) {
            conditions = terms.and(arm.condition, conditions);
            checks = arm.checks.iter().fold(checks, |checks, &check| terms.and(check, checks));
            next = arm.parent;
        }
        (conditions, checks)
    }
}
