//! The IR as text.

use super::*;
use crate::model::Model;

pub fn print(model: &Model, function: FunctionId) -> String {
    let body = model.body(function);
    let mut printer = Printer { model, body, text: String::new(), depth: 0 };
    let modifiers = body.modifiers.iter().map(|modifier| {
        let name = modifier.function.map_or("?".into(), |function| printer.qualified(function));
        format!(" with {name}({})", printer.list(&modifier.args))
    });
    let header = printer.signature(&printer.qualified(function), &body.main) + &modifiers.collect::<String>();
    printer.block(&header, &body.main.block);
    for (index, routine) in body.routines.iter().enumerate() {
        printer.block(&printer.signature(&format!("routine{index}"), routine), &routine.block);
    }
    printer.text
}

struct Printer<'m, 'p> {
    model: &'m Model<'p>,
    body: &'m Body,
    text: String,
    depth: usize,
}

impl Printer<'_, '_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn block(&mut self, header: &str, block: &Block) {
        self.line(&format!("{header}:"));
        self.depth += 1;
        block.iter().for_each(|stmt| self.stmt(stmt));
        self.depth -= 1;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Eval(expr) => self.line(&self.expr(expr)),
            StmtKind::Declare(locals, value) => {
                let names: Vec<_> = locals.iter().map(|local| local.map_or("_".into(), |id| self.local(id))).collect();
                let value = value.as_ref().map(|value| format!(" = {}", self.expr(value)));
                self.line(&format!("let {}{}", names.join(", "), value.unwrap_or_default()));
            }
            StmtKind::If { arms, otherwise } => {
                for (index, (condition, block)) in arms.iter().enumerate() {
                    self.block(&format!("{}if {}", if index == 0 { "" } else { "else " }, self.expr(condition)), block);
                }
                self.optional_block("else", otherwise);
            }
            StmtKind::Loop(repeat) => {
                let condition = repeat.condition.as_ref().map_or("1".into(), |condition| self.expr(condition));
                self.block(&format!("while {condition}"), &repeat.body);
                self.optional_block("step", &repeat.step);
            }
            StmtKind::Try { call, results, success, failures, .. } => {
                self.block(&format!("try {} -> ({})", self.expr(call), self.locals(results)), success);
                failures.iter().for_each(|failure| self.block("catch", failure));
            }
            StmtKind::Return(Some(value)) => self.line(&format!("return {}", self.expr(value))),
            StmtKind::Return(None) => self.line("return"),
            StmtKind::Break => self.line("break"),
            StmtKind::Continue => self.line("continue"),
            StmtKind::Placeholder => self.line("_"),
        }
    }

    fn optional_block(&mut self, header: &str, block: &Block) {
        if !block.is_empty() {
            self.block(header, block);
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let show = |expr| self.expr(expr);
        match &expr.kind {
            ExprKind::Const(value) => value.to_string(),
            ExprKind::Text(text) => format!("\"{}\"", text.escape_ascii()),
            ExprKind::Selector(name) => format!("selector({name})"),
            ExprKind::Function(callee) => self.callee(*callee),
            ExprKind::Env(env) => env.name().into(),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::State(variable) => format!("state.{}", self.model[*variable].name()),
            ExprKind::Slot { slot, transient } => {
                format!("{}[{}]", if *transient { "transient" } else { "storage" }, show(slot))
            }
            ExprKind::Field(base, name) => format!("{}.{name}", show(base)),
            ExprKind::Index(base, index) => format!("{}[{}]", show(base), show(index)),
            ExprKind::Length(base) => format!("length({})", show(base)),
            ExprKind::Not(operand) => format!("!{}", show(operand)),
            ExprKind::Binary(op, arithmetic, left, right) => {
                format!("({} {} {})", show(left), operator(*op, *arithmetic), show(right))
            }
            ExprKind::Convert(operand) => match &expr.ty {
                Type::Int(int) => format!("{int}({})", show(operand)),
                _ => show(operand),
            },
            ExprKind::Choice(parts) => format!("({} ? {} : {})", show(&parts[0]), show(&parts[1]), show(&parts[2])),
            ExprKind::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| part.as_ref().map_or("_".into(), show)).collect();
                format!("({})", parts.join(", "))
            }
            ExprKind::Record(fields) => {
                let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {}", show(value))).collect();
                format!("{{{}}}", fields.join(", "))
            }
            ExprKind::Assign { target, value } => format!("{} = {}", show(target), show(value)),
            ExprKind::Update { target, op, arithmetic, operand, .. } => {
                format!("{} {}= {}", show(target), operator(*op, *arithmetic), show(operand))
            }
            ExprKind::Delete(target) => format!("delete {}", show(target)),
            ExprKind::Push(array, element) => {
                format!("{}.push({})", show(array), element.as_deref().map(show).unwrap_or_default())
            }
            ExprKind::Pop(array) => format!("{}.pop()", show(array)),
            ExprKind::Internal(callee, args) => format!("{}({})", self.callee(*callee), self.list(args)),
            ExprKind::Indirect(function, args) => format!("indirect {}({})", show(function), self.list(args)),
            ExprKind::External(call) => self.external(call),
            ExprKind::Builtin(builtin, args) => format!("{builtin:?}({})", self.list(args)),
            ExprKind::Effect(effect, args) => format!("{effect:?}({})", self.list(args)),
            ExprKind::Unknown(args) => format!("?({})", self.list(args)),
        }
    }

    fn external(&self, call: &External) -> String {
        let payload = match &call.payload {
            Payload::Named { name, args, .. } => format!(".{name}({})", self.list(args)),
            Payload::Bytes(args) => format!("({})", self.list(args)),
            Payload::Memory(address, length) => format!("(memory {}, {})", self.expr(address), self.expr(length)),
        };
        let part = |label, expr: &Option<Expr>| {
            expr.as_ref().map(|it| format!(" {label}{}", self.expr(it))).unwrap_or_default()
        };
        format!(
            "{:?}{}{payload}{}{}",
            call.kind,
            part("", &call.target),
            part("value ", &call.value),
            part("gas ", &call.gas)
        )
    }

    fn callee(&self, callee: Callee) -> String {
        match callee {
            Callee::Static(function) => self.qualified(function),
            Callee::Virtual(function) => format!("virtual {}", self.qualified(function)),
            Callee::Super(function) => format!("super {}", self.qualified(function)),
            Callee::Routine(routine) => format!("routine{}", routine.index()),
        }
    }

    /// With the line of its declaration, which tells overloads apart.
    fn qualified(&self, id: FunctionId) -> String {
        let function = &self.model[id];
        let contract = function.site.contract.map(|id| format!("{}.", self.model[id].name())).unwrap_or_default();
        let line = self.model.file(function.site.file).source.line(function.ast.span.start);
        format!("{contract}{}@{line}", function.name())
    }

    fn signature(&self, name: &str, routine: &Routine) -> String {
        format!("{name}({}) -> ({})", self.locals(&routine.params), self.locals(&routine.returns))
    }

    fn list(&self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.expr(expr)).collect::<Vec<_>>().join(", ")
    }

    fn locals(&self, locals: &[LocalId]) -> String {
        locals.iter().map(|&local| self.local(local)).collect::<Vec<_>>().join(", ")
    }

    fn local(&self, id: LocalId) -> String {
        let local = &self.body[id];
        format!("{}{}#{}", if local.points_to_storage { "&" } else { "" }, local.name, id.index())
    }
}

/// `+%` wraps whatever the compiler.
fn operator(op: BinaryOp, arithmetic: Arithmetic) -> String {
    let can_wrap = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Pow);
    format!("{}{}", op.symbol(), if can_wrap && arithmetic != Arithmetic::Default { "%" } else { "" })
}
