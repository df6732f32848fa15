//! One page with a batch's totals and plots. It has no script, and its policy allows none.

use std::cmp::Reverse;

use miesc_findings::{Severity, SeverityCounts, catalog};
use miesc_render::{html, one_line};

use crate::Summary;
use crate::summary::AnalyzerTotals;

pub(crate) fn render(summary: &Summary) -> String {
    let style = [html::BASE_STYLE, include_str!("overview.css")].concat();
    let sections = [totals, weaknesses, agreement, worst, troubled].map(|section| section(summary)).concat();
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>MIESC batch</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body><main>
<h1>MIESC batch</h1>
{sections}</main></body>
</html>
"#
    )
}

fn totals(summary: &Summary) -> String {
    let [targets, distinct, lines, complete, incomplete, failed] =
        [summary.targets, summary.distinct, summary.lines, summary.complete, summary.incomplete, summary.failed]
            .map(number);
    let mut html = format!(
        "<p>{targets} targets ({distinct} distinct) with {lines} lines: \
         {complete} complete, {incomplete} incomplete, {failed} failed.</p>\n"
    );
    if !summary.missing_shards.is_empty() {
        let missing: Vec<_> = summary.missing_shards.iter().map(ToString::to_string).collect();
        html += &format!("<p class=\"loss\">These shards are missing: {}.</p>\n", missing.join(", "));
    }
    let tile = |(severity, count): (Severity, usize)| {
        let class = if count == 0 { "none" } else { "some" };
        format!(r#"<div class="{class}" data-severity="{severity}"><b>{}</b>{severity}</div>"#, number(count))
    };
    html + &format!("<div class=\"tiles\">{}</div>\n", summary.findings.counts().map(tile).collect::<String>())
}

fn weaknesses(summary: &Summary) -> String {
    let serious = |counts: &SeverityCounts| counts.critical + counts.high + counts.medium;
    let mut rows: Vec<_> = summary.weaknesses.iter().collect();
    rows.sort_by_key(|(_, counts)| Reverse((serious(counts), counts.total())));
    let longest = rows.iter().map(|(_, counts)| counts.total()).max().unwrap_or_default();
    let row = |(id, counts): (&String, &SeverityCounts)| {
        let part = |(severity, count): (Severity, usize)| {
            let (width, count) = (percent(count, longest), number(count));
            format!(r#"<span data-severity="{severity}" style="width:{width:.2}%" title="{severity}: {count}"></span>"#)
        };
        let bar: String = counts.counts().filter(|(_, count)| *count > 0).map(part).collect();
        let title = escape(catalog::get(id).map_or(id, |weakness| &weakness.title));
        let (total, share) = (number(counts.total()), percent(counts.total(), summary.targets));
        format!(r#"<th>{title}</th><td><div class="bar">{bar}</div></td><td>{total}</td><td>{share:.1}%</td>"#)
    };
    let note = "The targets that have each weakness, coloured by their worst finding of it. \
                Weaknesses with the most at Medium or above come first. These are analyzers' claims, and some are false.";
    section("weaknesses", "Weaknesses", note, &["Weakness", "", "Targets", "Share"], rows.into_iter().map(row))
}

fn agreement(summary: &Summary) -> String {
    let finders: Vec<_> = summary.analyzers.iter().filter(|(_, totals)| totals.findings > 0).collect();
    let row = |&(name, totals): &(&String, &AnalyzerTotals)| {
        let cell = |count: usize| {
            let share = percent(count, totals.findings);
            format!(r#"<td class="heat" style="--share:{share:.0}%" title="{}">{share:.0}%</td>"#, number(count))
        };
        let shared = finders.iter().map(|&(other, _)| match other == name {
            true => "<td></td>".to_owned(),
            false => cell(totals.shared_with.get(other).copied().unwrap_or_default()),
        });
        let [name, ok, findings] = [escape(name), number(totals.ok), number(totals.findings)];
        format!("<th>{name}</th><td>{ok}</td><td>{findings}</td>{}{}", cell(totals.alone), shared.collect::<String>())
    };
    let names = finders.iter().map(|(name, _)| name.as_str());
    let columns: Vec<_> = ["Analyzer", "Targets finished", "Findings", "No other"].into_iter().chain(names).collect();
    let note = "Of each row's findings, the share that each column's analyzer reports too. The built-in analyzers look \
                for different things, and so seldom agree with each other. <code>--only</code> adds tools to compare.";
    section("agreement", "Agreement between tools", note, &columns, finders.iter().map(row))
}

fn worst(summary: &Summary) -> String {
    let rows = summary.worst.iter().map(|(Reverse(counts), target)| {
        format!("<th>{}</th>{}", escape(target), counts.map(|count| format!("<td>{}</td>", number(count))).concat())
    });
    let columns = ["Target", "Critical", "High", "Medium", "Low", "Informational"];
    let note = "<code>miesc audit</code> on a target shows its findings in full, and tries to prove them.";
    section("worst", "Targets with the worst findings", note, &columns, rows)
}

fn troubled(summary: &Summary) -> String {
    let rows = summary.troubled.iter().map(|(target, status, problem)| {
        format!("<th>{}</th><td>{}</td><td>{}</td>", escape(target), status.name(), escape(problem))
    });
    let (listed, all) = (summary.troubled.len(), number(summary.incomplete + summary.failed));
    let note =
        format!("{listed} of {all}; <code>results.csv</code> has them all. A lack of findings means little here.");
    section("troubled", "Not fully analysed", &note, &["Target", "Status", "First problem"], rows)
}

/// Nothing, if there are no rows. `note` and `rows` are HTML.
fn section(id: &str, title: &str, note: &str, columns: &[&str], rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|cells| format!("<tr>{cells}</tr>\n")).collect();
    if rows.is_empty() {
        return rows;
    }
    let head: String = columns.iter().map(|column| format!("<th>{}</th>", escape(column))).collect();
    format!(
        "<section id=\"{id}\"><h2>{title}</h2><p class=\"muted\">{note}</p>\n\
         <table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table></section>\n"
    )
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn number(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", number(count / 1000), count % 1000) }
}

/// For an element's content, and not for an attribute.
fn escape(text: &str) -> String {
    one_line(text).replace('&', "&amp;").replace('<', "&lt;")
}
