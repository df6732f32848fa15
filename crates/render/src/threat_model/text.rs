use anstyle::Style;

use super::Document;
use super::sections::{Block, blocks};
use crate::table;

const TITLE: Style = Style::new().bold().underline();
const STRONG: Style = Style::new().bold();

pub(super) fn render(document: &Document) -> String {
    let plain = |text: &str| crate::one_line(text).replace('`', "");
    let block = |block| match block {
        Block::Section(title) => format!("\n{TITLE}{title}{TITLE:#}\n"),
        Block::Heading(heading) => format!("\n{STRONG}{}{STRONG:#}\n", plain(&heading)),
        Block::Sentence(sentence) => plain(&sentence) + "\n",
        Block::Item(item, remarks) => {
            format!("  - {}\n", plain(&item))
                + &remarks.iter().map(|it| format!("      {}\n", plain(it))).collect::<String>()
        }
        Block::Table(head, rows) => {
            let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
            table::lines(head, &rows).map(|line| format!("  {line}\n")).collect()
        }
    };
    blocks(document).into_iter().map(block).collect()
}
