//! From a claim to a test, through its repairs, to MIESC's verdict.

use miesc_findings::Proof;
use miesc_findings::trial::{Judgement, Trial};
use miesc_harness::{FixtureText, ProveError, Prover, TestFile};
use miesc_project::Unsaved;
use miesc_syntax::Loc;
use serde::Deserialize;

use crate::brief::Brief;
use crate::client::{Fault, Shape};
use crate::prompt::{Prompt, tokens};
use crate::session::Session;
use crate::topic::{Extent, Topic};

const REPAIRS: usize = 3;
const LONGEST_TEST: usize = 6000;
const LONGEST_FEEDBACK: usize = 1500;
const LAST_CALLS: usize = 8;
/// The tokens of our own words.
const TASK: usize = 500;

const RULES: &str = "Write one whole Solidity file, with a pragma and imports, and a public function whose name starts \
    with `test`. Label a new account with `vm.label(account, \"attacker\")`, and make its calls with `vm.startPrank`. \
    Before its first call, fund people and let users deposit. After it, only pass time and prank as ordinary users. \
    The attacker must take funds or a role, and end with no less of any token; or else end with a user's withdrawal \
    that fails. No assertion is needed.";
const NO_FIXTURE: &str = "The project has no fixture and may lack forge-std. Deploy the contracts in `setUp()`. Declare \
    an interface `Vm` with the cheatcodes that you use, at 0x7109709ECfa91a80626fF3989D68f67F5b1DD12D.";

pub(super) enum Tested {
    Proven(Proof),
    /// The last test ran the claim's line by the rules, and nobody came to harm.
    Refuted,
    Undecided,
}

pub(super) struct Tester<'a> {
    session: &'a Session<'a>,
    fixtures: Vec<FixtureText>,
}

impl<'a> Tester<'a> {
    pub(super) fn new(session: &'a Session<'a>) -> Self {
        Self { session, fixtures: with_prover(session, |prover| prover.test_files().fixtures) }
    }

    pub(super) fn test(&self, about: &Topic, place: Loc, claim: &str) -> Result<Tested, Fault> {
        let file = self.session.cx.project().file(place.file);
        if file.disk_path.is_none() {
            return Ok(Tested::Undecided);
        }
        let mut tested = Tested::Undecided;
        match self.attempts(about, place, claim, &mut tested) {
            // The claim stands untested. Only what ends the analyzer is passed on.
            Err(fault @ (Fault::TooLong | Fault::Cut | Fault::Invalid(_))) => {
                self.session.cx.note(format!("a claim on `{}` got no further test, since {fault}", about.contract));
            }
            other => other?,
        }
        Ok(tested)
    }

    fn attempts(&self, about: &Topic, place: Loc, claim: &str, tested: &mut Tested) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Draft {
            test: String,
        }
        let (session, file) = (self.session, self.session.cx.project().file(place.file));
        let (line, longest) = (file.source.line(place.span.start), LONGEST_TEST.min(session.client.context / 2));
        let (stage, how) = self.stage(about, place);
        // The answer, and for a repair the draft and what came of it.
        let kept = longest / 2 + (longest + LONGEST_FEEDBACK) / 3 + tokens(&stage) + tokens(claim) + TASK;
        let topic = self.topic(about, place);
        let brief = Brief::new(session.cx.project(), &topic, session.client.context.saturating_sub(kept))?;
        let given = brief.prompt().with("fixture", &stage).with("claim", claim);
        let ask = |prompt: Prompt, task: &str| {
            let question = prompt.ask(&format!("{task} {how} {RULES}"), [("test", Shape::Text(longest), "the file")]);
            session.ask::<Draft>(&question).map(|draft| draft.test)
        };
        let mut draft = ask(given.clone(), "Write a Foundry test that does the harm which the claim describes.")?;
        for repairs_left in (0..=REPAIRS).rev() {
            let feedback = match self.run(&draft)? {
                Ok(trials) => {
                    if let Some(proof) = trials.iter().find_map(|trial| trial.proof_of(&file.path, line).ok()) {
                        *tested = Tested::Proven(proof);
                        return Ok(());
                    }
                    let is_harmless = |it: &Trial| {
                        it.result == Judgement::NoHarm
                            || it.result == Judgement::Reverted && !it.facts.expectation_failed
                    };
                    let is_refuted =
                        trials.iter().all(|it| is_harmless(it) && !it.facts.attacker_gains && it.ran(&file.path, line));
                    *tested = if is_refuted { Tested::Refuted } else { Tested::Undecided };
                    feedback(&trials[0], &file.path, line)
                }
                Err(errors) => errors,
            };
            tracing::info!("a test of a claim on {} proves nothing: {feedback}", about.contract);
            if repairs_left == 0 {
                break;
            }
            let repair = given.clone().with("draft", &draft).with("result", &format!("{feedback:.LONGEST_FEEDBACK$}"));
            let repaired = ask(repair, "Your draft of a test for this claim proves nothing. Repair it.")?;
            if std::mem::replace(&mut draft, repaired) == draft {
                break;
            }
        }
        Ok(())
    }

    /// The fixture to inherit or else the contract to deploy, and our words for using it.
    fn stage(&self, about: &Topic, place: Loc) -> (String, &'static str) {
        let fits = |it: &&FixtureText| tokens(&it.outline) < self.session.client.context / 3;
        let deploys = |it: &&FixtureText| it.deploys.contains(&about.contract);
        if let Some(FixtureText { import, outline, .. }) = self.fixtures.iter().filter(fits).find(deploys) {
            return (format!("{import}\n\n{outline}"), "Inherit the fixture, with the import on its first line.");
        }
        let file = self.session.cx.project().file(about.core.unwrap_or(place).file);
        let import = |path| with_prover(self.session, |prover| prover.import(&about.contract, path));
        (file.disk_path.as_deref().map(import).unwrap_or_default(), NO_FIXTURE)
    }

    /// The claim's function, and as much of the rest as fits.
    fn topic(&self, about: &Topic, place: Loc) -> Topic {
        let function = Topic::of_place(self.session.cx.model(), place).and_then(|it| it.core);
        let whole = about.core.map(|core| (about.name.clone(), core));
        let around = whole.into_iter().chain(about.around.iter().cloned()).collect();
        let (name, contract) = (about.name.clone(), about.contract.clone());
        Topic { name, contract, core: function, around, extent: Extent::Members, ..*about }
    }

    /// The inner error is for the model to read.
    fn run(&self, text: &str) -> Result<Result<Vec<Trial>, String>, Fault> {
        let test =
            |prover: &Prover| TestFile { file: prover.proof_file(), text: Some(text.into()), ..TestFile::default() };
        match with_prover(self.session, |prover| prover.judge(&test(prover))) {
            Err(ProveError::Stopped) => Err(Fault::Stopped),
            judged => Ok(judged.map_err(|error| error.to_string())),
        }
    }
}

fn with_prover<T>(session: &Session, work: impl FnOnce(&Prover) -> T) -> T {
    let (cx, assistant) = (session.cx, session.assistant);
    work(&Prover {
        compilers: assistant.tools.compilers(),
        audited: cx.model(),
        remaps: &assistant.options.remaps,
        unsaved: &Unsaved::default(),
        stop: &|| cx.should_stop(),
        notify: &|notice| cx.notify(notice),
    })
}

fn feedback(trial: &Trial, file: &str, line: u32) -> String {
    let calls = trial.trace[trial.trace.len().saturating_sub(LAST_CALLS)..].iter().map(|it| format!("\n{}", it.text));
    trial.proof_of(file, line).err().into_iter().chain(calls).collect()
}
