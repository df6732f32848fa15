//! Measures what merging and ranking rest on, from saved reports. `docs/merging.md` gives the method.
//!
//! `cargo run -p miesc-adapters --example calibrate -- SETS REPORTS [PAIRS.tsv]`
//!
//! Each folder `SETS/NAME` has a `labels.json`, and `REPORTS/NAME.TOOL.json` is an audit of it by one analyzer.

mod precision;
mod weights;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use miesc_adapters::import::{Saved, Testimony};
use miesc_findings::{Finding, Pair, Place, Witness};
use miesc_project::{LoadOptions, Project};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A third of the files, by a rule that anyone can repeat. Weights are not fitted on them.
fn is_held_out(path: &str) -> bool {
    path.bytes().map(usize::from).sum::<usize>() % 3 == 1
}

fn main() -> Result<()> {
    std::thread::Builder::new().stack_size(miesc_syntax::STACK_BYTES).spawn(run)?.join().map_err(|_| "it panicked")?
}

fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [sets, reports, pairs @ ..] = &arguments[..] else { return Err("give SETS and REPORTS".into()) };
    let (mut table, mut comparisons, mut merged) = (precision::Table::default(), Vec::new(), BTreeMap::new());
    for folder in fs::read_dir(sets)?.flatten().filter(|entry| entry.path().join("labels.json").is_file()) {
        let name = folder.file_name().to_string_lossy().into_owned();
        let labels: precision::Labels = serde_json::from_slice(&fs::read(folder.path().join("labels.json"))?)?;
        let paths = labels.paths().map(PathBuf::from).collect();
        let project =
            Project::load(&LoadOptions { paths, working_dir: Some(folder.path()), ..LoadOptions::default() })?;
        let testimonies = read(reports, &name, &project)?;
        let witnesses: Vec<_> = testimonies.iter().map(Testimony::witness).collect::<Vec<Witness>>();
        for Pair { weakness, places, comparison } in miesc_findings::comparisons(&project, &witnesses) {
            let file = project.file(places[0].file);
            let lines = places.map(|place| file.source.line(place.span.start));
            // A label names one line of a statement, which does not make its other lines another bug.
            let can_tell = comparison.place != Place::SameStatement && !is_held_out(&file.path);
            let label = labels.is_one_bug(&file.path, weakness, lines).filter(|_| can_tell);
            comparisons.extend(label.map(|label| (comparison, label)));
        }
        let findings = miesc_findings::merge(&project, &witnesses);
        table.count(&labels, &findings);
        merged.insert(name, findings);
    }
    println!("{table}");
    weights::print_fit(&comparisons);
    pairs.iter().try_for_each(|pairs| score(&fs::read_to_string(pairs)?, &merged))
}

fn read(reports: &Path, set: &str, project: &Project) -> Result<Vec<Testimony>> {
    let mut testimonies = Vec::new();
    for entry in fs::read_dir(reports)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&format!("{set}.")) && name.ends_with(".json") {
            let saved = Saved::parse(&fs::read_to_string(entry.path())?)?;
            testimonies.extend(saved.testimonies(project, &|path| project.file_at(path))?);
        }
    }
    Ok(testimonies)
}

/// A row is a set, a file, two reports as `ANALYZER CHECK LINE COLUMN`, and `same` or `distinct`.
fn score(pairs: &str, merged: &BTreeMap<String, Vec<Finding>>) -> Result<()> {
    let mut counts: BTreeMap<(bool, bool), f64> = BTreeMap::new();
    for row in pairs.lines().skip(1) {
        let [set, file, first, second, label] = row.split('\t').collect::<Vec<_>>()[..] else { return Err(row.into()) };
        let finding = |wanted: &str| {
            let is_it = |it: &miesc_findings::AnalyzerReport| {
                it.file == file && format!("{} {} {} {}", it.analyzer, it.check, it.line, it.column) == wanted
            };
            merged.get(set)?.iter().position(|finding| finding.reports.iter().any(is_it))
        };
        let Some((a, b)) = finding(first).zip(finding(second)) else {
            println!("no longer reported\t{row}");
            continue;
        };
        *counts.entry((label == "same", a == b)).or_default() += 1.0;
        if (label == "same") != (a == b) {
            println!("wrong\t{row}");
        }
    }
    let count = |key| counts.get(&key).copied().unwrap_or_default();
    let (right, missed, joined) = (count((true, true)), count((true, false)), count((false, true)));
    println!("{} pairs, {} of them distinct", counts.values().sum::<f64>(), joined + count((false, false)));
    println!("precision {:.3}, recall {:.3}", right / (right + joined), right / (right + missed));
    Ok(())
}
