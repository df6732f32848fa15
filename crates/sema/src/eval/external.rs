//! Calls to other accounts.

use miesc_syntax::ast::Name;

use super::*;
use crate::interfaces;
use crate::ir::{Builtin, CallKind, Expr, External, Payload};
use crate::term::Origin;

impl<'m> Evaluator<'m, '_> {
    pub(super) fn external_call(&mut self, expr: &'m Expr, external: &'m External) -> TermId {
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
        self.payload(&external.payload, &mut call);

        let inputs = call.args.iter().chain([&call.target]).map(|&input| self.trace.terms.origin(input));
        let inputs = inputs.fold(Origin::empty(), Origin::union);
        let origin = match (kind, call.target) {
            (CallKind::Create, _) => Origin::empty(),
            // The precompile at address 1 is `ecrecover`.
            (_, TermId::ONE) => Origin::SIGNER,
            _ => Origin::RETURNED | inputs.as_key(),
        };
        let id = self.next_event();
        call.returned = self.terms().intern_from(Term::Returned(id), origin);
        if !matches!(kind, CallKind::Typed | CallKind::Transfer | CallKind::Create) {
            call.success = Some(self.terms().intern(Term::Success(id)));
        }
        if !call.read_only {
            call.storage.clone_from(&self.state.storage);
        }
        self.run.last_call = Some(call.returned);
        let result = call.success.unwrap_or(call.returned);
        self.emit(EventKind::Call(Box::new(call)), expr.span);
        result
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

    fn function_name(&self, selector: TermId) -> Option<Name> {
        match &self.trace.terms[selector] {
            Term::Selector(name) => Some(name.clone()),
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

    /// Makes the call of a `try` one whose failure does not revert, and gives the condition that it succeeded.
    pub(super) fn catch_failure(&mut self, returned: TermId) -> TermId {
        let Term::Returned(id) = self.trace.terms[returned] else { return self.unknown(Vec::new()) };
        let success = self.terms().intern(Term::Success(id));
        if let EventKind::Call(call) = &mut self.trace.events[id.index()].kind {
            call.success = Some(success);
        }
        success
    }
}
