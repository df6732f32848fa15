//! The audited contracts as other tools need them: compiled, with a harness, and ready to replay what they find.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{U256, hex};
use miesc_engine::{Context, Error};
use miesc_evm::cast::{self, Actor, ETHER};
use miesc_evm::{Call, Callback, ProgramId, Site, Step, Stop, World};
use miesc_findings::execution::SetupKind;
use miesc_findings::{Finding, Observation};
use miesc_sema::Model;
use miesc_syntax::Loc;
use miesc_toolchain::{Compilers, Sources, Unit};

use crate::fixtures::workspace::Workspace;
use crate::fixtures::{Setup, Stagehand};
use crate::generated::{self, Claims, Code, Move};
use crate::subject::Subject;
use crate::{Property, observe, search, suspects};

/// A [final](Model::is_final) contract in scope.
pub struct Target<'a> {
    pub(crate) subject: &'a Subject<'a>,
    program: ProgramId,
    pub(crate) stop: Stop<'a>,
    world: OnceCell<Option<World<'a>>>,
}

/// A transaction to the target, as another tool states it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawCall {
    pub caller: Caller,
    /// In hexadecimal.
    pub data: String,
    /// In wei, decimal or hexadecimal.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Deployer,
    User,
    Outsider,
}

/// Calls `work` with the targets of `units`, which were compiled with [`SELECTION`](crate::SELECTION).
pub fn with_targets<T>(
    model: &Model,
    sources: &Sources,
    units: &[Unit],
    findings: &[Finding],
    stop: Stop,
    work: impl FnOnce(Vec<Target>) -> T,
) -> T {
    let workspace = Workspace::of(sources.project());
    let flagged = suspects::flagged(&workspace, findings);
    let subject = |unit| Subject::new(&workspace, model, sources, std::slice::from_ref(unit), &flagged);
    work(guessed(&units.iter().map(subject).collect::<Vec<_>>(), stop))
}

/// As [`with_targets`], but a contract that one of the project's fixtures deploys comes in that world.
pub fn with_staged_targets(
    compilers: &Compilers,
    cx: &Context,
    remaps: &[String],
    work: impl FnOnce(Vec<Target>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (own, own_sources) = (Workspace::of(cx.project()), Sources::new(cx.project()));
    let (units, own_flagged) = (crate::compile(compilers, &own_sources, cx)?, suspects::flagged(&own, cx.findings()));
    let subject = |unit| Subject::new(&own, cx.model(), &own_sources, std::slice::from_ref(unit), &own_flagged);
    let own_subjects: Vec<_> = units.iter().map(subject).collect();

    let workspace = &Workspace::load(cx.project(), remaps, None);
    let (model, sources) = (workspace.model(cx.model()), &Sources::new(workspace.project()));
    let (flagged, subjects) = (&suspects::flagged(workspace, cx.findings()), Default::default());
    let (stop, notify, attacker) = (&|| cx.should_stop(), &|message| cx.notify(message), None);
    let hand = Stagehand { workspace, model, sources, flagged, compilers, attacker, stop, stop_teaching: stop, notify };
    let staged = hand.stage(&Setup::Found, &mut search::deployable(model), &subjects).map_err(Error::Failed)?;
    let worlds = staged.into_iter().filter(|it| it.report.kind != SetupKind::Suite).filter_map(|it| it.world);
    let mut targets: Vec<_> = worlds.flat_map(|(subject, world)| deployed_in(subject, &world, stop)).collect();
    targets.extend(guessed(&own_subjects, stop));
    let mut seen = BTreeSet::new();
    work(targets.into_iter().filter(|target| seen.insert(target.loc())).collect())
}

fn guessed<'a>(subjects: &'a [Subject<'a>], stop: Stop<'a>) -> Vec<Target<'a>> {
    let all = subjects.iter().flat_map(|subject| subject.targets.iter().map(move |&program| (subject, program)));
    let finals = all.filter(|(subject, program)| subject.model.is_final(subject.contracts[*program]));
    finals.map(|(subject, program)| Target { subject, program, stop, world: OnceCell::new() }).collect()
}

fn deployed_in<'a>(subject: &'a Subject<'a>, world: &World<'a>, stop: Stop<'a>) -> Vec<Target<'a>> {
    let target = |program| {
        let mut world = world.clone();
        world.target = program;
        Target { subject, program, stop, world: OnceCell::from(Some(world)) }
    };
    world.audited_programs().into_iter().filter(|&program| subject.is_own(program)).map(target).collect()
}

impl<'a> Target<'a> {
    pub fn name(&self) -> &str {
        &self.subject.build.programs[self.program].name
    }

    /// Of its name.
    pub fn loc(&self) -> Loc {
        let loc = self.subject.contract(self.program).name_loc();
        self.subject.audited_loc(loc).unwrap_or(loc)
    }

    /// The source of an instruction of its deployed code.
    pub fn loc_at(&self, pc: usize) -> Option<Loc> {
        self.subject.loc(Site { program: self.program, pc })
    }

    /// In hexadecimal, with zeros for the addresses of libraries.
    pub fn creation_code(&self) -> String {
        hex::encode(&self.subject.build.programs[self.program].creation)
    }

    /// The findings of earlier layers, Medium or above, that lie in its code.
    pub fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        let suspects = self.subject.build.suspects.iter().zip(&self.subject.flagged);
        suspects.filter(|(it, _)| it.sites.iter().any(|site| site.program == self.program)).map(|(_, it)| it.finding)
    }

    /// Solidity that defines `NAMEHarness` and `NAMETest`. The error says why there is none.
    pub fn harness(&self, code: Code, properties: &[&Property]) -> Result<String, &'static str> {
        let world = self.world().ok_or("it could not be deployed")?;
        generated::render(self.subject, world, code, Claims { standard: true, properties })
            .ok_or("it has no function that changes state and takes plain arguments")
    }

    /// Plays calls to its harness on our EVM. `Some` if they are proven to do harm.
    pub fn replay_moves(&self, moves: &[Move]) -> Option<Observation> {
        self.replay(&generated::steps(self.world()?, moves)?)
    }

    /// Plays calls to it on our EVM. `Some` if they are proven to do harm.
    ///
    /// A symbolic tool assumes that there is money to take, and that a callee may do anything. So we try the calls as
    /// they are; then after an honest user has paid in as they do; and then with the outsider's last call re-entering.
    pub fn replay_calls(&self, calls: &[RawCall]) -> Option<Observation> {
        let world = self.world()?;
        let plain: Vec<_> = calls.iter().map(|call| step_of(world, call)).collect::<Option<_>>()?;
        let payment = |step: &Step| {
            let call = Call { value: step.call.value.max(ETHER).saturating_mul(U256::from(2)), ..step.call.clone() };
            Step { actor: Actor::User(cast::BOB), call, callback: None, wait: 0 }
        };
        let payments: Vec<_> = plain.iter().filter(|step| !step.call.value.is_zero()).map(payment).collect();
        let through_contract = |step: &Step| match step.actor {
            Actor::Outsider => Step { actor: Actor::Accomplice, ..step.clone() },
            _ => step.clone(),
        };
        let mut reentering: Vec<_> = plain.iter().map(through_contract).collect();
        let last = reentering.last_mut()?;
        last.callback = (last.actor == Actor::Accomplice).then(|| Callback::once(last.call.clone()));
        let funded = |steps: &[Step]| [&payments, steps].concat();
        [plain.clone(), funded(&plain), funded(&reentering)].iter().find_map(|steps| self.replay(steps))
    }

    pub(crate) fn world(&self) -> Option<&World<'a>> {
        self.world.get_or_init(|| miesc_evm::deploy(&self.subject.build, self.program, self.stop).ok()).as_ref()
    }

    fn replay(&self, steps: &[Step]) -> Option<Observation> {
        let world = self.world()?;
        observe::observation(self.subject, world, &miesc_evm::confirm(world, steps, self.stop)?)
    }
}

fn step_of(world: &World, RawCall { caller, data, value }: &RawCall) -> Option<Step> {
    let data = hex::decode(data).ok()?;
    let own = || {
        world
            .functions
            .iter()
            .enumerate()
            .filter(|(_, function)| function.program == Some(world.target) && !function.is_template())
    };
    let selected = own().find(|(_, function)| !function.name.is_empty() && data.starts_with(&function.encode(&[])));
    let (function, chosen) = selected.or_else(|| own().find(|(_, function)| function.name.is_empty()))?;
    let types: Vec<_> = chosen.params.iter().map(|(_, ty)| ty.clone()).collect();
    // The EVM reads zeros past the end of the data, and a solver leaves out what does not matter.
    let words = [data.get(4..).unwrap_or_default(), &vec![0; 32 * types.len()]].concat();
    let DynSolValue::Tuple(args) = DynSolType::Tuple(types).abi_decode_params(&words).ok()? else { return None };
    let actor = match caller {
        Caller::Deployer => Actor::Admin(cast::DEPLOYER),
        Caller::User => Actor::User(cast::ALICE),
        Caller::Outsider => Actor::Outsider,
    };
    Some(Step::new(actor, Call::new(function, args, value.parse().ok()?)))
}
