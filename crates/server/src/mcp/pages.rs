//! Cuts a long answer into pages, and keeps the rest so that turning a page repeats no analysis.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use crate::problem::Problem;

/// About 3,000 tokens.
const PAGE_BYTES: usize = 12_000;
const KEPT_ANSWERS: usize = 16;

#[derive(Default)]
pub(super) struct Pages(Mutex<VecDeque<Answer>>);

struct Answer {
    id: String,
    tool: &'static str,
    /// Every page repeats all but `list`.
    head: Value,
    list: &'static str,
    items: Vec<Value>,
}

impl Pages {
    pub(super) fn first(&self, tool: &'static str, list: &'static str, mut head: Value) -> Value {
        let items = head[list].as_array_mut().map(std::mem::take).unwrap_or_default();
        let answer = Answer { id: format!("{:08x}", uuid::Uuid::new_v4().as_fields().0), tool, head, list, items };
        let page = answer.page(0);
        if page.get("next_cursor").is_some() {
            let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            kept.push_front(answer);
            kept.truncate(KEPT_ANSWERS);
        }
        page
    }

    pub(super) fn turn(&self, tool: &str, cursor: &str) -> Result<Value, Problem> {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let page = cursor.split_once('-').and_then(|(id, start)| {
            let answer = kept.iter().find(|answer| answer.id == id && answer.tool == tool)?;
            start.parse().ok().filter(|start| *start < answer.items.len()).map(|start| answer.page(start))
        });
        page.ok_or_else(|| Problem::missing("that cursor is not this tool's, or is too old; call again without it"))
    }
}

impl Answer {
    /// It holds one item at least, however large.
    fn page(&self, start: usize) -> Value {
        let mut bytes = 0;
        let fits = |item: &&Value| {
            let is_first = bytes == 0;
            bytes += item.to_string().len();
            is_first || bytes <= PAGE_BYTES
        };
        let items: Vec<_> = self.items[start..].iter().take_while(fits).cloned().collect();
        let (end, mut page) = (start + items.len(), self.head.clone());
        page[self.list] = items.into();
        page["total"] = self.items.len().into();
        if end < self.items.len() {
            page["next_cursor"] = format!("{}-{end}", self.id).into();
        }
        page
    }
}
