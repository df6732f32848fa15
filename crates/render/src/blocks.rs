//! A page of headings, lists and tables, which text and Markdown each lay out. Code stands between backticks.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;

use crate::{one_line, table};

const TITLE: Style = Style::new().bold().underline();
const STRONG: Style = Style::new().bold();

pub(crate) enum Block {
    Section(&'static str),
    Heading(String),
    Sentence(String),
    /// An item of a list, and remarks on it.
    Item(String, Vec<String>),
    Table(&'static [&'static str], Vec<Vec<String>>),
    /// A diagram, which only Markdown shows.
    Mermaid(String),
}

/// Nothing if it would be empty.
pub(crate) fn section(title: &'static str, mut content: Vec<Block>) -> Vec<Block> {
    content.retain(|block| !matches!(block, Block::Table(_, rows) if rows.is_empty()));
    if !content.is_empty() {
        content.insert(0, Block::Section(title));
    }
    content
}

pub(crate) fn text(blocks: &[Block]) -> String {
    let plain = |text: &str| one_line(text).replace('`', "");
    let block = |block: &Block| match block {
        Block::Section(title) => format!("\n{TITLE}{title}{TITLE:#}\n"),
        Block::Heading(heading) => format!("\n{STRONG}{}{STRONG:#}\n", plain(heading)),
        Block::Sentence(sentence) => plain(sentence) + "\n",
        Block::Item(item, remarks) => {
            format!("  - {}\n", plain(item))
                + &remarks.iter().map(|it| format!("      {}\n", plain(it))).collect::<String>()
        }
        Block::Table(head, rows) => {
            let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
            table::lines(head, &rows).map(|line| format!("  {line}\n")).collect()
        }
        Block::Mermaid(_) => String::new(),
    };
    blocks.iter().map(block).collect::<String>().trim_start_matches('\n').to_owned()
}

pub(crate) fn markdown(title: &str, blocks: &[Block]) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| one_line(cell).replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
    };
    let mut page = format!("# {title}\n");
    let mut is_in_list = false;
    for block in blocks {
        let is_item = matches!(block, Block::Item(..));
        if !(is_item && is_in_list) {
            page.push('\n');
        }
        is_in_list = is_item;
        page += &match block {
            Block::Section(title) => format!("## {title}\n"),
            Block::Heading(heading) => format!("### {}\n", one_line(heading)),
            Block::Sentence(sentence) => one_line(sentence) + "\n",
            Block::Item(item, remarks) => {
                format!("- {}\n", one_line(item))
                    + &remarks.iter().map(|it| format!("  - {}\n", one_line(it))).collect::<String>()
            }
            Block::Table(head, rows) => {
                format!("| {} |\n|{}\n", head.join(" | "), "---|".repeat(head.len()))
                    + &rows.iter().map(row).collect::<String>()
            }
            Block::Mermaid(diagram) => format!("```mermaid\n{diagram}```\n"),
        };
    }
    page
}

/// A path may hold any character, and must not end its own quotation.
pub(crate) fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}

pub(crate) fn codes<'t>(texts: impl IntoIterator<Item = &'t String>) -> String {
    let mut seen = BTreeSet::new();
    texts.into_iter().filter(|&text| seen.insert(text)).map(|text| code(text)).collect::<Vec<_>>().join(", ")
}

/// Mermaid reads `#95;` as the character of that number, and so as no markup.
pub(crate) fn mermaid_label(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " .,()".contains(c);
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect()
}

/// Gathers the items that have the same key, in the order in which the keys first occur.
pub(crate) fn grouped<T, K: Ord + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut positions = BTreeMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key: &K| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
