//! The list that `-batch` reads: the files of one pipeline on each line.

use std::path::{Path, PathBuf};

use lgc9_cli::{Failure, display_name, protect_input, read_input};

use crate::batch::Item;
use crate::input::split_entry_point;

pub fn read(list: &Path) -> Result<Vec<Item>, Failure> {
    let bytes = read_input(list)?;
    let text = lgc9::source::decode(&bytes);
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let item = |(line, number): (&str, usize)| Item {
        place: Some(format!("{}:{number}", display_name(list))),
        name: None,
        output: format!("{number}.elf").into(),
        paths: paths(line).ok_or("the line ends inside quotes, or after a backslash"),
    };
    let items: Vec<_> = lines.map(item).collect();
    // One line's output must not replace what a later line reads.
    for path in items.iter().flat_map(|item| &item.paths).flatten() {
        protect_input(split_entry_point(path).0);
    }
    Ok(items)
}

/// Words that name files as they stand, or a line that names one, as `find` writes it, need no quotes.
fn paths(line: &str) -> Option<Vec<PathBuf>> {
    let names_a_file = |word: &str| split_entry_point(word.as_ref()).0.exists();
    let has_syntax = line.contains(['"', '\'', '\\', '#']);
    let is_one_path = (has_syntax || line.contains(char::is_whitespace)) && Path::new(line).exists();
    let is_ambiguous = is_one_path || has_syntax;
    if !is_ambiguous || line.split_whitespace().all(names_a_file) {
        Some(line.split_whitespace().map(PathBuf::from).collect())
    } else if is_one_path {
        Some(vec![line.into()])
    } else {
        Some(shlex::split(line)?.into_iter().map(PathBuf::from).collect())
    }
}
