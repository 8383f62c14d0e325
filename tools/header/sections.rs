//! cbindgen lists all constants, then all types, then all functions. This regroups them by topic.

use std::error::Error;
use std::fs;

/// Each section's title and its files of `src/ffi`.
const SECTIONS: &[(&str, &[&str])] = &[
    ("Statuses and the version", &["status"]),
    ("Stores", &["store"]),
    ("Arrays", &["array", "cells", "strings", "jobs"]),
    ("Groups, attributes, and making arrays", &["node"]),
    ("Copying and appending", &["bulk"]),
    ("The host's own stores and codecs", &["reply", "host_store", "host_codec"]),
    ("Array metadata", &["layout"]),
    ("Selections", &["index_array", "select"]),
    ("Transfers", &["transfer", "read", "write", "resident"]),
    ("Transforms", &["transform", "algebra"]),
    ("Grids", &["grid", "grid_queries"]),
    ("Partitions, their tables and their rows", &["partition", "plan", "projection"]),
    ("Copying a row", &["copier"]),
    ("Shards and byte ranges", &["shard"]),
];

const OPEN: &str = "#ifdef __cplusplus\nextern \"C\" {\n#endif // __cplusplus";
const CLOSE: &str = "#ifdef __cplusplus\n}";

/// `prologue` is the last text before the declarations.
pub fn regroup(header: &str, prologue: &str) -> Result<String, Box<dyn Error>> {
    let start = header.find(prologue).ok_or("the header has no prologue")? + prologue.len();
    let end = header.find(CLOSE).ok_or("the header has no C++ guard")?;
    let items = header[start..end].trim().split("\n\n").filter(|&item| item != OPEN);
    let (mut handles, mut left): (Vec<_>, Vec<_>) = items.partition(|item| is_handle(item));

    // A section may point to a struct that a later one defines.
    let structs = left.iter().filter(|item| declaration(item).starts_with("typedef struct"));
    let structs: Vec<_> = structs.map(|item| format!("struct {};", name(item))).collect();
    let (mut body, mut sorted_handles) = (String::new(), Vec::new());
    for (title, files) in SECTIONS {
        let mut items = Vec::new();
        for file in *files {
            let source = fs::read_to_string(format!("src/ffi/{file}.rs"))?;
            sorted_handles.extend(handles.extract_if(.., |item| defines(&source, name(item))));
            items.extend(left.extract_if(.., |item| defines(&source, name(item))));
        }
        body += &section(title, &items);
    }
    let body = section("Handles", &sorted_handles) + &structs.join("\n") + "\n\n" + &body;
    match handles.first().or(left.first()) {
        Some(item) => Err(format!("add the file of {} to SECTIONS", name(item)).into()),
        None => Ok(format!("{}\n\n{OPEN}\n\n{body}{}", &header[..start], &header[end..])),
    }
}

fn section(title: &str, items: &[&str]) -> String {
    format!("{:=<100}\n\n{}\n\n", format!("// ==== {title} "), items.join("\n\n"))
}

/// The first line after an item's comment.
fn declaration(item: &str) -> &str {
    item.lines().find(|line| !line.starts_with("//")).unwrap_or(item)
}

fn is_handle(item: &str) -> bool {
    declaration(item).starts_with("typedef struct") && declaration(item).ends_with(';')
}

/// The last of the library's names before any parameters. That of a callback's type follows `(*`.
fn name(item: &str) -> &str {
    let line = declaration(item);
    let head = line.split_once("(*").map_or(line, |(_, callback)| callback);
    let mut words = head.split('(').next().unwrap_or(head).split([' ', '*', ';', ')']);
    words.rfind(|word| word.to_lowercase().starts_with("zarrplan_")).unwrap_or(item)
}

fn defines(source: &str, name: &str) -> bool {
    [("const", ':'), ("type", ' '), ("struct", ' '), ("struct", '('), ("fn", '(')]
        .iter()
        .any(|(keyword, next)| source.contains(&format!("{keyword} {name}{next}")))
}
