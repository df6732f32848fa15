//! Calls to other accounts.

use miesc_syntax::Span;
use miesc_syntax::ast::Name;

use super::stmt::Clauses;
use super::*;
use crate::ir::{Builtin, CallKind, Expr, External, Payload};
use crate::term::{Origin, Sort};
use crate::{U256, interfaces};

/// The precompile that recovers a signer.
const ECRECOVER: TermId = TermId::ONE;
const LAST_PRECOMPILE: u64 = 0x11;

impl<'m> Evaluator<'m, '_> {
    /// `clauses` are those of the `try` that makes the call.
    pub(super) fn external_call(
        &mut self,
        expr: &'m Expr,
        external: &'m External,
        clauses: Option<Clauses<'m>>,
    ) -> TermId {
        let kind = external.kind;
        let mut operand = |expr: &'m Option<Expr>| expr.as_ref().map(|expr| self.value(expr));
        let (target, value, gas) = (operand(&external.target), operand(&external.value), operand(&external.gas));
        let mut call = Call {
            kind,
            target: target.unwrap_or(TermId::ZERO),
            name: None,
            declaration: None,
            args: Vec::new(),
            data: None,
            value,
            gas,
            read_only: kind == CallKind::Static,
            success: None,
            returned: TermId::ZERO,
            returns: expr.ty.clone(),
            in_assembly: matches!(external.payload, Payload::Memory(..)),
            storage: Vec::new(),
        };
        if let (CallKind::Create, &Type::Contract(created)) = (kind, &expr.ty) {
            call.declaration = self.model.constructor(created);
        }
        self.run.last_recovery = None;
        if let (Payload::Memory(input, _), Some(output), ECRECOVER) = (&external.payload, &external.output, call.target)
        {
            self.recover(input, output, expr.span);
        }
        self.payload(&external.payload, &mut call);
        if !external.target.as_ref().is_some_and(|target| matches!(target.ty, Type::Function { .. })) {
            let (target, in_assembly) = (call.target, call.in_assembly);
            let output = external.output.as_ref().map(|output| self.value(output));
            let result = self.send(call, clauses, expr.span);
            if let Some(answer) = self.run.last_call.filter(|_| in_assembly) {
                self.store_answer(target, output, answer);
                external.output.iter().for_each(|address| self.overwrite_referenced(address, answer));
            }
            return result;
        }
        // A view function can call nothing but views, whatever the value's type says.
        let function = self.trace[self.activation.frame].function;
        call.read_only = function.is_some_and(|id| self.model[id].is_read_only());
        self.for_each_value(call.target, expr.span, &mut |this, function| {
            let [account, selector] = ["address", "selector"].map(|member| {
                let key = this.terms().intern(Term::Field(Name::new_static(member)));
                this.terms().part(function, key)
            });
            let (target, name) = (this.terms().refine(account, Sort::Address), this.function_name(selector));
            this.send(Call { target, name: name.or(call.name.clone()), ..call.clone() }, clauses, expr.span)
        })
    }

    /// Gives the flag of a low-level call, and the answer of any other.
    fn send(&mut self, mut call: Call, clauses: Option<Clauses<'m>>, span: Span) -> TermId {
        // `token.transfer(…); token.balanceOf(this)` asks the same token, though a call back could replace it.
        for account in call.args.iter_mut().chain([&mut call.target]) {
            *account = self.same_account(*account);
        }
        let inputs = call.args.iter().chain([&call.target]).map(|&input| self.trace.terms.origin(input));
        let inputs = inputs.fold(Origin::empty(), Origin::union);
        let origin = match (call.kind, call.target) {
            (CallKind::Create, _) => Origin::empty(),
            (_, ECRECOVER) => Origin::SIGNER,
            _ => Origin::RETURNED | inputs.as_key(),
        };
        let id = self.next_event();
        call.returned = self.terms().intern_from(Term::Returned(id), origin);
        if call.kind == CallKind::Create {
            call.target = call.returned;
        }
        if clauses.is_some() || !matches!(call.kind, CallKind::Typed | CallKind::Transfer | CallKind::Create) {
            call.success = Some(self.terms().intern(Term::Success(id)));
        }
        if !call.read_only {
            let terms = &self.trace.terms;
            call.storage = self.state.storage.iter().map(|it| (it.place, terms.earlier(it.value))).collect();
        }
        let (own_code, success, returned) = (self.own_code(&call), call.success, call.returned);
        if own_code.is_none() {
            self.allow_for_callee(&call, span);
        }
        self.emit(EventKind::Call(Box::new(call)), span);

        let callee = |this: &mut Self| own_code.map_or(returned, |code| this.run_own_code(code, id, span));
        let result = match (success, clauses) {
            (Some(success), Some(clauses)) => {
                self.run.last_call = Some(returned);
                self.run_clauses(clauses, success, returned, span, callee);
                return TermId::ZERO;
            }
            (Some(success), None) if own_code.is_some() && self.live => {
                let fork = self.fork(success, span, |this| _ = callee(this));
                self.merge(fork);
                success
            }
            (Some(success), None) => success,
            (None, _) => callee(self),
        };
        self.run.last_call = Some(returned);
        result
    }

    fn same_account(&self, account: TermId) -> TermId {
        let terms = &self.trace.terms;
        let earlier = terms.earlier(account);
        let is_same_place = terms.loaded(account).map(|place| terms.earlier(place)) == terms.loaded(earlier);
        if terms.sort(account) == Sort::Address && terms.loaded(earlier).is_some() && is_same_place {
            earlier
        } else {
            account
        }
    }

    /// Forgets what code that is not followed may change.
    fn allow_for_callee(&mut self, call: &Call, span: Span) {
        let address = self.trace.terms.constant(call.target).filter(|address| !address.is_zero());
        let is_precompile = address.is_some_and(|address| address <= U256::from(LAST_PRECOMPILE));
        if !call.read_only && !is_precompile {
            self.forget_after_call(call.kind);
        }
        // What `address(this).delegatecall(data)` reaches, anyone could call directly, and it is traced as such.
        let runs_code =
            call.kind == CallKind::Typed && !call.read_only || call.kind == CallKind::Call && call.data.is_some();
        if call.target == TermId::THIS && runs_code && !self.run.is_deployment {
            self.unfollowed(Unfollowed::CallToSelf, span);
        }
    }

    fn payload(&mut self, payload: &'m Payload, call: &mut Call) {
        match payload {
            Payload::Named { name, declaration, read_only, args } => {
                (call.name, call.declaration, call.read_only) = (Some(name.clone()), *declaration, *read_only);
                call.args = self.values(args);
            }
            Payload::Bytes(args) if call.kind == CallKind::Create => call.args = self.values(args),
            Payload::Bytes(args) => {
                call.data = match self.values(args).as_slice() {
                    [] => None,
                    &[only] => Some(only).filter(|&only| !self.is_empty_bytes(only)),
                    // Before 0.5 the arguments were packed by the call itself.
                    several => Some(self.terms().intern(Term::Apply(Builtin::EncodeCall, several.into()))),
                };
            }
            Payload::Memory(address, length) => {
                let (address, length) = (self.value(address), self.value(length));
                call.data = self.memory_payload(address, length);
                if call.kind == CallKind::Create {
                    return;
                }
            }
        }
        if let Some(data) = call.data {
            let parts = match &self.trace.terms[data] {
                Term::Apply(Builtin::EncodeCall | Builtin::EncodePacked, parts) if !parts.is_empty() => parts.to_vec(),
                _ => vec![data],
            };
            call.name = self.function_name(parts[0]);
            call.args = parts[1..].to_vec();
        }
    }

    fn is_empty_bytes(&self, data: TermId) -> bool {
        match &self.trace.terms[data] {
            Term::Text(text) => text.is_empty(),
            Term::Apply(Builtin::Allocate, length) => **length == [TermId::ZERO],
            _ => data == TermId::ZERO,
        }
    }

    pub(super) fn function_name(&self, selector: TermId) -> Option<Name> {
        match &self.trace.terms[selector] {
            Term::Selector(name) => Some(name.clone()),
            &Term::Function(function) => Some(self.model[function].name().into()),
            Term::Text(signature) => {
                let (name, _) = str::from_utf8(signature).ok()?.split_once('(')?;
                name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)).then(|| name.into())
            }
            Term::Apply(Builtin::Hash | Builtin::EncodePacked, parts) if parts.len() == 1 => {
                self.function_name(parts[0])
            }
            Term::Const(number) => interfaces::name_of_selector(u32::try_from(*number).ok()?).map(Name::new_static),
            _ => None,
        }
    }
}
