//! Turns the conditions on the way to a step into what they ask of the caller.

use std::collections::BTreeMap;

use miesc_findings::threats;
use miesc_sema::facts::Access;
use miesc_sema::interfaces::IS_VALID_SIGNATURE;
use miesc_sema::ir::Env;
use miesc_sema::roles::{self, Keeper};
use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
use miesc_sema::trace::{ArmId, Call, Event};
use miesc_sema::{Facts, constant, naming};
use miesc_syntax::Loc;
use rustc_hash::FxHashMap;

use super::{Need, NeedKind, Ways};

const IDENTIFYING: Origin = Origin::CALLER.union(Origin::LOOKED_UP).union(Origin::RETURNED).union(Origin::FOLDED);

pub(crate) struct Reader<'f> {
    facts: &'f Facts<'f, 'f>,
    by_condition: FxHashMap<(TermId, bool), Ways>,
    by_arm: FxHashMap<ArmId, Ways>,
    /// By arm, with the guards that no condition shows.
    of_steps: FxHashMap<ArmId, Ways>,
    /// The roles of the contract's own that were met, each with the place that keeps it, if it can change.
    pub(crate) offices: BTreeMap<String, Option<TermId>>,
}

impl<'f> Reader<'f> {
    pub(crate) fn new(facts: &'f Facts<'f, 'f>) -> Self {
        let (by_condition, by_arm, of_steps, offices) = Default::default();
        Self { facts, by_condition, by_arm, of_steps, offices }
    }

    pub(crate) fn of_step(&mut self, event: &Event) -> Ways {
        if let Some(known) = self.of_steps.get(&event.arm) {
            return known.clone();
        }
        let mut ways = self.of_arm(event.arm);
        ways = ways.and(&self.beyond_conditions(event, &ways));
        // Beside a role, a flag that is set once is more often a setting than a guard.
        if ways.access() != threats::Access::Role && self.is_first_call(event) {
            ways = ways.and(&Need::new(NeedKind::FirstCall, "").into());
        }
        self.of_steps.insert(event.arm, ways.clone());
        ways
    }

    /// `if (!shutDown && oracleFailed) shutDown = true;` also happens only once, but stops no later call.
    fn is_first_call(&self, event: &Event) -> bool {
        let facts = self.facts;
        let at_root = || facts.events_of(event.entry).iter().find(|step| step.arm == facts[event.entry].root);
        facts.latch(event).is_some()
            && (at_root().is_some_and(|it| facts.latch(it).is_some()) || facts.is_initializer(event.entry))
    }

    pub(crate) fn of_arm(&mut self, arm: ArmId) -> Ways {
        let facts = self.facts;
        let new: Vec<_> = facts.arms_around(arm).take_while(|arm| !self.by_arm.contains_key(arm)).collect();
        for id in new.into_iter().rev() {
            let arm = &facts[id];
            let mut ways = arm.parent.map_or_else(Ways::anyone, |parent| self.by_arm[&parent].clone());
            for &condition in arm.checks.iter().chain([&arm.condition]) {
                if facts.terms.origin(condition).intersects(IDENTIFYING) {
                    ways = ways.and(&self.of_condition(condition, true));
                }
            }
            self.by_arm.insert(id, ways);
        }
        self.by_arm[&arm].clone()
    }

    pub(crate) fn of_condition(&mut self, condition: TermId, holds: bool) -> Ways {
        let terms = &self.facts.terms;
        if !terms.origin(condition).intersects(IDENTIFYING) {
            return Ways::anyone();
        }
        if let Some(known) = self.by_condition.get(&(condition, holds)) {
            return known.clone();
        }
        let ways = match (&terms[condition], holds) {
            (&Term::Not(inner), _) => self.of_condition(inner, !holds),
            (&Term::Opaque(inner), _) => self.of_condition(inner, holds),
            (&Term::Binary(Op::And, left, right), true) | (&Term::Binary(Op::Or, left, right), false) => {
                self.of_condition(left, holds).and(&self.of_condition(right, holds))
            }
            (&Term::Binary(Op::And | Op::Or, left, right), _) => {
                self.of_condition(left, holds).or(&self.of_condition(right, holds))
            }
            _ => self.of_atom(condition, holds),
        };
        self.by_condition.insert((condition, holds), ways.clone());
        ways
    }

    /// The guards that no condition shows: `registry.checkRole(msg.sender);`, and a loop over signatures.
    fn beyond_conditions(&mut self, event: &Event, known: &Ways) -> Ways {
        let facts = self.facts;
        let guard = facts.guard(event.arm);
        let assumption = facts.assumed_guard(event).map(|it| format!("`{}` {}", quote(facts, it.loc), it.claim));
        if guard.access < Access::Signed || known.access() >= threats::Access::Signature {
            return Ways::anyone();
        }
        let is_check = |(step, call): &(&Event, &Call)| {
            call.read_only
                && call.returns.is_void()
                && call.args.iter().any(|&arg| facts.is_caller(arg))
                && facts.arms_around(event.arm).any(|arm| arm == step.arm)
        };
        let asked = facts.calls_in(event.entry).find(is_check).and_then(|(_, call)| roles::kept(facts, call.returned));
        let need = match asked {
            Some(role) if guard.access == Access::Role => self.need_of(role),
            _ if facts.checks_signature(event.entry) => Need::new(NeedKind::Signature, self.signers(event)),
            // A count of votes, or a search through a list, says that some role is needed but not which.
            _ if guard.access == Access::Role && self.searches_for_caller(event) => match guard.cell {
                Some(cell) => {
                    self.need_of(roles::Role { name: naming::variable_name(facts, cell), keeper: Keeper::Place(cell) })
                }
                None => Need::new(NeedKind::Unknown, "a loop looks for the caller"),
            },
            _ => return Ways::anyone(),
        };
        Need { assumptions: assumption.into_iter().collect(), ..need }.into()
    }

    fn searches_for_caller(&self, event: &Event) -> bool {
        let facts = self.facts;
        let is_about_caller = |it| facts.terms.origin(it).intersects(Origin::SENDER | Origin::BY_SENDER);
        facts.conditions(event.arm).any(|it| facts.varies_by_round(it))
            && facts.before(event).any(|step| step.repeat.is_some() && step.condition().is_some_and(is_about_caller))
    }

    fn signers(&self, event: &Event) -> String {
        let facts = self.facts;
        let mut lists = facts.events_of(event.entry).iter().filter_map(Event::read);
        let list = lists.find(|&place| facts.terms.origin(place).contains(Origin::BY_SIGNER));
        list.map_or_else(|| "the signers".to_owned(), |place| naming::variable_name(facts, place))
    }

    fn of_atom(&mut self, atom: TermId, holds: bool) -> Ways {
        let facts = self.facts;
        let access = facts.guard_of(atom, holds).access;
        let sides = facts.terms.operands_of(Op::Eq, atom).filter(|_| holds);
        let mut both_ways = sides.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let found = both_ways.find_map(|(subject, other)| self.of_equality(subject, other, access));
        let looked_up = || self.of_look_up(atom, holds, access).map(Ways::from);
        let mut ways = found.or_else(looked_up).unwrap_or_else(Ways::anyone);
        // `_msgSender()`
        let is_forwarded = &mut |id| matches!(facts.terms[id], Term::Choice(..)) && facts.is_caller(id);
        if ways.roles().next().is_some() && facts.terms.search(atom, is_forwarded).is_some() {
            ways.rewrite(|mut need| {
                need.assumptions.push("the trusted forwarder names its caller truthfully".to_owned());
                Some(need)
            });
        }
        ways
    }

    fn of_equality(&mut self, subject: TermId, other: TermId, access: Access) -> Option<Ways> {
        let facts = self.facts;
        let origin = facts.terms.origin(subject);
        if facts.is_caller(subject) || origin == Origin::SENDER {
            let accounts = facts.alternatives(other).into_iter();
            return Some(accounts.fold(Ways::NOBODY, |ways, account| ways.or(&self.of_account(account, access))));
        }
        if facts.is_caller(other) {
            return None;
        }
        let signer = match facts.answers_in(subject).find(|(_, call)| call.invokes(IS_VALID_SIGNATURE)) {
            Some((_, call)) => Some(call.target),
            None => (origin.contains(Origin::SIGNER) && other != TermId::ZERO).then_some(other),
        };
        if let Some(signer) = signer.filter(|&signer| !facts.is_caller(signer)) {
            return Some(Need::new(NeedKind::Signature, facts.show(signer)).into());
        }
        if access == Access::Signed && origin.contains(Origin::HASHED) {
            return Some(Need::new(NeedKind::Preimage, facts.show(other)).into());
        }
        let place = facts.terms.loaded(other).filter(|&place| facts.terms.keys(place).next().is_none())?;
        self.of_reported(subject, place).map(Ways::from)
    }

    /// The caller must be this account.
    fn of_account(&mut self, account: TermId, access: Access) -> Ways {
        let facts = self.facts;
        let origin = facts.terms.origin(account);
        let is_set_by_roles = |place| facts.updaters(place).all(|(event, _)| !facts.is_open(event));
        let is_fixed = access == Access::Role || facts.terms.loaded(account).is_some_and(is_set_by_roles);
        if account == TermId::ZERO {
            Ways::NOBODY
        } else if facts.is_caller(account) || origin.contains(Origin::SIGNER) {
            Ways::anyone()
        } else if !is_fixed && origin.intersects(Origin::CALLER | Origin::LOOKED_UP) {
            Need::new(NeedKind::Account, facts.show(account)).into()
        } else if !is_fixed && access == Access::Claimed {
            Need::new(NeedKind::OpenRole, naming::account_name(facts, account)).into()
        } else {
            let in_code = |name| roles::Role { name, keeper: Keeper::Code };
            let kept = facts.terms.ingredients(account).into_iter().find_map(|id| roles::kept(facts, id));
            let role = match facts.terms[account] {
                Term::Env(Env::This) => in_code("itself".to_owned()),
                _ if origin.contains(Origin::HASHED) => in_code("a derived address".to_owned()),
                _ => kept.unwrap_or_else(|| in_code(facts.show(account))),
            };
            let asked = facts.answers_in(account).next().map(|_| role.name.clone());
            let mut need = self.need_of(role);
            need.assumptions.extend(asked.map(|name| format!("outsiders cannot choose what `{name}` answers")));
            need.into()
        }
    }

    /// `(address account,) = connector.onBehalfOf(); require(account == governor);`
    fn of_reported(&mut self, account: TermId, place: TermId) -> Option<Need> {
        let facts = self.facts;
        let (_, call) = facts.answers_in(account).next().filter(|_| facts.terms.sort(account) == Sort::Address)?;
        let is_plain = call.read_only && !facts.terms.origin(account).intersects(Origin::LOOKED_UP);
        let forwarder = facts.terms.loaded(call.target).filter(|_| is_plain)?;
        let role = self.need_of(roles::Role { name: naming::place_name(facts, place), keeper: Keeper::Place(place) });
        Some(Need { kind: NeedKind::Reported, contract: Some(naming::place_name(facts, forwarder)), ..role })
    }

    fn of_look_up(&mut self, atom: TermId, holds: bool, access: Access) -> Option<Need> {
        let facts = self.facts;
        let subject = affirmed(facts, atom, holds)?;
        let Some(entry) = looked_up(facts, subject) else { return self.of_unclear(subject) };
        let name = || match facts.terms[entry] {
            Term::Load(place) => naming::variable_name(facts, place),
            _ => match roles::kept(facts, entry) {
                Some(roles::Role { name, keeper: Keeper::Other(interface) }) => format!("{interface}.{name}"),
                _ => facts.show(entry),
            },
        };
        match access {
            Access::Anyone => self.of_unclear(subject),
            Access::Claimed => Some(Need::new(NeedKind::OpenRole, name())),
            // `require(receiver.onFlashLoan(msg.sender, …))` is a callback, and no question about the caller.
            Access::Holder if facts.answers_in(entry).any(|(_, call)| !call.read_only) => None,
            Access::Holder if is_own_threshold(facts, atom, subject, entry) => None,
            Access::Holder if facts.terms.sort(subject) == Sort::Bool => Some(Need::new(NeedKind::Approval, name())),
            Access::Holder => Some(Need::new(NeedKind::Record, name())),
            Access::Signed if facts.terms.origin(entry).contains(Origin::BY_SIGNER) => {
                Some(Need::new(NeedKind::Signature, name()))
            }
            Access::Signed => None,
            Access::Role => self.of_membership(atom, holds, subject, entry),
        }
    }

    fn of_membership(&mut self, atom: TermId, holds: bool, subject: TermId, entry: TermId) -> Option<Need> {
        let facts = self.facts;
        // `registry.hookOf(msg.sender) != address(0)` asks what the caller has set up, and not whether they may pass.
        if facts.answers_in(entry).any(|(_, call)| call.returns.is_address()) {
            return None;
        }
        let mut role = roles::kept(facts, entry)?;
        if let Some(place) = facts.terms.loaded(entry) {
            // Assembly may keep an approval in a slot that has no name, and whose writers are not recognised.
            if role.name.contains("sload(") && facts.terms.origin(place).contains(Origin::BY_ARGUMENT) {
                return Some(Need::new(NeedKind::Approval, role.name));
            }
            // `hasRole(PROPOSER, msg.sender)`, where the constant is declared outside the contract.
            let is_id = |&key: &TermId| constant::of_term(&facts.terms, key).is_some_and(|it| it.bit_len() > 160);
            let id = facts.terms.keys(place).find(is_id).filter(|_| role.name == naming::variable_name(facts, place));
            role.name = id.map_or(role.name, |key| facts.show(key));
        }
        // `rolesOf[msg.sender] & MINTER != 0`
        let bits = facts.terms.operands_of(Op::BitAnd, subject).map(|(_, mask)| mask);
        if let Some(mask) = bits.filter(|&mask| facts.terms.constant(mask).is_some()) {
            role.name = format!("{} & {}", role.name, facts.show(mask));
        }
        let mut need = self.need_of(role);
        if facts.guard_of(atom, holds).proved < Access::Role {
            need.assumptions.push(format!("`{}` keeps outsiders out", need.id()));
        }
        // `onlyRole(getRoleAdmin(role))`
        let keys = facts.terms.loaded(entry).into_iter().flat_map(|place| facts.terms.keys(place));
        let mut movers = keys.filter_map(|key| facts.terms.loaded(key)).flat_map(|place| facts.updaters(place));
        if let Some((mover, _)) = movers.next() {
            need.assumptions.push(format!("`{}` has not put another role in its place", facts.name(mover.entry)));
        }
        Some(need)
    }

    /// A test of something that was worked out from the caller, in a way that is not understood.
    fn of_unclear(&mut self, subject: TermId) -> Option<Need> {
        let facts = self.facts;
        if let Some(place) = facts.terms.loaded(subject).filter(|_| facts.terms.sort(subject) == Sort::Bool) {
            return facts.terms.keys(place).find_map(|key| self.of_reported(key, place));
        }
        let asks_about_caller = |_: &Event, call: &Call| {
            call.read_only
                && call.success.is_some()
                && call.name.as_deref() != Some("balanceOf")
                && call.args.iter().any(|&arg| facts.is_caller(arg))
                && !facts.terms.origin(call.target).intersects(Origin::CALLER)
        };
        let origin = facts.terms.origin(subject);
        let is_unknown_code = matches!(facts.terms[subject], Term::Unknown(..)) && origin.contains(Origin::SENDER);
        let is_raw_question = origin.contains(Origin::BY_SENDER) && facts.depends_on_answer(subject, asks_about_caller);
        let reason = "the caller is tested by code that is not followed";
        (is_unknown_code || is_raw_question).then(|| Need::new(NeedKind::Unknown, reason))
    }

    fn need_of(&mut self, roles::Role { name, keeper }: roles::Role) -> Need {
        if matches!(keeper, Keeper::Other(_)) && name == "call()" {
            return Need::new(NeedKind::Unknown, "a low-level call says who may pass");
        }
        let (place, contract) = match keeper {
            Keeper::Place(place) => (Some(place), None),
            Keeper::Code => (None, None),
            Keeper::Other(interface) => (None, Some(interface)),
        };
        if contract.is_none() {
            self.offices.entry(name.clone()).or_insert(place);
        }
        Need { contract, ..Need::new(NeedKind::Role, name) }
    }
}

/// The value that a simple condition says is set, or large enough.
fn affirmed(facts: &Facts, atom: TermId, holds: bool) -> Option<TermId> {
    match (&facts.terms[atom], holds) {
        (&Term::Binary(Op::Eq, subject, TermId::ZERO), false) => Some(subject),
        (&Term::Binary(Op::Eq, subject, other), true) if other != TermId::ZERO => {
            facts.terms.constant(other).map(|_| subject)
        }
        (&Term::Binary(Op::Lt, _, subject), true) | (&Term::Binary(Op::Lt, subject, _), false) => Some(subject),
        (Term::Binary(Op::Eq, ..), _) | (_, false) => None,
        _ => Some(atom),
    }
}

/// `loss = deposit - compounded(deposit)` holds for a deposit of nothing. SafeMath's `held - amount <= held` does not.
fn is_own_threshold(facts: &Facts, atom: TermId, subject: TermId, entry: TermId) -> bool {
    let Some((left, right)) = facts.terms.operands_of(Op::Lt, atom) else { return false };
    let threshold = if left == subject { right } else { left };
    let is_remainder = facts.terms.operands_of(Op::Sub, threshold).is_some_and(|(whole, _)| whole == subject);
    !is_remainder && facts.flows_into(entry, threshold)
}

/// The caller's entry without which a value is zero. In `allowance + added >= allowance` there is none.
fn looked_up(facts: &Facts, value: TermId) -> Option<TermId> {
    let within = |part| looked_up(facts, part);
    match facts.terms[value] {
        Term::Load(_) | Term::Returned(_) => {
            facts.terms.origin(value).intersects(Origin::BY_SENDER | Origin::BY_SIGNER).then_some(value)
        }
        Term::Narrow(_, inner) | Term::Part(inner, _) => within(inner),
        Term::Binary(Op::Sub | Op::Div | Op::Shr | Op::Shl, left, _) => within(left),
        Term::Binary(Op::Mul | Op::BitAnd, left, right) => within(left).or_else(|| within(right)),
        Term::Choice(_, TermId::ZERO, only) | Term::Choice(_, only, TermId::ZERO) => within(only),
        Term::Choice(_, then, otherwise) => within(then).and(within(otherwise)),
        _ => None,
    }
}

fn quote(facts: &Facts, loc: Loc) -> String {
    format!("{:.80}", crate::map::on_one_line(facts.model.text(loc)).replace('`', "'"))
}
