//! `miesc serve` under load, on the loopback address. `docs/server.md` gives the method.
//!
//! `cargo bench -p miesc-benches --bench serve [-- PATH_TO_MIESC]`

#[expect(dead_code, reason = "this benchmark has no peer")]
mod tools;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tools::Result;
use ureq::Agent;

const BANK: &str = include_str!("../examples/VulnerableBank.sol");
const CLIENTS: usize = 32;
const LOAD: Duration = Duration::from_mins(1);
const BESIDE_AUDITS: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(20);
const WEIGHINGS: u32 = 6;
const TARGET_RATE: f64 = 500.0;
/// Memory is flat if the last weighing is within this factor of the second.
const FLAT: f64 = 1.2;

fn main() -> Result<ExitCode> {
    let miesc = tools::miesc()?;
    let met = [under_load(&miesc)?, beside_audits(&miesc)?] == [true; 2];
    println!("Load average: {}", printed(&mut Command::new("uptime"))?.rsplit(": ").next().unwrap_or_default());
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn under_load(miesc: &Path) -> Result<bool> {
    let server = Server::start(miesc)?;
    let started = Instant::now();
    let (scans, megabytes) = thread::scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|_| scope.spawn(|| repeat(LOAD, Duration::ZERO, |agent| server.scan(agent)))).collect();
        let weigh = |_| {
            thread::sleep(LOAD / WEIGHINGS);
            server.megabytes()
        };
        let megabytes: Result<Vec<_>> = (0..WEIGHINGS).map(weigh).collect();
        (
            Timings(clients.into_iter().flat_map(|client| client.join().expect("it does not panic").0).collect()),
            megabytes,
        )
    });
    let (count, megabytes) = (scans.0.len() as f64, megabytes?);
    let rate = count / started.elapsed().as_secs_f64();
    let cpu_ms = server.cpu_seconds()? * 1e3 / count;

    println!(
        "{CLIENTS} clients, {} cores: {rate:.0} scans a second, {cpu_ms:.2} ms of CPU each",
        thread::available_parallelism()?
    );
    println!("Resident MB, every {:?}: {megabytes:.0?}", LOAD / WEIGHINGS);
    Ok(scans.print("Scans") && rate >= TARGET_RATE && megabytes[megabytes.len() - 1] <= megabytes[1] * FLAT)
}

fn beside_audits(miesc: &Path) -> Result<bool> {
    let (server, agent) = (Server::start(miesc)?, agent());
    let endless = json!({ "sources": { "Bank.sol": BANK }, "only": ["fuzz"], "fuzz_runs": u64::MAX >> 16 });
    let short = json!({ "sources": { "Bank.sol": BANK }, "only": ["fuzz"] });
    // The first one fetches the compiler, and the others wait for it or fuzz.
    let mut ids = Vec::new();
    for request in [&short, &endless, &endless] {
        ids.push(serde_json::from_str::<Value>(&server.post(&agent, "audits", request)?)?["id"].take());
    }
    let [first, .., last] = &ids[..] else { unreachable!() };
    let address = |id: &Value| format!("audits/{}", id.as_str().unwrap_or_default());
    server.get(&agent, &format!("{}/events", address(first)))?;

    let health = repeat(BESIDE_AUDITS, PAUSE, |agent| server.get(agent, "health").map(drop));
    let scans = repeat(BESIDE_AUDITS, PAUSE, |agent| server.scan(agent));
    if serde_json::from_str::<Value>(&server.get(&agent, &address(last))?)?["state"] != "running" {
        return Err("the audits did not run throughout".into());
    }
    Ok(health.print("Health beside two audits") & scans.print("Scans beside two audits"))
}

/// `None` stands for an error.
struct Timings(Vec<Option<Duration>>);

impl Timings {
    /// Whether there was no error.
    fn print(&self, name: &str) -> bool {
        let mut times: Vec<_> = self.0.iter().flatten().collect();
        times.sort_unstable();
        let ms = |percent: usize| {
            times.get(times.len().saturating_sub(1) * percent / 100).map_or(f64::NAN, |it| it.as_secs_f64() * 1e3)
        };
        let (count, errors) = (times.len(), self.0.len() - times.len());
        println!(
            "{name}: {count} answered, {errors} errors; median {:.1} ms, 99% {:.1}, slowest {:.1}",
            ms(50),
            ms(99),
            ms(100)
        );
        errors == 0
    }
}

fn timed(pause: Duration, call: impl FnOnce() -> Result<()>) -> Option<Duration> {
    thread::sleep(pause);
    let started = Instant::now();
    call().inspect_err(|error| eprintln!("{error}")).ok().map(|()| started.elapsed())
}

fn repeat(time: Duration, pause: Duration, call: impl Fn(&Agent) -> Result<()>) -> Timings {
    let (agent, started) = (agent(), Instant::now());
    Timings(std::iter::from_fn(|| (started.elapsed() < time).then(|| timed(pause, || call(&agent)))).collect())
}

fn agent() -> Agent {
    Agent::config_builder().proxy(None).build().into()
}

fn printed(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(command.output()?.stdout)?.trim().to_owned())
}

struct Server {
    process: Child,
    api: String,
    authorization: String,
    scans: AtomicUsize,
    _data: tempfile::TempDir,
}

impl Server {
    fn start(miesc: &Path) -> Result<Self> {
        let _data = tempfile::tempdir()?;
        let mut serve = Command::new(miesc);
        serve.args(["serve", "--port=0", "--no-cache", "--workers=2", "--data"]).arg(_data.path());
        serve.env("MIESC_HOME", tools::downloads()).env_remove("MIESC_TOKEN");
        let mut process = serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut lines =
            BufReader::new(process.stdout.take().ok_or("it has no output")?).lines().map_while(|it| it.ok());
        let mut value =
            |name| lines.find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned())).ok_or("it did not start");
        let (api, authorization) = (value("REST")?, format!("Bearer {}", value("Token")?));
        Ok(Self { process, api, authorization, scans: AtomicUsize::new(0), _data })
    }

    fn get(&self, agent: &Agent, route: &str) -> Result<String> {
        let request = agent.get(format!("{}/{route}", self.api)).header("Authorization", &self.authorization);
        Ok(request.call()?.body_mut().read_to_string()?)
    }

    fn post(&self, agent: &Agent, route: &str, body: &Value) -> Result<String> {
        let request = agent.post(format!("{}/{route}", self.api)).header("Authorization", &self.authorization);
        Ok(request.send(body.to_string())?.body_mut().read_to_string()?)
    }

    /// Each has its own names for the file, the contract and its state.
    fn scan(&self, agent: &Agent) -> Result<()> {
        let number = self.scans.fetch_add(1, Ordering::Relaxed);
        let name = format!("Bank{number}");
        let source = BANK.replace("VulnerableBank", &name).replace("balances", &format!("balances{number}"));
        let report = self.post(agent, "scan", &json!({ "sources": { format!("{name}.sol"): source } }))?;
        let is_right =
            ["\"complete\": true", "\"type\": \"reentrancy\"", &name].iter().all(|mark| report.contains(mark));
        if is_right { Ok(()) } else { Err(format!("the report of {name} is wrong").into()) }
    }

    fn status(&self, field: &str) -> Result<String> {
        printed(Command::new("ps").args(["-o", &format!("{field}="), "-p", &self.process.id().to_string()]))
    }

    fn megabytes(&self) -> Result<f64> {
        Ok(self.status("rss")?.parse::<f64>()? / 1e3)
    }

    fn cpu_seconds(&self) -> Result<f64> {
        self.status("time")?.split(':').try_fold(0.0, |sum, part| Ok(sum * 60.0 + part.parse::<f64>()?))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
