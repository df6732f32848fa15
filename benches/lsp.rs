//! `miesc lsp` while a file of OpenZeppelin Contracts is edited. `docs/editors.md` gives the method.
//!
//! `cargo bench -p miesc-benches --bench lsp [-- PATH_TO_MIESC]`

#[expect(dead_code, reason = "this benchmark has no peer")]
mod tools;

use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use tools::Result;

const OPENZEPPELIN: &str = "@openzeppelin/contracts@5.7.0";
const EDITED: &str = "token/ERC20/ERC20.sol";
const BUG: &str = "contract Typed { function leave() external { selfdestruct(payable(msg.sender)); } }";
const EDITS: usize = 1000;
const WEIGHINGS: usize = 10;
const TARGET: Duration = Duration::from_millis(150);
/// Memory is flat if the last weighing is within this factor of the second.
const FLAT: f64 = 1.2;

struct Editor {
    server: Child,
    answers: BufReader<ChildStdout>,
}

fn main() -> Result<ExitCode> {
    let edits = std::env::var("EDITS").map_or(Ok(EDITS), |count| count.parse())?.max(WEIGHINGS);
    let folder = tempfile::tempdir()?;
    let project = folder.path().canonicalize()?.join("contracts");
    let installed = tools::npm_install(OPENZEPPELIN)?.join("@openzeppelin/contracts");
    if !Command::new("cp").arg("-R").arg(installed).arg(&project).status()?.success() {
        return Err("cannot copy the contracts".into());
    }
    let (uri, saved) = (format!("file://{}/{EDITED}", project.display()), fs::read_to_string(project.join(EDITED))?);
    let mut editor = Editor::start(&tools::miesc()?, &project)?;
    editor.tell(
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": uri, "languageId": "solidity", "version": 0, "text": saved } }),
    )?;
    editor.diagnostics(0)?;

    let (mut waits, mut megabytes) = (Vec::new(), Vec::new());
    for version in 1..=edits {
        let has_bug = version % 2 == 1;
        let text = format!("{saved}\n// {version}\n{}", if has_bug { BUG } else { "" });
        let started = Instant::now();
        let change =
            json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
        editor.tell("textDocument/didChange", change)?;
        let shown = editor.diagnostics(version)?;
        waits.push(started.elapsed());
        if shown.to_string().contains("unprotected-selfdestruct") != has_bug {
            return Err(format!("edit {version} got the wrong findings").into());
        }
        // An editor asks for lenses after each edit.
        editor.ask("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }))?;
        if version % (edits / WEIGHINGS) == 0 {
            megabytes.push(editor.megabytes()?);
        }
    }
    editor.ask("shutdown", Value::Null)?;
    editor.tell("exit", Value::Null)?;
    editor.server.wait()?;

    waits.sort_unstable();
    let (median, slow) = (waits[edits / 2], waits[edits * 95 / 100]);
    println!(
        "{edits} edits, from the end of the pause to the findings: median {median:.0?}, 95th percentile {slow:.0?}"
    );
    println!("Resident MB, after each tenth: {megabytes:.0?}");
    let is_flat = megabytes[megabytes.len() - 1] <= megabytes[1] * FLAT;
    Ok(if median <= TARGET && is_flat { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Editor {
    fn start(miesc: &Path, project: &Path) -> Result<Self> {
        let mut server = Command::new(miesc).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut editor = Self { answers: BufReader::new(server.stdout.take().ok_or("no output")?), server };
        let root = format!("file://{}", project.display());
        editor.ask(
            "initialize",
            json!({ "rootUri": root, "capabilities": {}, "initializationOptions": { "pauseMs": 0 } }),
        )?;
        editor.tell("initialized", json!({}))?;
        Ok(editor)
    }

    fn send(&mut self, message: Message) -> Result<()> {
        Ok(message.write(self.server.stdin.as_mut().ok_or("no input")?)?)
    }

    fn tell(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Notification::new(method.to_owned(), params).into())
    }

    fn next(&mut self) -> Result<Message> {
        Ok(Message::read(&mut self.answers)?.ok_or("the server has ended")?)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Request::new(1.into(), method.to_owned(), params).into())?;
        while !matches!(self.next()?, Message::Response(_)) {}
        Ok(())
    }

    fn diagnostics(&mut self, version: usize) -> Result<Value> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.next()?
                && params["version"] == version
            {
                return Ok(params);
            }
        }
    }

    fn megabytes(&self) -> Result<f64> {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.server.id().to_string()]).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>()? / 1024.0)
    }
}
