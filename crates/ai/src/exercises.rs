//! Small protocols with one bug each, on which `model-check` runs all of `ai-audit`.

use std::sync::{Arc, LazyLock};
use std::{fs, io};

use miesc_engine::{Cancellation, Context, Error};
use miesc_findings::{AuditedTwins, Claims};
use miesc_project::{LoadOptions, Project};
use serde::Deserialize;

use crate::client::{Client, Fault};
use crate::session::Session;
use crate::{Assistant, audit};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exercises {
    /// With `NAME` for the contract.
    fixture: String,
    protocol: Vec<Protocol>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Protocol {
    name: String,
    buggy: String,
    fix: [String; 2],
}

static EXERCISES: LazyLock<Exercises> =
    LazyLock::new(|| toml::from_str(include_str!("../data/protocols.toml")).expect("the protocols are valid"));

pub(crate) fn audit_all(
    assistant: &Assistant,
    client: &Client,
    cancellation: &Cancellation,
    tell: &dyn Fn(String),
) -> Result<Vec<AuditedTwins>, Fault> {
    let mut audits = Vec::new();
    for Protocol { name, buggy, fix } in &EXERCISES.protocol {
        tell(format!("auditing {name} and its fixed twin"));
        let audit = |source: &str| audit_one(assistant, client, cancellation, name, source);
        let (buggy, fixed) = (audit(buggy)?, audit(&buggy.replacen(&fix[0], &fix[1], 1))?);
        audits.push(AuditedTwins { protocol: name, buggy, fixed });
    }
    Ok(audits)
}

fn audit_one(
    assistant: &Assistant,
    client: &Client,
    cancellation: &Cancellation,
    name: &str,
    source: &str,
) -> Result<Claims, Fault> {
    let unwritten = |error: io::Error| Fault::Fatal(format!("cannot write to the temporary folder: {error}"));
    let folder = tempfile::tempdir().map_err(unwritten)?;
    let project = write_project(folder.path(), name, source).map_err(unwritten)?;
    let cx = Context::new(Arc::new(project)).watched(cancellation.clone(), drop);
    let session = Session::new(assistant, client, &cx);
    let outcome = audit::analyze(&session);
    let problem = match session.finish(outcome) {
        Err(Error::Stopped) if cancellation.is_cancelled() => return Err(Fault::Stopped),
        ended => ended.err().map(|error| error.to_string()),
    };
    let claims = cx.take_output().observations;
    Ok(Claims { made: claims.len(), proven: claims.iter().filter(|it| it.backing.measured).count(), problem })
}

fn write_project(root: &std::path::Path, name: &str, source: &str) -> io::Result<Project> {
    fs::write(root.join("foundry.toml"), "[profile.default]\n")?;
    let fixture = EXERCISES.fixture.replace("NAME", name);
    for (folder, file, text) in [("src", format!("{name}.sol"), source), ("test", "Fixture.sol".to_owned(), &fixture)] {
        fs::create_dir(root.join(folder))?;
        fs::write(root.join(folder).join(file), text)?;
    }
    Project::load(&LoadOptions { working_dir: Some(root.to_owned()), ..LoadOptions::default() })
        .map_err(io::Error::other)
}
