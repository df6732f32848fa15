//! Answers that are costly to work out and are asked for again and again.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Copy> Memo<K, V> {
    /// `work_out` may ask for other keys.
    pub(crate) fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(&known) = self.0.borrow().get(&key) {
            return known;
        }
        let answer = work_out();
        self.0.borrow_mut().insert(key, answer);
        answer
    }
}
