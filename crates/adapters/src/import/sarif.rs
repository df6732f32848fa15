//! SARIF 2.1.0, from any tool.

use miesc_findings::{Observation, Severity, Weakness, catalog};
use miesc_syntax::Loc;
use serde::Deserialize;
use serde_json::Value;

use super::{Locate, Testimony, known_mapping, place, run_of};
use crate::checks::{self, maps};
use crate::{Mapping, focus};

const CONFIDENCE: f32 = 0.4;

#[derive(Deserialize)]
pub(super) struct Log {
    runs: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    /// Absent or null if the tool failed.
    results: Option<Vec<Item>>,
    #[serde(default)]
    invocations: Vec<Value>,
    #[serde(default)]
    artifacts: Vec<Value>,
    column_kind: Option<String>,
}

#[derive(Deserialize)]
struct Tool {
    driver: Driver,
}

#[derive(Deserialize)]
struct Driver {
    name: String,
    version: Option<String>,
    #[serde(default)]
    rules: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    kind: Option<String>,
    level: Option<String>,
    message: Value,
    #[serde(default)]
    locations: Vec<Value>,
    #[serde(default)]
    related_locations: Vec<Value>,
    #[serde(default)]
    properties: Value,
}

impl Log {
    pub(super) fn paths(&self) -> Vec<String> {
        self.runs.iter().flat_map(|run| run.faults().filter_map(|item| run.path(item.locations.first()?))).collect()
    }

    pub(super) fn testimonies(&self, locate: Locate) -> Result<Vec<Testimony>, String> {
        let testimony = |run: &Run| {
            let is_unfinished =
                |it: &Value| it["executionSuccessful"] == false || it["properties"]["complete"] == false;
            let has_failed = run.results.is_none() || run.invocations.iter().any(is_unfinished);
            let failure = has_failed.then(|| "its own report says that it did not finish".to_owned());
            let observations = run.faults().map(|item| run.observation(item, locate)).collect::<Result<_, _>>()?;
            Ok(Testimony {
                run: run_of(&run.name(), run.tool.driver.version.clone(), failure),
                built_in: false,
                observations,
            })
        };
        self.runs.iter().map(testimony).collect()
    }
}

impl Run {
    /// Ours for a tool that we know, as `semgrep` for "Semgrep OSS".
    fn name(&self) -> String {
        let name = checks::one_line(&self.tool.driver.name).to_lowercase().replace(' ', "-");
        let mut known = crate::profiles().map(|profile| profile.info.name);
        known.find(|known| name == *known || name.starts_with(&format!("{known}-"))).map_or(name, str::to_owned)
    }

    fn faults(&self) -> impl Iterator<Item = &Item> {
        self.results.iter().flatten().filter(|item| !matches!(item.kind.as_deref(), Some("pass" | "notApplicable")))
    }

    fn path(&self, location: &Value) -> Option<String> {
        let artifact = &location["physicalLocation"]["artifactLocation"];
        let listed = || self.artifacts.get(artifact["index"].as_u64()? as usize)?["location"]["uri"].as_str();
        let uri = artifact["uri"].as_str().or_else(listed)?;
        Some(percent_encoding::percent_decode_str(uri.trim_start_matches("file://")).decode_utf8_lossy().into_owned())
    }

    fn loc(&self, location: &Value, locate: Locate) -> Option<Loc> {
        let (file, region) = (locate(&self.path(location)?)?, &location["physicalLocation"]["region"]);
        let number = |name: &str| u32::try_from(region[name].as_u64()?).ok();
        let width = if self.column_kind.as_deref() == Some("unicodeCodePoints") { |_| 1 } else { char::len_utf16 };
        match (number("startLine"), number("startColumn"), number("byteOffset")) {
            (Some(line), Some(column), _) => {
                let end = number("endColumn").map(|column| (number("endLine").unwrap_or(line), column));
                place(file, (line, column), end, width)
            }
            (Some(line), None, _) => (line <= file.source.line_count()).then(|| focus::line(file, line)),
            (None, _, Some(start)) => {
                let span = miesc_syntax::Span::new(start, start.checked_add(number("byteLength").unwrap_or(0))?);
                file.source.as_str().get(span.range()).map(|_| Loc::new(file.id, span))
            }
            _ => Some(focus::line(file, 1)),
        }
    }

    fn observation(&self, item: &Item, locate: Locate) -> Result<Observation, String> {
        let rules = &self.tool.driver.rules;
        let by_id = || rules.iter().find(|rule| rule["id"].as_str() == item.rule_id.as_deref());
        let rule = item
            .rule_index
            .and_then(|index| rules.get(usize::try_from(index).ok()?))
            .or_else(by_id)
            .unwrap_or(&Value::Null);
        let id = item.rule_id.as_deref().or(rule["id"].as_str()).unwrap_or("unnamed");
        let level = item.level.as_deref().or(rule["defaultConfiguration"]["level"].as_str()).unwrap_or("warning");
        let loc = item.locations.first().and_then(|location| self.loc(location, locate));
        let loc = loc.ok_or_else(|| format!("a result of `{id}` has no place in the source as it is now"))?;

        // Slither puts ranks before a check's name, and Solhint the name of its group.
        let tool = self.name();
        let check =
            if tool == "slither" { rule["name"].as_str().unwrap_or(id) } else { id.rsplit('/').next().unwrap_or(id) };
        let from_table = known_mapping(&tool, check, "").filter(|row| row.weakness != catalog::UNCLASSIFIED);
        let mapping = from_table.unwrap_or_else(|| by_tags(id, level, [&item.properties, &rule["properties"]]));
        let message = item.message["text"].as_str().or(rule["shortDescription"]["text"].as_str()).unwrap_or(id);
        let related = item.locations.iter().skip(1).chain(&item.related_locations).filter_map(|location| {
            Some((
                self.loc(location, locate)?,
                checks::one_line(location["message"]["text"].as_str().unwrap_or("also involved")),
            ))
        });
        Ok(Observation {
            related: related.collect(),
            ..mapping.observe(check, loc, message, level).with_confidence(CONFIDENCE)
        })
    }
}

/// For a tool without a table: a rule id that is one of ours, or an SWC id as the rule's id or among its tags.
fn by_tags(id: &str, level: &str, properties: [&Value; 2]) -> Mapping {
    let tags = properties.into_iter().filter_map(|it| it["tags"].as_array()).flatten().filter_map(Value::as_str);
    let weakness: Option<&Weakness> =
        catalog::get(id).or_else(|| [id].into_iter().chain(tags).find_map(checks::by_swc));
    let mapping = maps("", weakness.map_or(catalog::UNCLASSIFIED, |entry| &entry.id));
    match level {
        "error" => mapping,
        "warning" => mapping.at_most(Severity::Medium),
        _ => mapping.at_most(Severity::Low),
    }
}
