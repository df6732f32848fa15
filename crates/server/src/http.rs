//! Listens, and keeps slow or many clients from holding the server.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use miesc_engine::Cancellation;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

use crate::guard::{self, Hosts};
use crate::jobs::Jobs;
use crate::{Service, Token, api, dashboard, mcp, service};

const MAX_CONNECTIONS: usize = 512;
/// Also how long a connection may be idle.
const HEADER_TIME: Duration = Duration::from_secs(10);
const WRITE_STALL: Duration = Duration::from_secs(30);

pub struct Config {
    pub host: String,
    pub port: u16,
    pub allow_host: Vec<String>,
    pub token: Token,
    /// The database's folder.
    pub data: PathBuf,
    /// How many audits may wait.
    pub queue: u32,
}

pub struct Server {
    listener: std::net::TcpListener,
    address: SocketAddr,
    jobs: Arc<Jobs>,
    config: Config,
}

impl Server {
    pub fn bind(service: Arc<Service>, config: Config) -> Result<Self> {
        let Config { host, port, data, queue, .. } = &config;
        let listener = std::net::TcpListener::bind((host.as_str(), *port))
            .with_context(|| format!("cannot listen on port {port} of {host}; choose with --port and --host"))?;
        listener.set_nonblocking(true)?;
        let jobs =
            Jobs::open(service, data, *queue).with_context(|| format!("cannot keep audits in {}", data.display()))?;
        Ok(Self { address: listener.local_addr()?, listener, jobs, config })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Audits that are running when `stop` is set go back into the queue.
    pub fn run(self, stop: &Cancellation) -> Result<()> {
        service::run_until(stop, async {
            let router = self.router();
            tokio::join!(accept(TcpListener::from_std(self.listener)?, router), self.jobs.work(stop));
            Ok(())
        })
    }

    fn router(&self) -> Router {
        let Config { host, allow_host, token, .. } = &self.config;
        let names = allow_host.iter().cloned().chain([host.clone(), "localhost".to_owned()]).collect();
        let hosts = Arc::new(Hosts { names, is_public: !self.address.ip().is_loopback() });
        let (open, closed) = api::routers();
        closed
            .route_service("/mcp", mcp::over_http(Arc::clone(&self.jobs.service)))
            .route_layer(from_fn_with_state(token.clone(), guard::inner))
            .merge(open)
            .with_state(Arc::clone(&self.jobs))
            .merge(dashboard::router())
            .layer(DefaultBodyLimit::disable())
            .layer(from_fn_with_state(hosts, guard::outer))
    }
}

async fn accept(listener: TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may have run out of files for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let router = router.clone();
        tokio::spawn(async move {
            converse(stream, router).await;
            drop(place);
        });
    }
}

/// An error here is the client's going away.
async fn converse(stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(WRITE_STALL));
    let _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIME)
        .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router))
        .await;
}
