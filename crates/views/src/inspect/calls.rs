//! The call graph, and the paths to and from one function.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use miesc_findings::threats::Place;
use miesc_sema::Model;
use miesc_sema::ir::{CallKind, Callee, Expr, ExprKind, External, Payload};
use miesc_sema::model::{ContractId, FunctionId, Type};
use miesc_syntax::ast::{ContractKind, FunctionKind};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Filter;
use crate::map::{self, CodeMap};

#[derive(Serialize)]
pub struct CallGraph {
    pub functions: Vec<Node>,
    pub edges: Vec<Edge>,
    /// If a function or a variable is asked for: the shortest path from each entry point that leads to it.
    pub paths_to: Vec<Vec<usize>>,
    /// Likewise, the shortest path from it to each function that calls no other.
    pub paths_from: Vec<Vec<usize>>,
}

/// Edges and paths refer to it by its position.
#[derive(Serialize)]
pub struct Node {
    /// The contract that declares it.
    pub contract: Option<String>,
    /// With its parameters, if its declaration is known.
    pub function: String,
    pub entry_point: bool,
    pub place: Option<Place>,
}

#[derive(Serialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    Internal,
    Modifier,
    /// The function is used as a value, and may be called.
    Reference,
    External,
    Delegatecall,
    Create,
    /// From the declaration that a call goes through to a contract in scope that may answer it.
    Implementation,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Function(FunctionId),
    /// A getter, a low-level call, or a function whose source is missing.
    Other(Option<ContractId>, String),
}

type Edges = BTreeSet<(Target, Target, EdgeKind)>;

struct Builder<'m> {
    model: &'m Model<'m>,
    edges: Edges,
    functions: BTreeSet<FunctionId>,
}

pub(super) fn graph(model: &Model, map: &CodeMap, filter: &Filter) -> CallGraph {
    let mut builder = Builder { model, edges: Edges::new(), functions: BTreeSet::new() };
    builder.add_contracts(filter);
    let Builder { mut edges, functions, .. } = builder;
    let is_called: BTreeSet<_> = edges.iter().map(|(_, to, _)| to.clone()).collect();
    let answers = map.answers.iter().map(|&(from, to)| (from, to, EdgeKind::Implementation));
    let answers = answers.filter(|&(from, ..)| is_called.contains(&Target::Function(from)));
    let hosts = map.entries().filter_map(|entry| Some((entry.function.filter(|id| functions.contains(id))?, entry)));
    let modules =
        hosts.flat_map(|(host, entry)| entry.modules.iter().map(move |&it| (host, it, EdgeKind::Delegatecall)));
    edges.extend(answers.chain(modules).map(|(from, to, kind)| (Target::Function(from), Target::Function(to), kind)));

    let mut targets: BTreeSet<_> = functions.into_iter().map(Target::Function).collect();
    targets.extend(edges.iter().flat_map(|(from, to, _)| [from.clone(), to.clone()]));
    let (mut paths_to, mut paths_from) = (Vec::new(), Vec::new());
    if filter.function.is_some() || filter.variable.is_some() {
        let focus = focus(model, map, filter, &targets);
        let (above, below) = (Search::new(&edges, &focus, true), Search::new(&edges, &focus, false));
        let callers: BTreeSet<_> = edges.iter().map(|(from, ..)| from).collect();
        paths_to = above.paths(|target| is_entry_point(model, target));
        paths_to.iter_mut().for_each(|path| path.reverse());
        paths_from = below.paths(|target| !callers.contains(target));
        edges.retain(|(from, to, _)| above.0.contains_key(to) || below.0.contains_key(from));
        targets.retain(|target| above.0.contains_key(target) || below.0.contains_key(target));
    }
    let targets: Vec<_> = targets.into_iter().collect();
    let position = |target: &Target| targets.partition_point(|other| other < target);
    let numbered = |paths: Vec<Vec<Target>>| paths.iter().map(|path| path.iter().map(position).collect()).collect();
    CallGraph {
        edges: edges
            .iter()
            .map(|(from, to, kind)| Edge { from: position(from), to: position(to), kind: *kind })
            .collect(),
        paths_to: numbered(paths_to),
        paths_from: numbered(paths_from),
        functions: targets.iter().map(|target| node(model, target)).collect(),
    }
}

/// The function that is asked for or, for a variable, those that write it.
fn focus(model: &Model, map: &CodeMap, filter: &Filter, targets: &BTreeSet<Target>) -> Vec<Target> {
    let writes = map.entries().flat_map(|entry| entry.writes()).filter(|step| filter.is_variable(&step.target));
    let writers: FxHashSet<_> = writes.filter_map(|step| step.function).collect();
    let is_asked_for = |id| filter.is_function(model, id) && (filter.variable.is_none() || writers.contains(&id));
    targets.iter().filter(|target| matches!(target, Target::Function(id) if is_asked_for(*id))).cloned().collect()
}

/// By each function that was reached, the one that it was reached from.
struct Search(BTreeMap<Target, Option<Target>>);

impl Search {
    fn new(edges: &Edges, starts: &[Target], is_upwards: bool) -> Self {
        let mut neighbours: BTreeMap<&Target, Vec<&Target>> = BTreeMap::new();
        for (from, to, _) in edges {
            let (near, far) = if is_upwards { (to, from) } else { (from, to) };
            neighbours.entry(near).or_default().push(far);
        }
        let mut reached: BTreeMap<_, _> = starts.iter().map(|start| (start.clone(), None)).collect();
        let mut queue: VecDeque<_> = starts.iter().collect();
        while let Some(near) = queue.pop_front() {
            for &far in neighbours.get(near).into_iter().flatten() {
                if !reached.contains_key(far) {
                    reached.insert(far.clone(), Some(near.clone()));
                    queue.push_back(far);
                }
            }
        }
        Self(reached)
    }

    /// From a start to each end.
    fn paths(&self, is_end: impl Fn(&Target) -> bool) -> Vec<Vec<Target>> {
        let path = |end: &Target| {
            let mut path: Vec<_> = std::iter::successors(Some(end.clone()), |it| self.0[it].clone()).collect();
            path.reverse();
            path
        };
        self.0.keys().filter(|target| is_end(target)).map(path).filter(|path| path.len() > 1).collect()
    }
}

impl Builder<'_> {
    /// Which override a call reaches depends on the contract that is deployed, so the walk starts from those.
    fn add_contracts(&mut self, filter: &Filter) {
        let model = self.model;
        let only_contract = Filter { contract: filter.contract.clone(), ..Filter::default() };
        let contracts = only_contract.contracts(model).filter(|&id| model[id].ast.kind != ContractKind::Interface);
        let (bases, heirs): (Vec<_>, Vec<_>) =
            contracts.partition(|&id| model.is_base(id) && !map::is_deployed(model, id));
        for contract in heirs.into_iter().chain(bases.iter().copied().filter(|_| filter.contract.is_some())) {
            let constructors = model[contract].linearization.iter().filter_map(|&base| model.constructor(base));
            let inherited = model.effective_functions(contract).into_iter().filter(|&id| model[id].is_entry());
            self.walk(Some(contract), inherited.chain(constructors).chain(model[contract].functions.clone()).collect());
        }
        if filter.contract.is_none() {
            for function in model.functions.iter().filter(|it| model.file(it.site.file).in_scope) {
                if function.ast.body.is_some() && !self.functions.contains(&function.id) {
                    self.walk(function.site.contract, vec![function.id]);
                }
            }
        }
    }

    fn walk(&mut self, contract: Option<ContractId>, mut pending: Vec<FunctionId>) {
        let mut seen = FxHashSet::default();
        while let Some(function) = pending.pop() {
            if !seen.insert(function) {
                continue;
            }
            self.functions.insert(function);
            for (target, kind) in self.callees(contract, function) {
                if let (Target::Function(id), EdgeKind::Internal | EdgeKind::Modifier | EdgeKind::Reference) =
                    (&target, kind)
                {
                    pending.push(*id);
                }
                self.edges.insert((Target::Function(function), target, kind));
            }
        }
    }

    fn callees(&self, contract: Option<ContractId>, function: FunctionId) -> Vec<(Target, EdgeKind)> {
        let (model, body) = (self.model, self.model.body(function));
        let resolve = |callee| {
            Some(Target::Function(match (callee, contract, model[function].site.contract) {
                (Callee::Routine(_), ..) => return None,
                (Callee::Virtual(id), Some(contract), _) => model.dispatch(contract, id),
                (Callee::Super(id), Some(contract), Some(caller)) => model.dispatch_super(contract, caller, id),
                (Callee::Static(id) | Callee::Virtual(id) | Callee::Super(id), ..) => id,
            }))
        };
        let of_expr = |expr: &Expr| match &expr.kind {
            ExprKind::Internal(callee, _) => Some((resolve(*callee)?, EdgeKind::Internal)),
            ExprKind::Function(callee) => Some((resolve(*callee)?, EdgeKind::Reference)),
            ExprKind::External(call) => Some(outside(model, call, &expr.ty)),
            _ => None,
        };
        let mut exprs = body.exprs();
        body.base_arguments.iter().flat_map(|(_, args)| args).for_each(|arg| arg.collect(&mut exprs));
        let modifiers = body.modifiers.iter().filter_map(|it| resolve(Callee::Virtual(it.function?)));
        modifiers.map(|it| (it, EdgeKind::Modifier)).chain(exprs.into_iter().filter_map(of_expr)).collect()
    }
}

fn outside(model: &Model, call: &External, result: &Type) -> (Target, EdgeKind) {
    let contract_of = |ty: &Type| if let &Type::Contract(id) = ty { Some(id) } else { None };
    let other = |name: &str| Target::Other(None, name.to_owned());
    match (call.kind, &call.payload) {
        (CallKind::Create, _) => {
            let constructor = contract_of(result).and_then(|id| model.constructor(id)).map(Target::Function);
            (
                constructor.unwrap_or_else(|| Target::Other(contract_of(result), "constructor".to_owned())),
                EdgeKind::Create,
            )
        }
        (_, &Payload::Named { declaration: Some(id), .. }) => (Target::Function(id), EdgeKind::External),
        (_, Payload::Named { name, .. }) if name.is_empty() => (other("a function value"), EdgeKind::External),
        (_, Payload::Named { name, .. }) => (
            Target::Other(call.target.as_ref().and_then(|it| contract_of(&it.ty)), name.to_string()),
            EdgeKind::External,
        ),
        (CallKind::Delegate, _) => (other("address.delegatecall"), EdgeKind::Delegatecall),
        (CallKind::Static, _) => (other("address.staticcall"), EdgeKind::External),
        (CallKind::Send, _) => (other("address.send"), EdgeKind::External),
        (CallKind::Transfer, _) => (other("address.transfer"), EdgeKind::External),
        _ => (other("address.call"), EdgeKind::External),
    }
}

fn is_entry_point(model: &Model, target: &Target) -> bool {
    let &Target::Function(id) = target else { return false };
    let function = &model[id];
    (function.is_entry() || function.kind == FunctionKind::Constructor)
        && function.ast.body.is_some()
        && !model.in_library(id)
}

fn node(model: &Model, target: &Target) -> Node {
    let (contract, function, place) = match target {
        &Target::Function(id) => {
            (model[id].site.contract, map::signature(model, id), Some(Place::new(model.project, model[id].loc())))
        }
        Target::Other(contract, name) => (*contract, name.clone(), None),
    };
    let contract = contract.map(|id| model[id].name().to_string());
    Node { contract, function, entry_point: is_entry_point(model, target), place }
}
