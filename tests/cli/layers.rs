//! Imports point only down, as docs/architecture.md says.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::in_repository;

/// Lowest first. A module may import only those before it.
const LAYERS: &[&str] = &[
    "text",
    "time",
    "decode",
    "fields",
    "failure",
    "model",
    "input",
    "status",
    "plan",
    "apis",
    "rules",
    "scheduling",
    "drain",
    "sources",
    "platforms",
    "enrichers",
    "pipeline",
    "explain",
    "live",
    "output",
    "console",
    "clock",
    "process",
    "cluster",
    "collect",
    "serve",
    "hook",
    "cli",
];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| rust_files(&entry.unwrap().path()))
            .collect();
    }
    Vec::from_iter(
        path.extension()
            .is_some_and(|extension| extension == "rs")
            .then(|| path.to_owned()),
    )
}

/// The first name of every path that follows `prefix`, alone or in braces.
fn names_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let first_name = |path: &'a str| {
        path.trim_start()
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .next()
            .unwrap()
    };
    let mut names = Vec::new();
    for rest in text.split(prefix).skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => names.extend(list.split_once('}').unwrap().0.split(',').map(first_name)),
            None => names.push(first_name(rest)),
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn modules_in(folder: &str) -> Vec<(String, PathBuf)> {
    let paths = fs::read_dir(in_repository(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), path))
        .collect()
}

#[test]
fn a_layer_imports_only_lower_layers() {
    let rank = |name: &str| {
        LAYERS
            .iter()
            .position(|layer| *layer == name)
            .unwrap_or_else(|| panic!("{name} is in no layer"))
    };
    for (module, path) in modules_in("src")
        .into_iter()
        .filter(|(module, _)| module != "lib" && module != "main")
    {
        for file in rust_files(&path) {
            for imported in names_after(&fs::read_to_string(&file).unwrap(), "crate::") {
                assert!(
                    rank(imported) <= rank(&module),
                    "{} imports {imported}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn a_system_imports_no_other_system() {
    let folders = modules_in("src/sources")
        .into_iter()
        .filter(|(_, path)| path.is_dir());
    let folders: Vec<_> = folders.collect();
    let systems: Vec<&str> = folders.iter().map(|(name, _)| name.as_str()).collect();
    assert!(systems.len() >= 4);
    for (folder, path) in &folders {
        for file in rust_files(path) {
            let text = fs::read_to_string(&file).unwrap();
            for imported in [
                names_after(&text, "crate::sources::"),
                names_after(&text, "super::"),
            ]
            .concat()
            {
                assert!(
                    imported == folder || !systems.contains(&imported),
                    "{} imports {imported}",
                    file.display()
                );
            }
        }
    }
}
