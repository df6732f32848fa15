//! A server remembers its last prompt, and reads only what is new in the next. So analyzers take turns by function.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use miesc_toolchain::Stop;

use super::Fault;
use super::http::POLL;

/// First come, first served, which a mutex does not promise.
#[derive(Default)]
pub(crate) struct Turns(Mutex<VecDeque<ThreadId>>);

pub(crate) struct Turn<'a>(&'a Turns);

impl Turns {
    pub(crate) fn wait(&self, stop: Stop) -> Result<Turn<'_>, Fault> {
        let (me, turn) = (thread::current().id(), Turn(self));
        self.queue().push_back(me);
        while !stop() {
            if self.queue().front() == Some(&me) {
                return Ok(turn);
            }
            thread::sleep(POLL);
        }
        Err(Fault::Stopped)
    }

    fn queue(&self) -> MutexGuard<'_, VecDeque<ThreadId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.queue().retain(|waiting| *waiting != thread::current().id());
    }
}
