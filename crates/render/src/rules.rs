//! The documentation of weaknesses and of the built-in rules that find them.

use miesc_findings::{Check, Classifications, Severity, Weakness, catalog};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Format;

pub const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Markdown];

/// Every weakness with its rules.
pub fn render(checks: &[Check], format: Format) -> String {
    match format {
        Format::Json => json(checks),
        Format::Markdown => markdown(checks),
        _ => text(checks),
    }
}

/// A catalog entry with its rules.
pub struct Page<'a> {
    pub weakness: &'static Weakness,
    pub checks: Vec<&'a Check>,
}

impl<'a> Page<'a> {
    /// A page for every entry of the catalog, in its order.
    pub fn all(checks: &'a [Check]) -> Vec<Self> {
        let checks_of = |weakness: &Weakness| checks.iter().filter(|check| check.weakness == weakness.id).collect();
        catalog::all().iter().map(|weakness| Self { weakness, checks: checks_of(weakness) }).collect()
    }

    /// The pages for a catalog id, a rule's name, or a tag such as `SWC-107`.
    pub fn find(checks: &'a [Check], query: &str) -> Vec<Self> {
        let is = |name: &str| name.eq_ignore_ascii_case(query.trim());
        let mut pages = Self::all(checks);
        pages.retain_mut(|page| {
            let tags = page.weakness.tags();
            // An OWASP tag may be given without its title, as in `SC08:2026`.
            if is(&page.weakness.id) || tags.iter().any(|tag| is(tag) || tag.get(..9).is_some_and(is)) {
                return true;
            }
            page.checks.retain(|check| is(check.name));
            !page.checks.is_empty()
        });
        pages
    }

    /// The whole page in Markdown.
    pub fn markdown(&self) -> String {
        format!("## {}\n\n{}", self.weakness.id, self.body())
    }

    pub(crate) fn body(&self) -> String {
        let Weakness { title, severity, description, recommendation, .. } = self.weakness;
        let tags: String = self.weakness.tags().iter().map(|tag| format!(" · {tag}")).collect();
        let mut parts = vec![
            format!("**{title}** · {severity}{tags}"),
            description.clone(),
            format!("**Advice.** {recommendation}"),
        ];
        parts.extend(
            self.checks.iter().map(|check| format!("### Rule `{}`\n\n{}", check.name, check.explanation.trim())),
        );
        let references: Vec<_> = self.weakness.references().iter().map(|url| format!("- <{url}>")).collect();
        if !references.is_empty() {
            parts.push(format!("### References\n\n{}", references.join("\n")));
        }
        parts.join("\n\n") + "\n"
    }

    fn rule_names(&self) -> String {
        let names: Vec<_> = self.checks.iter().map(|check| check.name).collect();
        if names.is_empty() { "-".to_owned() } else { names.join(", ") }
    }

    fn swc(&self) -> String {
        self.weakness.swc_id().unwrap_or_else(|| "-".to_owned())
    }
}

/// A line for each weakness.
fn text(checks: &[Check]) -> String {
    let pages = Page::all(checks);
    let id_width = pages.iter().map(|page| page.weakness.id.len()).max().unwrap_or_default();
    let row =
        |id: &str, severity: &str, swc: &str, rules: &str| format!("{id:id_width$}  {severity:13}  {swc:7}  {rules}\n");
    let rows = pages.iter().map(|p| row(&p.weakness.id, &p.weakness.severity.to_string(), &p.swc(), &p.rule_names()));
    row("WEAKNESS", "SEVERITY", "SWC", "BUILT-IN RULES")
        + &rows.collect::<String>()
        + "\n`miesc explain ID` describes a weakness or a rule. Those with no rule come from external tools only.\n"
}

/// A weakness, with the built-in rules that find it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Weakness")]
pub struct Entry {
    id: &'static str,
    title: &'static str,
    /// The default. A rule may judge an instance otherwise.
    severity: Severity,
    description: &'static str,
    recommendation: &'static str,
    references: Vec<String>,
    classifications: Classifications,
    rules: Vec<Rule>,
}

#[derive(Serialize, JsonSchema)]
struct Rule {
    name: &'static str,
    explanation: &'static str,
}

impl From<Page<'_>> for Entry {
    fn from(Page { weakness, checks }: Page<'_>) -> Self {
        Self {
            id: &weakness.id,
            title: &weakness.title,
            severity: weakness.severity,
            description: &weakness.description,
            recommendation: &weakness.recommendation,
            references: weakness.references(),
            classifications: weakness.into(),
            rules: checks
                .iter()
                .map(|check| Rule { name: check.name, explanation: check.explanation.trim() })
                .collect(),
        }
    }
}

fn json(checks: &[Check]) -> String {
    crate::json::pretty(&Page::all(checks).into_iter().map(Entry::from).collect::<Vec<_>>())
}

/// The manual's page of rules.
fn markdown(checks: &[Check]) -> String {
    let pages = Page::all(checks);
    let mut text = String::from(
        "# Weaknesses and rules\n\n\
         <!-- Written by `miesc rules --format markdown`. Edit the catalog or the rule's own file. -->\n\n\
         Every finding has one of these weaknesses as its `type`. The severity is the default: a rule may judge an\n\
         instance otherwise. A weakness with no built-in rule comes from external tools only.\n\n\
         | Weakness | Severity | SWC | Built-in rules |\n|---|---|---|---|\n",
    );
    for page in &pages {
        let Weakness { id, severity, .. } = page.weakness;
        text += &format!("| [{id}](#{id}) | {severity} | {} | {} |\n", page.swc(), page.rule_names());
    }
    pages.iter().fold(text, |text, page| text + "\n" + &page.markdown())
}
