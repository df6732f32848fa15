//! `miesc serve` and `miesc mcp`.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use miesc_driver::settings::{AuditSettings, Source};
use miesc_server::{Config, Operator, Roots, Server, Service, Token};
use miesc_toolchain::Store;

use crate::{interrupt, output};

const TOKEN: &str = "MIESC_TOKEN";

#[derive(Args)]
pub(crate) struct ServeArgs {
    /// The port to listen on; 0 takes a free one
    #[arg(short, long, env = "MIESC_PORT", value_name = "N", default_value_t = 8420)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
    /// Also answer to this name, such as a proxy's, on any port; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Let requests name paths in this folder; may be repeated [default: uploads only]
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Where audits, reports and decisions are kept [default: `server`, beside the tool store]
    #[arg(long, env = "MIESC_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// How many audits run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=64))]
    workers: u16,
    /// How many audits may wait
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    queue: u32,
    #[command(flatten)]
    operator: OperatorArgs,
}

#[derive(Args)]
pub(crate) struct McpArgs {
    /// Let the assistant name paths in this folder; may be repeated [default: the working directory]
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    #[command(flatten)]
    operator: OperatorArgs,
}

/// The operator's settings, which hold for every request.
#[derive(Args)]
struct OperatorArgs {
    /// Threads for built-in analysis [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Neither read nor write cached results
    #[arg(long)]
    no_cache: bool,
    /// Never use the network, not even for a missing compiler
    #[arg(long)]
    offline: bool,
    /// Ignore every project's miesc.toml, its triage file, and comments in its code that suppress findings
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    #[command(flatten)]
    audit: AuditSettings,
}

impl OperatorArgs {
    fn start(self) -> Result<Operator> {
        let mut source = Source::variables()?;
        source.settings.audit = self.audit;
        let scan = &mut source.settings.scan;
        scan.jobs = self.jobs.or(scan.jobs);
        scan.no_cache = self.no_cache.then_some(true).or(scan.no_cache);
        scan.offline = self.offline.then_some(true).or(scan.offline);
        Operator::start(source, !self.no_project_config)
    }
}

pub(crate) fn http(args: ServeArgs) -> Result<ExitCode> {
    let ServeArgs { port, host, allow_host, root, data, workers, queue, operator } = args;
    let given = std::env::var_os(TOKEN).map(|token| token.to_string_lossy().parse::<Token>()).transpose();
    let given = given.with_context(|| format!("cannot use {TOKEN}"))?;
    let token = given.clone().unwrap_or_else(Token::random);
    let data = match data {
        Some(data) => data,
        None => Store::from_env()?.root().with_file_name("server"),
    };
    let service = Service::new(operator.start()?, Roots::new(&root)?, workers.into());
    let stop = interrupt::watch()?;
    let server = Server::bind(service, Config { host, port, allow_host, token: token.clone(), data, queue })?;

    let mut address = server.address();
    if !address.ip().is_loopback() {
        output::tell_warning("other machines can reach this server, and it has no TLS; put a proxy with TLS before it");
    }
    if address.ip().is_unspecified() {
        address.set_ip(IpAddr::from([127, 0, 0, 1]));
    }
    let url = format!("http://{address}");
    let (key, shown) = match given {
        Some(_) => (String::new(), format!("the value of {TOKEN}")),
        None => (format!("#token={}", token.reveal()), token.reveal().to_owned()),
    };
    output::print(&format!(
        "Dashboard  {url}/{key}\nREST       {url}/api/v1\nOpenAPI    {url}/openapi.json\nMCP        {url}/mcp\nToken      {shown}\n"
    ))?;
    server.run(&stop)?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn mcp(McpArgs { root, operator }: McpArgs) -> Result<ExitCode> {
    let here = Path::new(".").canonicalize().context("cannot open the working directory")?;
    // Desktop assistants start their servers in such places.
    let is_too_wide = here.parent().is_none() || etcetera::home_dir().is_ok_and(|home| home == here);
    ensure!(!root.is_empty() || !is_too_wide, "{} is no project's folder; name one with --root", here.display());
    let roots = Roots::new(if root.is_empty() { std::slice::from_ref(&here) } else { &root })?;
    let service = Service::new(operator.start()?, roots, 1);
    miesc_server::serve_standard_streams(service, &interrupt::watch()?)?;
    Ok(ExitCode::SUCCESS)
}
