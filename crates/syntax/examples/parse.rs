//! Prints the syntax errors of the files that standard input names, one path a line, and the parser's speed.
//!
//! `find . -name '*.sol' | cargo run --release -p miesc-syntax --example parse`

use std::io;
use std::time::{Duration, Instant};

use miesc_syntax::{SourceText, parse};

fn main() -> io::Result<()> {
    let (mut files, mut bytes, mut elapsed) = (0, 0, Duration::ZERO);
    for path in io::stdin().lines() {
        let path = path?;
        let source = SourceText::decode(&std::fs::read(&path)?);
        let started = Instant::now();
        let errors = parse(source.as_str()).errors;
        elapsed += started.elapsed();
        files += 1;
        bytes += source.as_str().len();
        for error in errors {
            let (line, column) = source.line_col(error.span.start);
            println!("{path}:{line}:{column}: {error}");
        }
    }
    eprintln!("{files} files, {bytes} bytes, {:.0} MB/s", bytes as f64 / 1e6 / elapsed.as_secs_f64());
    Ok(())
}
