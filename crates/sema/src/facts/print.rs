//! A trace as text, to see what the rules see.

use super::Facts;
use crate::term::Op;
use crate::trace::{Arithmetic, Entry, EventKind};

impl Facts<'_, '_> {
    /// One step a line, indented by its branches, with its line number and who can reach it.
    pub fn print(&self, entry: &Entry) -> String {
        let show = |term| self.show_in_full(self.model, term);
        let mut text = format!("{} ({:?})\n", self.name(entry.id), entry.kind);
        for event in self.events_of(entry.id) {
            let step = match &event.kind {
                EventKind::Read(place) => format!("read {}", show(*place)),
                EventKind::Write(write) => format!("write {} = {}", show(write.place), show(write.value)),
                EventKind::Condition(condition, test) => format!("{test:?} {}", show(*condition)),
                EventKind::SelfDestruct(heir) => format!("selfdestruct {}", show(*heir)),
                &EventKind::Arithmetic(Arithmetic { op, left, right, ty, wraps, .. }) => {
                    let can_wrap = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Pow);
                    let check = if !can_wrap {
                        ""
                    } else if wraps {
                        "unchecked "
                    } else {
                        "checked "
                    };
                    format!("{check}{ty} {}", self.show_operation(self.model, op, left, right))
                }
                EventKind::Call(call) => {
                    let args: Vec<_> = call.args.iter().map(|&arg| show(arg)).collect();
                    let ether = call.ether().map(|value| format!(" value {}", show(value))).unwrap_or_default();
                    let name = call.name.as_ref().map(|name| format!(".{name}")).unwrap_or_default();
                    format!("{:?} {}{name}({}){ether}", call.kind, show(call.target), args.join(", "))
                }
                _ => continue,
            };
            let line = self.model.file(event.loc.file).source.line(event.loc.span.start);
            let (access, indent) = (format!("{:?}", self.access(event)), "  ".repeat(self[event.arm].depth as usize));
            text += &format!("{line:>5} {access:<7} {indent}{step}\n");
        }
        text
    }
}
