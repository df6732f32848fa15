//! Describes the nodes of our syntax tree in solc's terms.

use std::fmt::{Debug, Display};

use miesc_syntax::Span;
use miesc_syntax::ast::*;
use miesc_syntax::visit::{self, Visitor};
use semver::Version;

use super::Fact;

pub(super) fn facts(unit: &SourceUnit, solc: &Version) -> Vec<Fact> {
    let mut describer = Describer { facts: Vec::new(), in_contract: false, era: solc.minor };
    visit::walk_unit(&mut describer, unit);
    describer.facts
}

struct Describer {
    facts: Vec<Fact>,
    in_contract: bool,
    /// The minor version of the compiler.
    era: u64,
}

impl Describer {
    fn add(&mut self, span: Span, kind: &str, details: impl Display) {
        self.facts.push((span, format!("{kind}({details})")));
    }

    fn add_invocations(&mut self, kind: &str, invocations: &[Invocation]) {
        invocations.iter().for_each(|invocation| self.add(invocation.span, kind, dotted(&invocation.path)));
    }

    fn add_record(&mut self, kind: &str, record: &Record) {
        self.add(record.span, kind, format!("{} {}", record.name.name, record.anonymous));
    }

    fn add_yul_blocks<'a>(&mut self, blocks: impl IntoIterator<Item = &'a yul::Block>) {
        blocks.into_iter().for_each(|block| self.add(block.span, "YulBlock", ""));
    }
}

fn lower(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn names<'a>(idents: impl IntoIterator<Item = &'a Ident>) -> Vec<&'a str> {
    idents.into_iter().map(|ident| ident.name.as_str()).collect()
}

fn name(ident: Option<&Ident>) -> &str {
    ident.map_or("", |ident| &ident.name)
}

fn dotted(path: &Path) -> String {
    names(&path.segments).join(".")
}

fn all_dotted(paths: &[Path]) -> Vec<String> {
    paths.iter().map(dotted).collect()
}

fn present<T>(elements: &[Option<T>]) -> Vec<bool> {
    elements.iter().map(Option::is_some).collect()
}

fn labels(values: &[(Ident, Expr)]) -> String {
    format!("{:?}", names(values.iter().map(|(label, _)| label)))
}

fn unary(op: UnaryOp) -> String {
    let symbol = match op {
        UnaryOp::Not => "!",
        UnaryOp::BitNot => "~",
        UnaryOp::Negate => "-",
        UnaryOp::Plus => "+",
        UnaryOp::Delete => "delete",
        UnaryOp::PreIncrement | UnaryOp::PostIncrement => "++",
        UnaryOp::PreDecrement | UnaryOp::PostDecrement => "--",
    };
    format!("{symbol} {}", !matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement))
}

impl Visitor<'_> for Describer {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Pragma(Pragma { name, value, span }) => {
                self.add(*span, "PragmaDirective", format!("{}{}", name.name, value.replace(' ', "")));
            }
            Item::Import(import) => {
                let (module, aliases) = match &import.names {
                    ImportNames::All => ("", vec![]),
                    ImportNames::Module(module) => (module.name.as_str(), vec![]),
                    ImportNames::Symbols(all) => ("", all.iter().map(|(_, alias)| name(alias.as_ref())).collect()),
                };
                self.add(import.span, "ImportDirective", format!("{} {module} {aliases:?}", import.path));
            }
            Item::Using(using) => {
                let attached = using.attached.iter().map(|(path, op)| (dotted(path), op.as_deref().unwrap_or("")));
                let attached: Vec<_> = attached.collect();
                self.add(using.span, "UsingForDirective", format!("{attached:?} {}", using.global));
            }
            Item::Contract(Contract { kind, name, bases, span, .. }) => {
                self.add(*span, "ContractDefinition", format!("{} {}", lower(kind), name.name));
                self.add_invocations("InheritanceSpecifier", bases);
            }
            Item::Variable(StateVariable { name, visibility, storage, overrides, span, .. }) => {
                let visibility = lower(visibility.unwrap_or(Visibility::Internal));
                let overrides = overrides.as_deref().map(all_dotted);
                let details = format!("{} {visibility} {} {overrides:?}", name.name, lower(storage));
                self.add(*span, "VariableDeclaration", details);
            }
            Item::Struct(record) => self.add_record("StructDefinition", record),
            Item::Event(record) => self.add_record("EventDefinition", record),
            Item::Error(record) => self.add_record("ErrorDefinition", record),
            Item::Enum(Enum { name, variants, span }) => {
                self.add(*span, "EnumDefinition", format!("{} {:?}", name.name, names(variants)));
            }
            Item::ValueType(ty) => self.add(ty.span, "UserDefinedValueTypeDefinition", &ty.name.name),
            Item::Function(_) => {}
        }
        let was_in_contract = self.in_contract;
        self.in_contract |= matches!(item, Item::Contract(_));
        visit::walk_item(self, item);
        self.in_contract = was_in_contract;
    }

    fn visit_function(&mut self, function: &Function) {
        let name = function.name.as_ref().map_or_else(|| lower(function.kind), |name| name.name.to_string());
        let inheritance = format!("{} {:?}", function.is_virtual, function.overrides.as_deref().map(all_dotted));
        if function.kind == FunctionKind::Modifier {
            self.add(function.span, "ModifierDefinition", format!("{name} {inheritance}"));
        } else {
            let default = if self.in_contract { Visibility::Public } else { Visibility::Internal };
            let visibility =
                if name == "constructor" { String::new() } else { lower(function.visibility.unwrap_or(default)) };
            let details = format!("{name} {visibility} {} {inheritance}", lower(function.mutability));
            self.add(function.span, "FunctionDefinition", details);
        }
        self.add_invocations("ModifierInvocation", &function.modifiers);
        visit::walk_function(self, function);
    }

    fn visit_variable(&mut self, variable: &Variable) {
        let location = variable.location.map_or("default".into(), lower);
        let details = format!("{} {location} {}", name(variable.name.as_ref()), variable.indexed);
        self.add(variable.span, "VariableDeclaration", details);
        self.visit_type(&variable.ty);
    }

    fn visit_type(&mut self, ty: &TypeName) {
        let (kind, details) = match &ty.kind {
            TypeKind::Elementary(elementary) => ("ElementaryTypeName", elementary.to_string()),
            TypeKind::Named(path) => ("UserDefinedTypeName", dotted(path)),
            TypeKind::Array { .. } => ("ArrayTypeName", String::new()),
            TypeKind::Mapping { .. } => ("Mapping", String::new()),
            TypeKind::Function(function) => {
                let visibility = lower(function.visibility.unwrap_or(Visibility::Internal));
                ("FunctionTypeName", format!("{visibility} {}", lower(function.mutability)))
            }
            TypeKind::Inferred => return,
        };
        self.add(ty.span, kind, details);
        visit::walk_type(self, ty);
    }

    fn visit_block(&mut self, block: &Block) {
        self.add(block.span, "Block", "");
        visit::walk_block(self, block);
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        let mut details = String::new();
        let kind = match &stmt.kind {
            StmtKind::Block(_) => "Block",
            StmtKind::Unchecked(block) => {
                self.add(stmt.span, "UncheckedBlock", "");
                return visit::walk_block(self, block);
            }
            StmtKind::Declare { variables, .. } => {
                details = format!("{:?}", present(variables));
                "VariableDeclarationStatement"
            }
            StmtKind::Expr(_) => "ExpressionStatement",
            StmtKind::If { arms, .. } => {
                arms[1..].iter().for_each(|arm| self.add(arm.span.to(stmt.span), "IfStatement", ""));
                "IfStatement"
            }
            StmtKind::For { init, condition, step, .. } => {
                details = format!("{:?}", [init.is_some(), condition.is_some(), step.is_some()]);
                step.iter().for_each(|step| self.add(step.span, "ExpressionStatement", ""));
                "ForStatement"
            }
            StmtKind::While { .. } => "WhileStatement",
            StmtKind::DoWhile { .. } => "DoWhileStatement",
            StmtKind::Try { clauses, .. } => {
                clauses.iter().for_each(|clause| self.add(clause.span, "TryCatchClause", name(clause.name.as_ref())));
                "TryStatement"
            }
            StmtKind::Return(_) => "Return",
            StmtKind::Emit(_) => "EmitStatement",
            StmtKind::Revert(_) => "RevertStatement",
            StmtKind::Throw => "Throw",
            StmtKind::Break => "Break",
            StmtKind::Continue => "Continue",
            StmtKind::Placeholder => "PlaceholderStatement",
            // Before 0.6, solc's tree holds assembly only as text.
            StmtKind::Assembly(_) if self.era < 6 => return self.add(stmt.span, "InlineAssembly", ""),
            StmtKind::Assembly(block) => {
                self.add_yul_blocks([block]);
                "InlineAssembly"
            }
            StmtKind::Invalid => "Invalid",
        };
        self.add(stmt.span, kind, details);
        visit::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let (kind, details) = match &expr.kind {
            ExprKind::Ident(name) => ("Identifier", name.to_string()),
            ExprKind::Bool(value) => ("Literal", value.to_string()),
            ExprKind::Number { digits, unit } => ("Literal", format!("{digits} {}", unit.as_deref().unwrap_or(""))),
            ExprKind::String(bytes) => ("Literal", bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
            ExprKind::Elementary(elementary) => ("ElementaryTypeNameExpression", elementary.to_string()),
            ExprKind::TypeOf(ty) => {
                // solc reads `type(T)` as a call whose argument is an expression.
                self.add(Span::new(expr.span.start, expr.span.start + 4), "Identifier", "type");
                match &ty.kind {
                    TypeKind::Elementary(elementary) => self.add(ty.span, "ElementaryTypeNameExpression", elementary),
                    TypeKind::Named(path) => self.add(ty.span, "Identifier", dotted(path)),
                    _ => self.visit_type(ty),
                }
                return self.add(expr.span, "FunctionCall", "[]");
            }
            ExprKind::New(_) => ("NewExpression", String::new()),
            ExprKind::Tuple(elements) => ("TupleExpression", format!("false {:?}", present(elements))),
            ExprKind::Array(elements) => ("TupleExpression", format!("true {:?}", vec![true; elements.len()])),
            ExprKind::Member { member, .. } => ("MemberAccess", member.name.to_string()),
            ExprKind::Index { .. } => ("IndexAccess", String::new()),
            ExprKind::Slice { start, end, .. } => {
                ("IndexRangeAccess", format!("{:?}", [start.is_some(), end.is_some()]))
            }
            ExprKind::Call { args: Args::Positional(_), .. } => ("FunctionCall", labels(&[])),
            ExprKind::Call { args: Args::Named(values), .. } => ("FunctionCall", labels(values)),
            ExprKind::CallOptions { options, .. } => ("FunctionCallOptions", labels(options)),
            ExprKind::Unary { op, .. } => ("UnaryOperation", unary(*op)),
            ExprKind::Binary { op, .. } => ("BinaryOperation", op.symbol().to_owned()),
            ExprKind::Assign { op, .. } => ("Assignment", format!("{}=", op.map_or("", BinaryOp::symbol))),
            ExprKind::Conditional { .. } => ("Conditional", String::new()),
        };
        self.add(expr.span, kind, details);
        visit::walk_expr(self, expr);
    }

    fn visit_yul_stmt(&mut self, stmt: &yul::Stmt) {
        use yul::StmtKind as Yul;
        let (kind, details, blocks) = match &stmt.kind {
            Yul::Block(_) => ("YulBlock", String::new(), vec![]),
            Yul::Let { names: declared, .. } => ("YulVariableDeclaration", format!("{:?}", names(declared)), vec![]),
            Yul::Assign { targets, .. } => ("YulAssignment", format!("{:?}", all_dotted(targets)), vec![]),
            Yul::Expr(_) => ("YulExpressionStatement", String::new(), vec![]),
            Yul::If { body, .. } => ("YulIf", String::new(), vec![body]),
            Yul::Switch { cases, .. } => {
                cases.iter().for_each(|case| self.add(case.span, "YulCase", ""));
                ("YulSwitch", String::new(), cases.iter().map(|case| &case.body).collect())
            }
            Yul::For { init, step, body, .. } => ("YulForLoop", String::new(), vec![init, step, body]),
            Yul::Function(yul::Function { name, params, returns, body }) => {
                ("YulFunctionDefinition", format!("{} {:?} {:?}", name.name, names(params), names(returns)), vec![body])
            }
            Yul::Break => ("YulBreak", String::new(), vec![]),
            Yul::Continue => ("YulContinue", String::new(), vec![]),
            Yul::Leave => ("YulLeave", String::new(), vec![]),
            Yul::Label(_) | Yul::StackAssign(_) | Yul::Invalid => ("Invalid", String::new(), vec![]),
        };
        self.add(stmt.span, kind, details);
        self.add_yul_blocks(blocks);
        visit::walk_yul_stmt(self, stmt);
    }

    fn visit_yul_expr(&mut self, expr: &yul::Expr) {
        match &expr.kind {
            yul::ExprKind::Path(path) => self.add(expr.span, "YulIdentifier", dotted(path)),
            yul::ExprKind::Number(digits) => self.add(expr.span, "YulLiteral", digits),
            yul::ExprKind::Bool(value) => self.add(expr.span, "YulLiteral", value),
            yul::ExprKind::String(_) => self.add(expr.span, "YulLiteral", "string"),
            yul::ExprKind::Call { function, .. } => self.add(expr.span, "YulFunctionCall", &function.name),
        }
        visit::walk_yul_expr(self, expr);
    }
}
