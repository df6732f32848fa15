//! Prints a page to PDF with a Chromium browser of the user's.
//!
//! A page cannot learn where it will break. So it is printed, the pages of its links' targets are read from the PDF, and
//! it is printed again with those numbers.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use miesc_render::Pages;
use miesc_toolchain::{Error, Process, scratch_dir};

const VARIABLE: &str = "MIESC_BROWSER";
const NAMES: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge", "brave-browser"];
const USUAL_PLACES: [&str; 5] = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];
const FLAGS: [&str; 12] = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--no-pdf-header-footer",
    "--generate-pdf-document-outline",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-quic",
    "--disable-sync",
    // The page holds source code, so no name is resolved, by the browser or by a proxy.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];
const TIME_LIMIT: Duration = Duration::from_mins(5);
/// The numbers themselves can move a line to the next page.
const MAX_PRINTS: usize = 4;

pub(crate) struct Browser(PathBuf);

impl Browser {
    pub(crate) fn find() -> Result<Self> {
        if let Some(named) = env::var_os(VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from) {
            ensure!(named.is_absolute() && named.is_file(), "{VARIABLE} must be the absolute path of a browser");
            return Ok(Self(named));
        }
        // A relative entry would lead into the audited tree.
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let on_path = NAMES.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        let found = on_path.chain(USUAL_PLACES.map(PathBuf::from)).find(|path| path.is_absolute() && path.is_file());
        found.map(Self).with_context(|| {
            format!("a PDF needs Chromium, Chrome or Edge; install one, name it in {VARIABLE}, or print the HTML")
        })
    }

    /// `lay_out` gives the page as HTML. One that `has_contents` is known to link to its own parts.
    pub(crate) fn print(&self, lay_out: &dyn Fn(&Pages) -> Result<String>, has_contents: bool) -> Result<Vec<u8>> {
        let scratch = scratch_dir()?;
        let mut html = lay_out(&Pages::new())?;
        for _ in 0..MAX_PRINTS {
            let pdf = self.print_once(&html, scratch.path())?;
            let pages = pages_of_targets(&pdf).unwrap_or_default();
            ensure!(!has_contents || !pages.is_empty(), "{} printed the report without its contents", self.0.display());
            let numbered = lay_out(&pages)?;
            if numbered == html {
                return Ok(pdf);
            }
            html = numbered;
        }
        bail!("the page numbers change the pages at each print; give them a fixed width in the template")
    }

    fn print_once(&self, html: &str, folder: &Path) -> Result<Vec<u8>> {
        let output = folder.join("report.pdf");
        let _ = fs::remove_file(&output);
        let process = Process::trusted(&self.0, folder)
            .file("report.html", html)
            .args(FLAGS)
            // Chromium refuses to start its sandbox as root.
            .args(belongs_to_root(folder).then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.join("profile").display()))
            .arg(format!("--print-to-pdf={}", output.display()))
            .arg(folder.join("report.html"));
        let started = Instant::now();
        match process.run(&|| started.elapsed() > TIME_LIMIT) {
            Err(Error::Stopped) => bail!("the browser did not finish the PDF; list fewer findings with --min-severity"),
            outcome => outcome?.success()?,
        };
        fs::read(&output).with_context(|| {
            format!(
                "{} wrote no PDF; if it is confined, as a snap is, set TMPDIR to a folder that it may use",
                self.0.display()
            )
        })
    }
}

#[cfg(unix)]
fn belongs_to_root(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata) == 0)
}

#[cfg(not(unix))]
fn belongs_to_root(_: &Path) -> bool {
    false
}

/// Reads only what Chromium writes: dictionaries that are not compressed, with an entry on each line, and pages that
/// are numbered in their order.
fn pages_of_targets(pdf: &[u8]) -> Option<Pages> {
    let text = String::from_utf8_lossy(pdf);
    let object_before = |(end, _): (usize, &str)| text[..end].rsplit('\n').next()?.parse::<u32>().ok();
    let mut page_objects: Vec<_> = text.match_indices(" 0 obj\n<</Type /Page\n").filter_map(object_before).collect();
    page_objects.sort_unstable();

    let (list, _) = text.rsplit_once("\n/Dests ")?.1.split_once(' ')?;
    let (entries, _) = text.split_once(&format!("\n{list} 0 obj\n<<"))?.1.split_once(">>")?;
    // As in `/paper-H-1 [11 0 R /XYZ 6 777 0]`.
    let target = |entry: &str| {
        let (name, place) = entry.strip_prefix('/')?.split_once(" [")?;
        let object = place.split(' ').next()?.parse().ok()?;
        Some((name.to_owned(), page_objects.binary_search(&object).ok()? + 1))
    };
    entries.lines().map(target).collect()
}
