//! The result of `miesc upgrade-check`. Text shows two layouts side by side.

use anstyle::{AnsiColor, Style};
use miesc_views::upgrade::{Area, Change, Row, Upgrade, Variable, Verdict};

use crate::{Format, json, one_line, table};

pub const FORMATS: &[Format] = &[Format::Text, Format::Json];

const STRONG: Style = Style::new().bold();
const BAD: Style = AnsiColor::BrightRed.on_default();
const GOOD: Style = AnsiColor::Green.on_default();

pub fn render(verdict: &Verdict, format: Format) -> String {
    if format == Format::Json {
        return json::pretty(verdict);
    }
    let mut text: String = verdict.contracts.iter().map(upgrade).collect();
    let is_compared = |name: &str| verdict.contracts.iter().any(|upgrade| upgrade.new == name);
    let mut left_out: Vec<_> =
        verdict.not_compared.iter().map(|it| (is_compared(&it.contract), &it.reason, it.contract.as_str())).collect();
    left_out.sort_by_key(|&(in_part, reason, _)| (in_part, reason));
    for alike in left_out.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (in_part, reason, _) = alike[0];
        let names: Vec<_> = alike.iter().map(|&(.., name)| name).collect();
        let extent = if in_part { "Compared only in part" } else { "Not compared" };
        text += &format!("{extent}, because {}: {}\n", one_line(reason), names.join(", "));
    }
    let (all, unsafe_ones) = (verdict.contracts.len(), verdict.contracts.iter().filter(|it| !it.safe).count());
    let (style, word) = match (unsafe_ones, verdict.complete) {
        (1.., _) => (BAD, "Unsafe"),
        (0, false) => (BAD, "Incomplete"),
        (0, true) => (GOOD, "Safe"),
    };
    text + &format!("{style}{word}{style:#}: {all} compared, {unsafe_ones} unsafe.\n")
}

fn upgrade(upgrade: &Upgrade) -> String {
    let name =
        if upgrade.old == upgrade.new { upgrade.new.clone() } else { format!("{} → {}", upgrade.old, upgrade.new) };
    let mut text = format!("{STRONG}{name}{STRONG:#}\n");
    text.extend(upgrade.areas.iter().map(area));
    let rows = upgrade.areas.iter().flat_map(|area| &area.rows);
    let in_rows = rows.filter_map(|row| {
        let place = &row.new.as_ref().or(row.old.as_ref())?.place;
        Some(format!("{} ({}:{})", row.problem.as_ref()?, place.file, place.line))
    });
    text.extend(
        in_rows.chain(upgrade.problems.iter().cloned()).map(|it| format!("  {BAD}error{BAD:#}: {}\n", one_line(&it))),
    );
    text + "\n"
}

fn area(area: &Area) -> String {
    let side = |variable: &Option<Variable>| match variable {
        Some(it) => [it.position.to_string(), format!("{} {}", it.ty, it.name)],
        None => Default::default(),
    };
    let cells = |row: &Row| {
        let change = if row.change == Change::Unchanged { "" } else { row.change.name() };
        let mark = if row.problem.is_some() { "unsafe: " } else { "" };
        side(&row.old).into_iter().chain(side(&row.new)).chain([format!("{mark}{change}")]).collect()
    };
    let rows: Vec<_> = area.rows.iter().map(cells).collect();
    let style = |row: &Row| match row.change {
        _ if row.problem.is_some() => BAD,
        Change::Unchanged => Style::new(),
        _ => GOOD,
    };
    let styles = [STRONG].into_iter().chain(area.rows.iter().map(style));
    let lines = table::lines(&["Slot", "Old", "Slot", "New", ""], &rows).zip(styles);
    let root = area.root.as_ref().map(|root| format!(", from slot {root}")).unwrap_or_default();
    format!("  {}{root}\n", one_line(&area.name))
        + &lines.map(|(line, style)| format!("    {style}{line}{style:#}\n")).collect::<String>()
}
