//! What the project's tests show of how the protocol is used, boiled down to one sequence of each shape.

use rustc_hash::FxHashSet;

use crate::step::Step;
use crate::worlds::World;
use crate::worlds::cast::Actor;
use crate::worlds::function::Role;

const MAX_SCRIPTS: usize = 256;
const MAX_STEPS_OF_A_SCRIPT: usize = 20;
const MAX_STEPS_OF_A_PART: usize = 8;

/// The steps of each test that change something. In many tests an administrator plays the user too, whose part then goes
/// to a user.
pub(super) fn scripts(world: &World) -> Vec<Vec<Step>> {
    let (mut machine, user) = (world.machine(), Actor::User(world.cast.users[0]));
    let mut script = |lesson: &[Step]| {
        machine.restore(&world.start);
        let recasts = lesson.iter().all(|step| !step.actor.is_user());
        let effective = |step: &Step| {
            let function = &world.functions[step.call.function];
            let is_anybodys =
                recasts && step.actor.is_admin() && function.role == Role::Audited && !function.hints.gated;
            let mut tries = is_anybodys.then(|| step.recast(user, world)).into_iter().chain([step.clone()]);
            tries.find(|step| {
                let has_changed = step.run(world, &mut machine).changed_state();
                machine.state_mut().elapsed -= if has_changed { 0 } else { step.wait };
                has_changed
            })
        };
        lesson.iter().filter(|step| step.actor.is_honest()).filter_map(effective).take(MAX_STEPS_OF_A_SCRIPT).collect()
    };
    distinct(world.lessons.iter().map(|lesson| script(lesson)))
}

/// What one person does in the fixture, in a test, or in both.
pub(super) fn parts(world: &World, scripts: &[Vec<Step>]) -> Vec<Vec<Step>> {
    let is_open = |step: &&Step| matches!(world.functions[step.call.function].role, Role::Audited | Role::Dependency);
    let mut parts = Vec::new();
    for script in scripts.iter().chain([&Vec::new()]) {
        for steps in [script.clone(), [&world.examples[..], script].concat()] {
            for actor in steps.iter().map(|step| step.actor).collect::<Vec<_>>() {
                // An administrator's set-up would only fail for the outsider.
                if actor.is_user() || steps.len() == script.len() {
                    let own = steps.iter().filter(|step| step.actor == actor).filter(is_open);
                    let own = own.filter(|step| world.functions[step.call.function].name != "approve");
                    parts.push(own.take(MAX_STEPS_OF_A_PART).cloned().collect());
                }
            }
        }
    }
    distinct(parts.into_iter())
}

/// What administrators do to audited contracts.
pub(super) fn stage_directions(world: &World, scripts: &[Vec<Step>]) -> Vec<Step> {
    let is_direction =
        |step: &&Step| step.actor.is_admin() && world.functions[step.call.function].role == Role::Audited;
    scripts.iter().flatten().filter(is_direction).cloned().collect()
}

fn distinct(sequences: impl Iterator<Item = Vec<Step>>) -> Vec<Vec<Step>> {
    let mut shapes = FxHashSet::default();
    let mut is_new = |steps: &Vec<Step>| {
        shapes.insert(steps.iter().map(|step| (step.call.function, step.wait > 0)).collect::<Vec<_>>())
    };
    sequences.filter(|steps| !steps.is_empty() && is_new(steps)).take(MAX_SCRIPTS).collect()
}
