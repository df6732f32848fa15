//! The contracts that a model reads whole, each with what it inherits and calls.

use itertools::Itertools;
use miesc_engine::Error;
use miesc_sema::Model;
use miesc_sema::model::{Contract, ContractId, Function, Symbol};
use miesc_syntax::ast::ContractKind;
use miesc_syntax::{Lexer, Loc, Span, TokenKind};
use rustc_hash::FxHashSet;

use crate::prompt::tokens;
use crate::session::Session;
use crate::topic::{self, Extent, Topic};

/// Two contracts are near copies if they share this many of each hundred runs of four tokens.
const LIKENESS: usize = 90;
const RUN: usize = 4;

/// The riskiest first. One that is larger than `room` tokens comes in stretches.
pub(super) fn contracts(session: &Session, model: &Model, room: usize) -> Result<Vec<(Topic, ())>, Error> {
    let by_risk = topic::functions(model, session.cx, |facts, _| facts.contract)?;
    let in_scope = |it: &ContractId| model.file(model[*it].file).in_scope;
    let with_bases = by_risk.iter().flat_map(|(_, contract)| &model[*contract].linearization).copied();
    let (mut topics, mut asked) = (Vec::new(), Vec::<(&Contract, FxHashSet<_>)>::new());
    for contract in with_bases.filter(in_scope).unique().map(|id| &model[id]) {
        let (parts, runs) = (stretches(model, contract, room), runs_of(model, contract));
        let Some(first) = parts.first() else { continue };
        if let Some((original, _)) = asked.iter().find(|(_, known)| are_alike(known, &runs)) {
            session.not_examined(
                first,
                format!("it is a near copy of `{}`, which the model is asked about", original.name()),
            );
        } else {
            asked.push((contract, runs));
            topics.extend(parts.into_iter().map(|topic| (topic, ())));
        }
    }
    Ok(topics)
}

fn stretches(model: &Model, contract: &Contract, room: usize) -> Vec<Topic> {
    let (whole, functions) = (with_comment(model, contract), contract.functions.iter().map(|&id| &model[id]));
    let bodies: Vec<_> = functions.filter(|it| it.ast.body.is_some()).sorted_by_key(|it| it.loc()).collect();
    let (mut parts, mut start): (Vec<(Loc, Vec<&Function>)>, _) = (Vec::new(), whole.span.start);
    for (index, &function) in bodies.iter().enumerate() {
        let end = if index + 1 == bodies.len() { whole.span.end } else { function.ast.span.end };
        let up_to_here = |start| Loc::new(whole.file, Span::new(start, end));
        match parts.last_mut().filter(|(part, _)| tokens(model.text(up_to_here(part.span.start))) < room) {
            Some((part, members)) => {
                *part = up_to_here(part.span.start);
                members.push(function);
            }
            None => parts.push((up_to_here(start), vec![function])),
        }
        start = end;
    }
    let (is_whole, used) = (parts.len() == 1, used_by(model, contract));
    let topic = |(core, members): &(Loc, Vec<&Function>)| {
        let variables = contract.variables.iter().map(|&id| (model[id].name().to_string(), model[id].loc()));
        let others = bodies.iter().map(|it| (it.name().to_owned(), it.loc()));
        let rest = variables.chain(others).filter(|(_, loc)| !core.contains(*loc));
        let (name, loc) = match is_whole {
            true => (contract.name().to_string(), contract.name_loc()),
            false => (members[0].name().to_owned(), members[0].header()),
        };
        let (around, extent) = (rest.chain(used.iter().cloned()).collect(), Extent::Source(members.len()));
        Topic { name, contract: contract.name().to_string(), loc, home: loc, core: Some(*core), around, extent }
    };
    parts.iter().map(topic).collect()
}

/// From the comment above it on.
fn with_comment(model: &Model, contract: &Contract) -> Loc {
    let (file, mut start) = (model.file(contract.file), contract.ast.span.start);
    for comment in file.comments.iter().rev().filter(|it| it.end <= contract.ast.span.start) {
        if !file.source.slice(Span::new(comment.end, start)).trim().is_empty() {
            break;
        }
        start = comment.start;
    }
    Loc::new(contract.file, Span::new(start, contract.ast.span.end))
}

/// The project's own contracts that it names, or that implement an interface which it names, whole. Then the headers of
/// the functions that it names in libraries and dependencies.
fn used_by(model: &Model, contract: &Contract) -> Vec<(String, Loc)> {
    let words: Vec<_> = words_of(model, contract).into_iter().unique().collect();
    let symbols = words.iter().flat_map(|word| model.lookup(contract.site(), word));
    let named = symbols.filter_map(|symbol| if let Symbol::Contract(id) = symbol { Some(id) } else { None });
    let with_heirs = |id: ContractId| {
        let is_interface = model[id].ast.kind == ContractKind::Interface;
        [id].into_iter().chain(model[id].derived.iter().copied().filter(move |_| is_interface))
    };
    let used = contract.linearization.iter().copied().chain(named.flat_map(with_heirs)).filter(|&id| id != contract.id);
    let is_own = |it: &&Contract| {
        model.file(it.file).in_scope && !matches!(it.ast.kind, ContractKind::Library | ContractKind::Interface)
    };
    let (own, others): (Vec<_>, Vec<_>) = used.unique().map(|id| &model[id]).partition(is_own);
    let functions = others.iter().flat_map(|it| &it.functions).map(|&id| &model[id]);
    let headers = functions.filter(|it| words.contains(&it.name())).map(|it| (it.name().to_owned(), it.header()));
    own.iter().map(|it| (it.name().to_string(), with_comment(model, it))).chain(headers).collect()
}

fn words_of<'m>(model: &Model<'m>, contract: &Contract) -> Vec<&'m str> {
    let text = model.text(Loc::new(contract.file, contract.ast.span));
    Lexer::new(text).filter(|it| it.kind != TokenKind::Comment).filter_map(|it| text.get(it.span.range())).collect()
}

fn runs_of<'m>(model: &Model<'m>, contract: &Contract) -> FxHashSet<Vec<&'m str>> {
    let unnamed = |word: &'m str| if word == contract.name().as_str() { "" } else { word };
    words_of(model, contract).into_iter().map(unnamed).collect::<Vec<_>>().windows(RUN).map(<[_]>::to_vec).collect()
}

fn are_alike(a: &FxHashSet<Vec<&str>>, b: &FxHashSet<Vec<&str>>) -> bool {
    let is_enough = |shared: usize| 100 * shared >= LIKENESS * (a.len() + b.len() - shared);
    is_enough(a.len().min(b.len())) && is_enough(a.intersection(b).count())
}
