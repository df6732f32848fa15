//! A test's plain calls, before the search's own judges.

use super::SHORT_SEARCH;
use crate::Stop;
use crate::judge::exploit::{self, Exploit};
use crate::judge::symptom::{Symptom, Watch};
use crate::judge::{Cause, Harm, Judge};
use crate::worlds::World;

pub(super) fn by_outsider(world: &World, stop: Stop) -> Option<Exploit> {
    first_harm(world, stop, |symptom, harm| match harm {
        // A checkup also makes up attacks of its own, which are no doing of the test's.
        Harm::Theft { cause: Cause::Taken(_), .. } | Harm::Lost { .. } => true,
        Harm::Theft { .. } => matches!(symptom, Symptom::Gain(_)),
        Harm::Role { .. } | Harm::Destroyed(_) | Harm::Delegated(_) | Harm::Wrapped(_) | Harm::Breach(_) => true,
        _ => false,
    })
}

pub(super) fn by_users(world: &World, stop: Stop) -> Option<Exploit> {
    first_harm(world, stop, |_, harm| matches!(harm, Harm::Stranded { .. } | Harm::Unusable { .. }))
        .filter(|it| !matches!(it.verdict.harm, Harm::Unusable { .. }) || !can_succeed(world, it, stop))
}

fn first_harm(world: &World, stop: Stop, counts: impl Fn(Symptom, &Harm) -> bool) -> Option<Exploit> {
    let (steps, watch, mut machine) = (world.lessons.first()?, Watch::new(world), world.machine());
    steps.iter().enumerate().take_while(|_| !stop()).find_map(|(index, step)| {
        watch.play(step, &mut machine).1.into_iter().find_map(|symptom| {
            let verdict = Judge::new(&watch).judge(symptom, &steps[..=index])?;
            let exploit = (verdict.proven && counts(symptom, &verdict.harm))
                .then(|| exploit::replay(&watch, symptom, steps[..=index].to_vec(), stop))?;
            exploit.filter(|it| it.verdict.proven)
        })
    })
}

/// Whether a function ever works takes a search to tell.
fn can_succeed(world: &World, exploit: &Exploit, stop: Stop) -> bool {
    let campaigns = crate::search(std::slice::from_ref(world), SHORT_SEARCH, stop);
    campaigns[0].succeeded(exploit.steps[exploit.culprit].call.function)
}
