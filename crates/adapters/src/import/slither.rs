//! Slither's own JSON, from a run that was not ours.

use miesc_project::Project;
use miesc_toolchain::Sources;
use serde_json::{Value, json};

use super::{Locate, Testimony, offset, run_of};
use crate::slither::Report;

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn paths(json: &Value) -> Vec<String> {
    let elements = list(&json["results"]["detectors"]).flat_map(|result| list(&result["elements"]).take(1));
    elements.filter_map(|element| Some(element["source_mapping"]["filename_relative"].as_str()?.to_owned())).collect()
}

pub(super) fn testimony<'p>(
    mut json: Value,
    project: &'p Project,
    locate: Locate<'_, 'p>,
) -> Result<Testimony, String> {
    let sources = Sources::new(project);
    // Its offsets count a byte-order mark, which our text lacks. Lines and columns hold either way.
    let restate = |mapping: &Value| {
        let file = locate(mapping["filename_relative"].as_str()?)?;
        let number = |value: &Value| u32::try_from(value.as_u64()?).ok();
        let at =
            |line: Option<&Value>, column| offset(file, (number(line?)?, number(&mapping[column])?), char::len_utf8);
        let start = at(list(&mapping["lines"]).next(), "starting_column")?;
        let end = at(list(&mapping["lines"]).last(), "ending_column").unwrap_or(start);
        Some(json!({ "filename_relative": sources.name(file.id), "start": start, "length": end.saturating_sub(start) }))
    };
    let results = json.pointer_mut("/results/detectors").and_then(Value::as_array_mut).into_iter().flatten();
    for element in results.filter_map(|result| result.get_mut("elements")?.as_array_mut()).flatten() {
        element["source_mapping"] = restate(&element["source_mapping"]).unwrap_or(json!({}));
    }
    let report = Report::parse(&json.to_string()).map_err(|error| error.to_string())?;
    let first = project.files_in_scope().next();
    let observations = first.map(|file| report.observations(&sources, file.id)).unwrap_or_default();
    Ok(Testimony { run: run_of("slither", None, None), built_in: false, observations })
}
