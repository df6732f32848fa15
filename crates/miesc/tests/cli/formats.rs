use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::*;

const FORMATS: [&str; 7] = ["text", "json", "sarif", "markdown", "markdown-short", "html", "gitlab"];

#[test]
fn a_saved_report_renders_as_the_run_did_without_the_tree() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let saved = tree.run(&["scan", "--format", "json"]).stdout;
    let direct = tree.run(&["scan", "--format", "sarif"]).stdout;
    let elsewhere = Tree::of(&[("saved.json", &saved)]);
    let render = |args: &[&str]| elsewhere.run(&[&["report", "saved.json"], args].concat());
    assert_eq!((render(&["--format", "json"]).stdout, render(&["--format", "sarif"]).stdout), (saved, direct));
    for format in FORMATS {
        let run = render(&["--format", format]);
        assert!(run.code == 0 && run.stdout.contains("Bank.sol"), "{run:?}");
    }

    render(&["--output", "audit.md", "--title", "Bank audit", "--client", "Acme", "--auditor", "Us"])
        .assert_told(0, &[]);
    let markdown = fs::read_to_string(elsewhere.path("audit.md")).unwrap();
    let headings: Vec<_> = markdown.lines().filter(|line| line.starts_with("# ") || line.starts_with("## ")).collect();
    assert_eq!(headings[..5], ["# Bank audit", "## Summary", "## Scope", "## Method", "## Findings"]);
    assert!(markdown.contains("**Client:** Acme") && markdown.contains("## Limits"));
}

#[test]
fn a_file_s_hash_is_that_of_its_bytes() {
    let report = Tree::of(&[("Empty.sol", "\u{feff}")]).scan(&[]).1;
    assert_eq!(report["sources"][0]["sha256"], "f1945cd6c19e56b3c1c78943ef5ec18116907a4ca1efc40a57d48ab1db7adfc5");
}

#[test]
fn gitlab_gets_the_fields_that_it_requires() {
    let issues = Tree::of(&[("src/Bank.sol", BANK)]).run(&["scan", "--format", "gitlab"]).json();
    let issue = &issues[0];
    assert_eq!(
        [&issue["check_name"], &issue["severity"], &issue["location"]["path"]],
        ["reentrancy", "critical", "src/Bank.sol"]
    );
    assert!(
        issue["description"].is_string()
            && issue["fingerprint"].is_string()
            && issue["location"]["lines"]["begin"].is_u64()
    );
}

#[test]
fn a_bad_report_is_named_and_left_alone() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let good = tree.run(&["scan", "--format", "json"]).stdout;
    for (bad, cause) in [
        (good[..good.len() / 2].to_owned(), "damaged"),
        (good.replace("\"column\": ", "\"column\": 0, \"was\": "), "impossible lines or columns"),
        (good.replace("\"schema_version\": 1", "\"schema_version\": 2"), "newer MIESC"),
        (good.replacen('\n', "\n<<<<<<< ours\n", 1), "line 2 is a merge-conflict marker"),
        ("{\"runs\": []}".to_owned(), "not a MIESC report"),
    ] {
        tree.write("bad.json", &bad);
        tree.run(&["report", "bad.json"]).assert_told(2, &["bad.json", cause]);
        tree.run(&["scan", "--baseline", "bad.json", "--output", "bad.json"]).assert_told(2, &["bad.json", cause]);
        assert_eq!(fs::read_to_string(tree.path("bad.json")).unwrap(), bad);
    }
}

#[test]
fn hostile_text_stays_text() {
    const HOSTILE: &str = "</script><img src=x> ![a](https://evil.example) `|` @all \u{1b}[2J\u{202e}\n```\n# evil";
    fn poison(value: &mut Value, key: &str) {
        match value {
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| poison(value, key)),
            Value::Array(list) => list.iter_mut().for_each(|value| poison(value, key)),
            Value::String(text) if KEYS.contains(&key) => text.push_str(HOSTILE),
            _ => {}
        }
    }
    const KEYS: [&str; 12] = [
        "file",
        "path",
        "message",
        "note",
        "code_snippet",
        "lines",
        "title",
        "name",
        "contract",
        "function",
        "id",
        "detected_by",
    ];
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let mut report = tree.scan(&[]).1;
    poison(&mut report, "");
    report["findings"][0]["description"] = "<script>x</script>\n\n[a](javascript:x) &lt;b&gt; <i>\n\n```\nopen".into();
    tree.write("report.json", report.to_string());

    for format in FORMATS {
        let run = tree.run(&["report", "report.json", "--format", format, "--title", HOSTILE]);
        assert!(run.code == 0 && !run.stdout.contains(['\u{1b}', '\u{202e}']), "{format}: {run:?}");
        if format == "html" {
            assert!(!run.stdout.contains("<img"));
        }
        let markdown = if format.starts_with("markdown") { run.stdout.as_str() } else { "" };
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            let acts = match &event {
                Event::Start(Tag::Link { dest_url, .. }) => dest_url.contains("evil") || !dest_url.starts_with("https"),
                event => matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })),
            };
            assert!(!acts, "{format}: {event:?}");
        }
        if format == "markdown" {
            assert!(Parser::new(markdown).any(|event| event == Event::Text("Limits".into())), "a fence stayed open");
        }
    }
}
