use std::sync::Mutex;

use miesc_engine::SharedPass;
use miesc_findings::Status;

use crate::*;

#[test]
fn a_static_analyzer_of_a_late_layer_runs_before_a_search_and_is_reported_in_its_layer() {
    let mut linter = Scripted::new("linter", find);
    linter.info.layer = Layer::Review;
    let search = Scripted::new("search", |cx| match cx.findings() {
        [finding] if finding.detected_by == ["linter"] => Ok(()),
        findings => Err(Error::Failed(format!("it was given {findings:?}"))),
    });
    let report = run(SOURCE, &plan([linter, search.in_layer(Layer::Fuzzing)]));

    let runs: Vec<_> = report.analyzers.iter().map(|run| (run.name.as_str(), run.layer, run.status)).collect();
    assert_eq!(runs, [("search", Layer::Fuzzing, Status::Ok), ("linter", Layer::Review, Status::Ok)]);
}

#[test]
fn every_stage_is_given_the_same_model() {
    let addresses = Arc::new(Mutex::new(Vec::new()));
    let asker = |name| {
        let addresses = Arc::clone(&addresses);
        Scripted::new(name, move |cx| {
            addresses.lock().unwrap().push(std::ptr::from_ref(cx.model()).addr());
            Ok(())
        })
    };
    run(SOURCE, &plan([asker("a"), asker("b"), asker("c").in_layer(Layer::Symbolic)]));

    let addresses = addresses.lock().unwrap();
    assert_eq!(*addresses, [addresses[0]; 3]);
}

struct Member(&'static str);

impl Analyzer for Member {
    fn info(&self) -> Info {
        Info::built_in(self.0, Layer::Static, Technique::Static, Cost::Instant)
    }

    fn shared_pass(&self) -> Option<SharedPass> {
        let run = |members: &[(&str, &Context)]| {
            members.iter().for_each(|(_, cx)| cx.note(format!("one of {}", members.len())));
            members.iter().map(|&(name, _)| if name == "good" { Ok(()) } else { Err(Error::Stopped) }).collect()
        };
        Some(SharedPass { name: "pass", run })
    }

    fn analyze(&self, _: &Context) -> Result<(), Error> {
        Err(Error::Failed("it ran alone".to_owned()))
    }
}

#[test]
fn analyzers_that_share_a_pass_run_once_and_keep_their_own_statuses() {
    let analyzers = Registry::new(vec![Arc::new(Member("good")), Arc::new(Member("late"))]).instant();
    let report = run(SOURCE, &Plan { analyzers, ..Plan::default() });

    let runs: Vec<_> = report.analyzers.iter().map(|run| (run.status, run.notes.join(""))).collect();
    assert_eq!(runs, [(Status::Ok, "one of 2".to_owned()), (Status::TimedOut, "one of 2".to_owned())]);
}
