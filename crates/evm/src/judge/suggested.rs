//! Judging a sequence that another tool came up with.

use super::Judge;
use super::exploit::{self, Exploit};
use super::shrink::shrink;
use super::symptom::{Symptom, Watch};
use crate::Stop;
use crate::step::Step;
use crate::worlds::World;

/// The first harm that `steps` are proven to do, held to the same standard as our own search.
pub fn confirm(world: &World, steps: &[Step], stop: Stop) -> Option<Exploit> {
    // Whether a function ever works takes a search to tell.
    first_harm(world, steps, stop, |symptom| *symptom != Symptom::Rejected)
}

/// As [`confirm`], but only the failure of the property with this index counts.
pub fn refute(world: &World, property: usize, steps: &[Step], stop: Stop) -> Option<Exploit> {
    first_harm(world, steps, stop, |symptom| *symptom == Symptom::Property(property))
}

fn first_harm(world: &World, steps: &[Step], stop: Stop, counts: impl Fn(&Symptom) -> bool) -> Option<Exploit> {
    let (watch, mut machine) = (Watch::new(world), world.machine());
    steps.iter().enumerate().find_map(|(index, step)| {
        watch.play(step, &mut machine).1.into_iter().filter(&counts).find_map(|symptom| {
            let (steps, _) = shrink(&mut Judge::new(&watch), symptom, steps[..=index].to_vec(), stop)?;
            exploit::replay(&watch, symptom, steps, stop).filter(|exploit| exploit.verdict.proven)
        })
    })
}
