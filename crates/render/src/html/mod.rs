//! The dashboard and the client report, as one page that needs no other file.
//!
//! The page holds the report as data, and the modules in `web/` draw it. They make text nodes of every string, and the
//! page's policy allows no other script or style and no request.

mod view;

use base64::prelude::{BASE64_STANDARD, Engine};
use miesc_findings::Report;
use sha2::{Digest, Sha256};

use crate::{Cover, Pages};

macro_rules! web {
    ($($name:literal),*) => { [$(include_str!(concat!("../../web/", $name))),*] };
}

/// Each module comes after those that it imports.
const MODULES: &[&str] = &web![
    "dom.mjs",
    "memory.mjs",
    "source.mjs",
    "finding.mjs",
    "overview.mjs",
    "filters.mjs",
    "list.mjs",
    "diagram.mjs",
    "threats.mjs",
    "execution.mjs",
    "map.mjs",
    "paper.mjs",
    "dashboard.mjs"
];
const STYLES: &[&str] = &web!["base.css", "dashboard.css", "finding.css", "paper.css"];
/// The colours and type, for other pages to match.
pub const BASE_STYLE: &str = STYLES[0];
const VIEW: &str = r#"JSON.parse(document.getElementById("view").textContent)"#;

/// Our modules and then a host page's, as one that defines `mountDashboard`. They import only from each other, each
/// import on one line.
pub fn script(host: &[&str]) -> String {
    let lines =
        MODULES.iter().chain(host).flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

pub fn style() -> String {
    STYLES.iter().flat_map(|sheet| sheet.lines()).flat_map(|line| [line, "\n"]).collect()
}

/// What `mountDashboard` takes.
pub fn view(report: &Report, cover: &Cover) -> String {
    view::json(report, cover, &Pages::new())
}

pub fn render(report: &Report, cover: &Cover) -> String {
    page("mountDashboard", &view(report, cover))
}

/// The client report alone, for a browser to make a PDF of.
pub fn render_for_print(report: &Report, cover: &Cover, pages: &Pages) -> String {
    page("mountPaper", &view::json(report, cover, pages))
}

fn page(mount: &str, view: &str) -> String {
    let (script, style) = (format!("{}{mount}(document.body, {VIEW});", script(&[])), style());
    let [script_hash, style_hash] = [&script, &style].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    // Only `<` can end the element, and in JSON it stands only in strings.
    let view = view.replace('<', "\\u003c");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>MIESC report</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>This report needs JavaScript. <code>miesc report</code> gives the same content as Markdown.</noscript>
<script type="application/json" id="view">{view}</script>
<script type="module">{script}</script>
</body>
</html>
"#
    )
}
