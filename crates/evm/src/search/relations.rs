//! Stores that change by the same amount wherever the project's tests reach them, as a balance and its total do.
//!
//! A step that breaks such a relation has done no harm yet. It is a lead: its state is kept, and it gets a checkup.

use alloy_primitives::U256;
use rustc_hash::FxHashMap;

use crate::runtime::machine::Outcome;
use crate::runtime::program::Site;
use crate::worlds::World;

const MAX_LESSONS: usize = 256;
/// Counters and flags change alike by chance.
const LEAST_BITS: usize = 10;
const LEAST_SIGHTINGS: usize = 2;

/// For each store, the others that go with it.
pub(super) struct Relations(FxHashMap<Site, Vec<Site>>);

impl Relations {
    pub(super) fn mine(world: &World) -> Self {
        let (mut machine, mut known) = (world.machine(), FxHashMap::<Site, (Vec<Site>, usize)>::default());
        for lesson in world.lessons.iter().take(MAX_LESSONS) {
            machine.restore(&world.start);
            for step in lesson {
                let changes = changes(&step.run(world, &mut machine));
                for &(site, size) in &changes {
                    let alike = changes.iter().filter(|it| it.0 != site && it.1 == size).map(|it| it.0);
                    let (partners, sightings) = known.entry(site).or_insert_with(|| (alike.collect(), 0));
                    partners.retain(|&partner| changes.contains(&(partner, size)));
                    *sightings += 1;
                }
            }
        }
        known.retain(|_, (partners, sightings)| !partners.is_empty() && *sightings >= LEAST_SIGHTINGS);
        Self(known.into_iter().map(|(site, (partners, _))| (site, partners)).collect())
    }

    /// The first store that has not kept pace with another.
    pub(super) fn broken_by(&self, outcome: &Outcome) -> Option<Site> {
        if self.0.is_empty() {
            return None;
        }
        let changes = changes(outcome);
        changes
            .iter()
            .find_map(|&(site, size)| self.0.get(&site)?.iter().copied().find(|&it| !changes.contains(&(it, size))))
    }
}

/// Each store, with how much the transaction has changed its slot by.
fn changes(outcome: &Outcome) -> Vec<(Site, U256)> {
    let changes = outcome.stores().map(|(site, write)| (site, write.new.abs_diff(write.old)));
    changes.filter(|(_, size)| size.bit_len() >= LEAST_BITS).collect()
}
