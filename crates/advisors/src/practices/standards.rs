//! Conformance to the token standards.

use miesc_review::abi::{self, Method};
use miesc_review::layout::Layouts;
use miesc_sema::trace::Call;

use crate::prelude::*;

pub(super) const CHECK: Check = Check {
    name: "token-standard",
    weakness: "incorrect-interface",
    explanation: "Reports a token that departs from ERC-20, ERC-721, ERC-1155 or ERC-4626.\n\n\
        A contract is held to a standard if it has most of its functions. Each must be there and return the right \
        type, views must change nothing, and the others must emit their events, which must be declared as in the \
        standard. A safe transfer must ask its recipient.",
};

struct Standard {
    name: &'static str,
    /// Each signature, what it returns, and its duties.
    functions: &'static [(&'static str, &'static str, &'static [Duty])],
    /// Each name, its types, and how many parameters, from the first, are indexed. ERC-1155's `URI` is optional.
    events: &'static [(&'static str, &'static str, usize)],
}

enum Duty {
    View,
    Emits(&'static str),
    Asks(&'static str),
}

use Duty::{Asks, Emits, View};

#[rustfmt::skip]
const STANDARDS: [Standard; 4] = [
    Standard {
        name: "ERC-20",
        functions: &[
            ("totalSupply()", "uint256", &[View]),
            ("balanceOf(address)", "uint256", &[View]),
            ("allowance(address,address)", "uint256", &[View]),
            ("transfer(address,uint256)", "bool", &[Emits("Transfer")]),
            ("transferFrom(address,address,uint256)", "bool", &[Emits("Transfer")]),
            ("approve(address,uint256)", "bool", &[Emits("Approval")]),
        ],
        events: &[("Transfer", "address,address,uint256", 2), ("Approval", "address,address,uint256", 2)],
    },
    Standard {
        name: "ERC-721",
        functions: &[
            ("balanceOf(address)", "uint256", &[View]),
            ("ownerOf(uint256)", "address", &[View]),
            ("getApproved(uint256)", "address", &[View]),
            ("isApprovedForAll(address,address)", "bool", &[View]),
            ("supportsInterface(bytes4)", "bool", &[View]),
            ("transferFrom(address,address,uint256)", "", &[Emits("Transfer")]),
            ("safeTransferFrom(address,address,uint256)", "", &[Emits("Transfer"), Asks("onERC721Received")]),
            ("safeTransferFrom(address,address,uint256,bytes)", "", &[Emits("Transfer"), Asks("onERC721Received")]),
            ("approve(address,uint256)", "", &[Emits("Approval")]),
            ("setApprovalForAll(address,bool)", "", &[Emits("ApprovalForAll")]),
        ],
        events: &[
            ("Transfer", "address,address,uint256", 3),
            ("Approval", "address,address,uint256", 3),
            ("ApprovalForAll", "address,address,bool", 2),
        ],
    },
    Standard {
        name: "ERC-1155",
        functions: &[
            ("balanceOf(address,uint256)", "uint256", &[View]),
            ("balanceOfBatch(address[],uint256[])", "uint256[]", &[View]),
            ("isApprovedForAll(address,address)", "bool", &[View]),
            ("supportsInterface(bytes4)", "bool", &[View]),
            ("safeTransferFrom(address,address,uint256,uint256,bytes)", "",
                &[Emits("TransferSingle"), Asks("onERC1155Received")]),
            ("safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)", "",
                &[Emits("Transfer"), Asks("onERC1155")]),
            ("setApprovalForAll(address,bool)", "", &[Emits("ApprovalForAll")]),
        ],
        events: &[
            ("TransferSingle", "address,address,address,uint256,uint256", 3),
            ("TransferBatch", "address,address,address,uint256[],uint256[]", 3),
            ("ApprovalForAll", "address,address,bool", 2),
        ],
    },
    Standard {
        name: "ERC-4626",
        functions: &[
            ("asset()", "address", &[View]),
            ("totalAssets()", "uint256", &[View]),
            ("convertToShares(uint256)", "uint256", &[View]),
            ("convertToAssets(uint256)", "uint256", &[View]),
            ("maxDeposit(address)", "uint256", &[View]),
            ("maxMint(address)", "uint256", &[View]),
            ("maxWithdraw(address)", "uint256", &[View]),
            ("maxRedeem(address)", "uint256", &[View]),
            ("previewDeposit(uint256)", "uint256", &[View]),
            ("previewMint(uint256)", "uint256", &[View]),
            ("previewWithdraw(uint256)", "uint256", &[View]),
            ("previewRedeem(uint256)", "uint256", &[View]),
            ("deposit(uint256,address)", "uint256", &[Emits("Deposit")]),
            ("mint(uint256,address)", "uint256", &[Emits("Deposit")]),
            ("withdraw(uint256,address,address)", "uint256", &[Emits("Withdraw")]),
            ("redeem(uint256,address,address)", "uint256", &[Emits("Withdraw")]),
        ],
        events: &[
            ("Deposit", "address,address,uint256,uint256", 2),
            ("Withdraw", "address,address,address,uint256,uint256", 3),
        ],
    },
];

pub(super) fn check(facts: &Facts) -> Vec<Observation> {
    let model = facts.model;
    let Some(contract) = facts.complete_contract().filter(|it| !model.members(it.id, "balanceOf").is_empty()) else {
        return Vec::new();
    };
    let methods = abi::methods(model, contract.id);
    let method = |signature: &str| methods.iter().find(|method| method.signature == signature);
    let is_claimed = |standard: &&Standard| {
        let present = standard.functions.iter().filter(|(signature, ..)| method(signature).is_some()).count();
        // An ERC-721 token has most of ERC-20's signatures too.
        3 * present >= 2 * standard.functions.len()
            && (standard.name != "ERC-20" || method("ownerOf(uint256)").is_none())
    };
    let report = |standard: &Standard| {
        let mut faults = Vec::new();
        for &(signature, returns, duties) in standard.functions {
            let Some(method) = method(signature) else {
                faults.push((contract.name_loc(), format!("`{signature}` is missing")));
                continue;
            };
            // The rule `incorrect-interface` reports a missing `bool`.
            let is_wrong = method.returns != returns && !(standard.name == "ERC-20" && returns == "bool");
            let wrong = is_wrong.then(|| {
                if returns.is_empty() {
                    "should return nothing".to_owned()
                } else {
                    format!("should return `{returns}`")
                }
            });
            let neglected = duties.iter().filter_map(|duty| neglect(facts, method, duty));
            faults
                .extend(wrong.into_iter().chain(neglected).map(|fault| (method.loc, format!("`{signature}` {fault}"))));
        }
        faults.extend(standard.events.iter().filter_map(|&event| misdeclared(model, contract, event)));
        let (loc, first) = faults.first()?;
        let more = if faults.len() > 1 { format!(" (1 of {} departures)", faults.len()) } else { String::new() };
        let message = format!("`{}` departs from {}: {first}{more}", contract.name(), standard.name);
        let report = observation(&CHECK, own_place(model, contract, *loc), message).with_confidence(0.85);
        Some(Observation { related: faults.split_off(1), ..report })
    };
    STANDARDS.iter().filter(is_claimed).filter_map(report).collect()
}

fn neglect(facts: &Facts, method: &Method, duty: &Duty) -> Option<String> {
    let (entry, _) = entry_points(facts).find(|(_, function)| Some(function.id) == method.function)?;
    let mut events = facts.events_of(entry.id).iter();
    let is_active = effects::changes(facts, entry.id).next().is_some();
    // Assembly, and calls to itself or to delegates, may do the duty out of sight.
    let is_unseen = facts
        .calls_in(entry.id)
        .any(|(_, call)| call.in_assembly || call.target == TermId::THIS || call.kind == CallKind::Delegate);
    let is_named = |event: &Event, name| {
        let callee = facts.model.text(event.loc).split('(').next().unwrap_or_default();
        matches!(event.kind, EventKind::Emit(_)) && (callee.contains(name) || callee.starts_with("log"))
    };
    match *duty {
        View => facts.writes_in(entry.id).next().map(|_| "should change nothing".to_owned()),
        _ if !is_active || is_unseen => None,
        Emits(name) => (!events.any(|event| is_named(event, name))).then(|| format!("does not emit `{name}`")),
        Asks(name) => {
            let asks = |call: &Call| call.name.as_ref().is_none_or(|called| called.starts_with(name));
            (!events.filter_map(Event::call).any(asks))
                .then(|| "does not ask the recipient whether it accepts".to_owned())
        }
    }
}

fn misdeclared(
    model: &Model,
    contract: &Contract,
    (name, types, indexed): (&str, &str, usize),
) -> Option<(Loc, String)> {
    let layouts = Layouts::new(model);
    let items = contract
        .linearization
        .iter()
        .flat_map(|&base| model[base].ast.items.iter().map(move |item| (model[base].site(), item)));
    let declared: Vec<_> = items
        .filter_map(|(site, item)| match item {
            ast::Item::Event(event) if event.name.name == name => Some((site, event)),
            _ => None,
        })
        .collect();
    let fits = |&(site, event): &(_, &ast::Record)| {
        abi::list(&layouts, site, &event.fields).is_some_and(|list| list == types)
            && event.fields.iter().enumerate().all(|(index, field)| field.indexed == (index < indexed))
    };
    let (site, event) = declared.first().filter(|_| !declared.iter().any(fits))?;
    Some((
        Loc::new(site.file, event.span),
        format!("`{name}` should have the parameters `({types})`, the first {indexed} indexed"),
    ))
}
