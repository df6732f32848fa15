//! Source text, through the parser, the semantic passes and the rules, to a report.

#![no_main]

use std::sync::Arc;

use miesc_findings::{Severity, suppress};
use miesc_fuzz_targets::{analyse, on_analysis_thread};
use miesc_project::Project;
use miesc_syntax::SourceText;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = SourceText::decode(bytes);
    // A form feed starts another file, so that there is something to import.
    let files = ["A.sol", "B.sol", "lib/C.sol"].into_iter().zip(text.as_str().split('\x0c'));
    let project = Arc::new(on_analysis_thread(|| Project::from_sources(files)));
    let mut report = analyse(&project);
    suppress::apply(&mut report, &project, &[]);
    miesc_render::text::render(&report, Severity::Medium);
});
