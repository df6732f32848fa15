//! Rewrites that add an unrelated statement to the start of each entry point.

use miesc_syntax::ast::{Elementary, TypeKind};

use super::editor::{Editor, EntryPoint};

/// `require(amount <= 100 ether);`
pub(super) fn cap_amounts(editor: &mut Editor) {
    for entry in editor.entry_points() {
        for (amount, _) in entry.amounts() {
            editor.prepend_statement(entry.body, &format!("require({amount} <= 100 ether);"));
        }
    }
}

/// `require(to != address(0)); require(amount > 0);`
pub(super) fn refuse_zero(editor: &mut Editor) {
    for entry in editor.entry_points() {
        for (name, param) in entry.named_params() {
            if matches!(param.ty.kind, TypeKind::Elementary(Elementary::Address { .. })) {
                editor.prepend_statement(entry.body, &format!("require({name} != address(0));"));
            }
        }
        for (amount, _) in entry.amounts() {
            editor.prepend_statement(entry.body, &format!("require({amount} > 0);"));
        }
    }
}

/// `require(!halted);`, where only the deployer sets `halted`.
pub(super) fn add_pause_flag(editor: &mut Editor) {
    let members = "bool private halted#; address private guardian# = msg.sender; \
                   function halt#(bool to) public { require(msg.sender == guardian#); halted# = to; }";
    add_to_writers(editor, "require(!halted#);", members);
}

/// `log.record(msg.sender);`, where `log` is a fixed contract whose source is unknown.
pub(super) fn call_logger(editor: &mut Editor) {
    if editor.entry_points().into_iter().any(EntryPoint::changes_state) {
        editor.append_item("interface CallLog { function record(address who) external; }");
    }
    add_to_writers(editor, "log#.record(msg.sender);", "CallLog private log# = CallLog(address(0x10000));");
}

/// `emit Called(msg.sender, to, amount);`
pub(super) fn emit_event(editor: &mut Editor) {
    for entry in editor.entry_points().into_iter().filter(|entry| entry.changes_state()) {
        let (mut types, mut values) = (vec!["address"], vec!["msg.sender"]);
        for (name, param) in entry.named_params() {
            if matches!(param.ty.kind, TypeKind::Elementary(_)) {
                types.push(editor.source(param.ty.span));
                values.push(name);
            }
        }
        let event = entry.fresh_name("Called");
        editor.append_member(entry.contract, &format!("event {event}({});", types.join(", ")));
        editor.prepend_statement(entry.body, &format!("emit {event}({});", values.join(", ")));
    }
}

/// Adds a statement to each entry point that may change state, and members to its contract.
/// `#` stands for the contract's name, so that a base and a derived contract do not clash.
fn add_to_writers(editor: &mut Editor, statement: &str, members: &str) {
    let mut writers = editor.entry_points();
    writers.retain(|entry| entry.changes_state());
    for entry in &writers {
        editor.prepend_statement(entry.body, &statement.replace('#', &entry.contract.name.name));
    }
    writers.dedup_by_key(|entry| entry.contract.span);
    for entry in writers {
        editor.append_member(entry.contract, &members.replace('#', &entry.contract.name.name));
    }
}
