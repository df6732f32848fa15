//! Columns of plain text.

/// The heading, then a line for each row.
pub(crate) fn lines(head: &[&str], rows: &[Vec<String>]) -> impl Iterator<Item = String> + use<> {
    /// A longer cell pushes the rest of its own line along, and not the whole column.
    const WIDEST: usize = 64;
    let head: Vec<_> = head.iter().map(|&title| title.to_owned()).collect();
    let all = || [&head].into_iter().chain(rows);
    let width =
        |column: usize| all().map(|row| row[column].chars().count()).filter(|&it| it <= WIDEST).max().unwrap_or(0);
    let widths: Vec<_> = (0..head.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        cells.trim_end().to_owned()
    };
    all().map(line).collect::<Vec<_>>().into_iter()
}
