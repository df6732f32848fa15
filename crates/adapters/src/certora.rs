//! The Certora Prover, on the project's specifications. It runs on Certora's servers, so only with `--allow-remote`.
//! Written from the source of its client, and never run against the service.

use std::path::{Component, Path, PathBuf};

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_findings::GapKind;
use miesc_harness::{TestResult, Verdict};
use miesc_project::Project;
use miesc_syntax::Loc;
use miesc_toolchain::{Confinement, Outcome, Package, Program, Registry, Result, Settings, Sources};
use semver::Version;
use serde_json::{Map, Value, json};

use crate::checks::maps;
use crate::session::{NO_OUTPUT, Session};
use crate::{Adapter, Profile, Toolbox, suite};

const FOLDER: &str = "certora";
const KEY: &str = "CERTORAKEY";
const CONFIG: &str = "miesc.conf";
const CONFIDENCE: f32 = 0.8;
/// The settings of the project's `.conf` files that we pass on. Others can name programs and servers.
const HARMLESS: &[&str] = &[
    "address",
    "assume_no_casting_overflow",
    "auto_dispatcher",
    "coinbase_mode",
    "contract_extensions",
    "contract_extensions_override",
    "contract_recursion_limit",
    "disable_internal_function_instrumentation",
    "disable_solc_optimizers",
    "dynamic_bound",
    "dynamic_dispatch",
    "exclude_method",
    "exclude_rule",
    "function_finder_mode",
    "global_timeout",
    "hashing_length_bound",
    "include_empty_fallback",
    "independent_satisfy",
    "link",
    "loop_iter",
    "method",
    "multi_assert_check",
    "nondet_difficult_funcs",
    "nondet_minimal_difficulty",
    "optimistic_contract_recursion",
    "optimistic_fallback",
    "optimistic_hashing",
    "optimistic_loop",
    "optimistic_summary_recursion",
    "parametric_contracts",
    "precise_bitwise_ops",
    "prototype",
    "prover_args",
    "rule",
    "rule_sanity",
    "safe_casting_builtin",
    "smt_timeout",
    "smt_use_bv",
    "solc_evm_version",
    "solc_optimize",
    "solc_via_ir",
    "storage_extension_annotation",
    "storage_extension_harnesses",
    "strict_solc_optimizer",
    "struct_link",
    "summary_recursion_limit",
    "unchecked_overflow_builtin",
    "yul_optimizer_steps",
];
/// Those that change no verdict, or that our copy of the source and our compiler stand in for.
const NEEDLESS: [&str; 9] = [
    "build_cache",
    "msg",
    "packages",
    "packages_path",
    "process",
    "server",
    "solc",
    "solc_allow_path",
    "wait_for_results",
];

pub(crate) struct Certora;

impl Adapter for Certora {
    fn profile(&self) -> Profile {
        let info = Info::external("certora", Layer::Formal, Technique::Formal, Cost::Minutes, "GPL-3.0-only");
        let registry = Registry::PyPi { project: "certora-cli", with: &[], python: ">=3.10" };
        let package = Package { executable: "certoraRun", ..Package::new("certora", Version::new(8, 20, 3), registry) };
        Profile { tried: false, ..Profile::new(info, package) }
    }

    fn inputs(&self, _: &Project, _: &Toolbox) -> Option<String> {
        None
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let is_allowed = session.toolbox.options.allow_remote.iter().any(|name| name == "certora");
        let key = std::env::var_os(KEY).filter(|key| !key.is_empty());
        let why_not = match key {
            _ if !is_allowed => "it uploads your source to Certora; allow that with --allow-remote certora",
            _ if session.cx.offline() => "it needs the network, which --offline forbids",
            None => "it needs your key in CERTORAKEY",
            Some(key) => {
                let tool = tool.clone().with_confinement(Confinement::Unconfined(String::new()));
                for root in session.project().subprojects.iter().map(|it| session.project().base.join(&it.path)) {
                    for conf in suite::files_under(&root, FOLDER, "conf") {
                        verify(&tool, session, &key, &root, &conf)?;
                    }
                }
                "there is no .conf file under `certora` that verifies a contract"
            }
        };
        session.idle(why_not);
        Ok(())
    }
}

fn verify(tool: &Program, session: &Session, key: &std::ffi::OsStr, root: &Path, conf: &Path) -> Result<()> {
    let (cx, project) = (session.cx, session.project());
    let Some(first) = project.files_in_scope().next().map(|file| file.id) else { return Ok(()) };
    let give_up = |why: &str| {
        session.leave_out(first, format!("{} was not verified: {why}", conf.display()));
        Ok(())
    };
    let Ok(mut settings) = json5::from_str::<Map<String, Value>>(&suite::read(&root.join(conf))?) else {
        return give_up("it is not JSON5");
    };
    let (Some(Value::String(verify)), Some(Value::Array(entries))) =
        (settings.remove("verify"), settings.remove("files"))
    else {
        return Ok(());
    };
    // An entry is `path` or `path:Contract`.
    let entries: Vec<_> = entries
        .iter()
        .filter_map(Value::as_str)
        .map(|it| it.split_once(':').map_or((it, None), |(path, name)| (path, Some(name))))
        .collect();
    let is_inside =
        |path: &str| Path::new(path).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    let Some((contract, _)) =
        verify.split_once(':').filter(|(_, spec)| is_inside(spec) && entries.iter().all(|(path, _)| is_inside(path)))
    else {
        return give_up("`verify` or `files` leads outside the project");
    };
    let paths: Vec<_> = entries.iter().map(|(path, _)| root.join(path)).collect();
    let Some(verified) = suite::load_paths(project, paths.clone(), &session.toolbox.options.remaps) else {
        return give_up("its `files` cannot be read");
    };
    let sources = Sources::new(&verified);
    let (stop, notify) = (|| cx.should_stop(), |notice| cx.notify(notice));
    let outcomes: Vec<_> =
        session.toolbox.compilers.compile(&sources, NO_OUTPUT, &stop, &notify)?.collect::<Result<_>>()?;
    let [Outcome::Compiled(unit)] = &outcomes[..] else { return give_up("no one compiler builds all of its `files`") };

    let staged = |(path, (written, name)): (&PathBuf, &(&str, Option<&str>))| {
        let file = verified.files.iter().find(|file| file.disk_path == path.canonicalize().ok())?;
        Some(format!("{}:{}", sources.name(file.id), name.or_else(|| Path::new(written).file_stem()?.to_str())?))
    };
    let dropped = keep_harmless(&mut settings, &unit.settings).join(", ");
    if !dropped.is_empty() {
        session.note(format!("{} ran without {dropped}, so its verdicts may differ from yours", conf.display()));
    }
    let mut settings = Value::Object(settings);
    settings["files"] = paths.iter().zip(&entries).filter_map(staged).collect();
    (settings["verify"], settings["solc"]) = (json!(verify), json!(unit.solc.program.path()));
    (settings["wait_for_results"], settings["disable_local_typechecking"]) = (json!("all"), json!(true));

    let stage = sources.stage(&verified.import_closure(unit.roots.iter().copied()))?;
    let mut process = tool.clone().using(&unit.solc.program).process(stage.path()).env(KEY, key);
    for spec in suite::files_under(root, FOLDER, "spec") {
        process = process.file(spec.to_string_lossy(), suite::read(&root.join(&spec))?);
    }
    session.note("certora ran unconfined, and sent the source to Certora".to_owned());
    let home = verified.files_in_scope().find(|file| suite::contracts(file).any(|it| it.name.name == contract));
    let subject = |function: &str| {
        home.map_or(Loc::new(first, Default::default()), |file| {
            suite::subject(project, &verified, file, "", &[function])
        })
    };
    let output = session.run(process.file(CONFIG, settings.to_string()).arg(CONFIG))?;
    let Some(verdicts) = verdicts(&format!("{}\n{}", output.stdout, output.stderr)) else {
        return session.settle(subject("").file, Err(output.into_crash()));
    };
    session.note(format!("{}: {} rules were not proved", conf.display(), verdicts.len()));
    for Verdict { test, result } in verdicts {
        let rule = format!("the rule `{test}` of {}", conf.display());
        match result {
            TestResult::Failed { reason, calls } => {
                let loc = subject(calls.first().map_or("", |call| &call.function));
                session.report(
                    maps("", "logic-error")
                        .observe("rule", loc, &format!("{rule} {reason}"), "FAIL")
                        .with_confidence(CONFIDENCE),
                );
            }
            TestResult::Held(why) | TestResult::Undecided(why) => {
                cx.gap(GapKind::Undecided, subject(""), format!("{rule}: {why}"));
            }
        }
    }
    session.settle(first, Ok(()))
}

/// Fills in how the project is compiled, where the file is silent. Gives the names of what it drops and may matter.
fn keep_harmless(settings: &mut Map<String, Value>, compiler: &Settings) -> Vec<String> {
    let matters = |name: &&String| !HARMLESS.contains(&name.as_str()) && !NEEDLESS.contains(&name.as_str());
    let dropped = settings.keys().filter(matters).cloned().collect();
    settings.retain(|name, _| HARMLESS.contains(&name.as_str()));
    settings.entry("solc_via_ir").or_insert(json!(compiler.via_ir));
    if compiler.optimizer {
        settings.entry("solc_optimize").or_insert(json!(compiler.optimizer_runs.to_string()));
    }
    if let Some(evm_version) = &compiler.evm_version {
        settings.entry("solc_evm_version").or_insert(json!(evm_version));
    }
    dropped
}

/// The rules that were not proved. `None` unless the client came to judge the results.
pub fn verdicts(log: &str) -> Option<Vec<Verdict>> {
    let log = crate::checks::without_colours(log);
    let Some((_, list)) = log.split_once("Prover found violations:") else {
        return log.contains("No errors found by Prover!").then(Vec::new);
    };
    let mut verdicts = Vec::new();
    for block in list.split("\n[rule] ").skip(1) {
        let (rule, status) = block.lines().next()?.split_once(':')?;
        let functions = block.lines().filter_map(|line| line.trim().strip_prefix("[func] "));
        let calls: Vec<_> = functions.filter_map(crate::testing::parse_call).collect();
        let result = match status.trim() {
            "FAIL" => TestResult::Failed { reason: "is violated".to_owned(), calls },
            // For a rule over all functions, the client does not tell a violation from a time-out.
            "" => TestResult::Failed { reason: "is not proved for this function".to_owned(), calls },
            other => TestResult::Undecided(format!("its status is {other}")),
        };
        verdicts.push(Verdict::new(rule, result));
    }
    (!verdicts.is_empty()).then_some(verdicts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_decide_a_verdict_are_kept_and_programs_are_not() {
        let kept = json!({ "method": ["f()"], "solc_evm_version": "paris", "struct_link": ["A:token=T"] });
        let mut settings = kept.as_object().unwrap().clone();
        settings.extend(["build_script", "solc"].map(|name| (name.to_owned(), json!("./run"))));
        let compiler =
            Settings { optimizer: false, optimizer_runs: 200, via_ir: true, evm_version: Some("osaka".into()) };

        assert_eq!(keep_harmless(&mut settings, &compiler), ["build_script"]);
        assert_eq!((settings.remove("solc_via_ir"), Value::Object(settings)), (Some(json!(true)), kept));
    }
}
