//! Joins finished shards into the results, with one analysis in memory at a time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use miesc_render::json;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::digest::Digest;
use crate::folder::{self, Draft, FINDINGS_CSV, OVERVIEW, RESULTS, RESULTS_CSV, SUMMARY};
use crate::manifest::{Manifest, Row};
use crate::{Folder, SCHEMA_VERSION, Shard, Summary, csv, journal, overview};

/// A line of the results.
#[derive(Serialize)]
struct Line<'a> {
    schema_version: u32,
    target: &'a str,
    digest: Digest,
    #[serde(flatten)]
    analysis: &'a Analysis,
}

/// A finished shard's folder and targets.
type Part = (PathBuf, Vec<Row>);

/// Takes each shard from the first of `sources` in which it has finished. The summary names those that none has.
pub fn collect(sources: &[Folder], out: &Folder) -> Result<Summary> {
    let (parts, mut summary) = gather(sources)?;
    let mut rows: Vec<_> = parts.iter().flat_map(|(shard, rows)| rows.iter().map(move |row| (shard, row))).collect();
    summary.distinct = {
        rows.sort_unstable_by_key(|(_, row)| row.digest);
        rows.chunk_by(|a, b| a.1.digest == b.1.digest).count()
    };
    rows.sort_unstable_by_key(|(_, row)| (&row.target, row.digest));

    out.claim()?;
    let _lock = out.lock()?;
    let draft = |name| Draft::new(out.root().join(name));
    let (mut results, mut table, mut findings) = (draft(RESULTS)?, draft(RESULTS_CSV)?, draft(FINDINGS_CSV)?);
    table.write(csv::TARGET_COLUMNS)?;
    findings.write(csv::FINDING_COLUMNS)?;
    for (shard, &Row { ref target, digest, offset, resumed }) in rows {
        let mut analysis = journal::read(shard, offset, digest)?;
        let own_name = Path::new(&**target).file_name().unwrap_or_default();
        analysis.rename_file(&digest.file_name(), &own_name.to_string_lossy());
        results.write(&json::line(&Line { schema_version: SCHEMA_VERSION, target, digest, analysis: &analysis }))?;
        table.write(&csv::target_row(target, &analysis))?;
        findings.write(&csv::finding_rows(target, &analysis))?;
        summary.add(target, &analysis, resumed);
    }
    let (mut page, mut last) = (draft(OVERVIEW)?, draft(SUMMARY)?);
    page.write(&overview::render(&summary))?;
    last.write(&json::pretty(&summary))?;
    folder::remove(&out.root().join(SUMMARY))?;
    [results, table, findings, page, last].into_iter().try_for_each(Draft::finish)?;
    Ok(summary)
}

fn gather(sources: &[Folder]) -> Result<(Vec<Part>, Summary)> {
    for source in sources {
        let root = source.root();
        ensure!(Folder::holds_batch(root), "{} holds no batch; name the folder that was --out", root.display());
    }
    let mut counts = sources.iter().flat_map(Folder::shards).map(|shard| shard.count);
    let count = counts.next().context("there is no shard to collect")?;
    ensure!(counts.all(|other| other == count), "the shards are of batches that were split in different numbers");

    let (mut parts, mut summary, mut first) = (Vec::new(), Summary::new(count), None);
    for shard in Shard::all(count) {
        let open = |source: &Folder| {
            let path = source.of_shard(shard);
            Manifest::open(&path).transpose().map(|manifest| (path, manifest))
        };
        let Some((path, manifest)) = sources.iter().find_map(open) else {
            summary.missing_shards.push(shard);
            continue;
        };
        let manifest = manifest?;
        let (other, input) = *first.get_or_insert_with(|| {
            summary.settings.clone_from(&manifest.heading.header.settings);
            (shard, manifest.heading.input)
        });
        let unfit = || format!("shard {shard} does not go with shard {other}");
        manifest.heading.header.ensure_same(&summary.settings).with_context(unfit)?;
        ensure!(manifest.heading.input == input, "{}: the targets changed between them; run all shards again", unfit());
        parts.push((path, manifest.rows()?));
    }
    Ok((parts, summary))
}
