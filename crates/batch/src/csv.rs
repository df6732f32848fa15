//! RFC 4180 tables, whose untrusted cells stay text in a spreadsheet.

use std::fmt::Write;

use miesc_findings::{Severity, catalog};
use miesc_render::one_line;

use crate::analysis::{Analysis, Finding, Location};

pub(crate) const TARGET_COLUMNS: &str = "target,status,files,lines,critical,high,medium,low,informational,problem\r\n";
pub(crate) const FINDING_COLUMNS: &str =
    "target,type,swc_id,severity,confidence,evidence,detected_by,file,line,column,contract,function,message\r\n";

pub(crate) fn target_row(target: &str, analysis: &Analysis) -> String {
    let Analysis { status, files, lines, problems, .. } = analysis;
    let counts = Severity::ALL.map(|severity| analysis.count(severity).to_string()).join(",");
    let problem = text(problems.first().map_or("", String::as_str));
    format!("{},{},{files},{lines},{counts},{problem}\r\n", text(target), status.name())
}

pub(crate) fn finding_rows(target: &str, analysis: &Analysis) -> String {
    let (target, mut rows) = (text(target), String::new());
    for Finding { weakness, severity, confidence, evidence, location, message, detected_by } in &analysis.findings {
        let Location { file, line, column, contract, function } = location;
        let swc = catalog::get(weakness).and_then(catalog::Weakness::swc_id).unwrap_or_default();
        let [contract, function] = [contract, function].map(|name| name.as_deref().unwrap_or_default());
        let [weakness, detected_by, file, contract, function, message] =
            [weakness, &detected_by.join(" "), file, contract, function, message].map(text);
        let evidence = evidence.name();
        let _ = write!(rows, "{target},{weakness},{swc},{severity},{confidence},{evidence},{detected_by},");
        let _ = write!(rows, "{file},{line},{column},{contract},{function},{message}\r\n");
    }
    rows
}

const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Quotes do not keep a spreadsheet from reading a formula, a number or a date. A leading apostrophe does.
fn text(cell: &str) -> String {
    let is_formula = |text: &str| text.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS);
    // In much of Europe a spreadsheet splits at semicolons, and so starts a cell after each.
    let guard = |part: &str| if is_formula(part) { format!("'{part}") } else { part.to_owned() };
    let cell = one_line(cell).split(';').map(guard).collect::<Vec<_>>().join(";");
    let is_number = cell.contains(|c: char| c.is_ascii_digit())
        && cell.chars().all(|c| c.is_ascii_digit() || ".,:/-+%$()eE ".contains(c));
    format!("\"{}{}\"", if is_number { "'" } else { "" }, cell.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_numbers_and_dates_stay_text() {
        for cell in ["=1+1", "+A1", "-A1", "@SUM(A1)", "1e5", "007", "2020-01-02"] {
            assert_eq!(text(cell), format!("\"'{cell}\""));
        }
        assert_eq!(text("\t\r =A1"), "\"'=A1\"");
        assert_eq!(text("a;=1+1; b"), "\"a;'=1+1; b\"");
    }

    #[test]
    fn other_text_is_only_quoted() {
        assert_eq!(text("0x12e4.sol"), "\"0x12e4.sol\"");
        assert_eq!(text("a \"b\",\n=c"), "\"a \"\"b\"\", =c\"");
    }
}
