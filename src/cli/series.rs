//! Finds the snapshots that `diff` compares, and puts them in order.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::load::recorded_time;
use super::recorder::time_of_file;
use crate::input::{Catalog, Loader};
use crate::model::Snapshot;
use crate::time::Time;

pub struct Series {
    pub files: Vec<(Option<Time>, PathBuf)>,
    /// Set if a snapshot is limited to these groups. Any other group would then seem to come and go.
    pub selected_groups: Vec<String>,
}

impl Series {
    /// A day's recording does not fit in memory, so each file is read twice: here for its time, and later for its groups.
    pub fn of(arguments: &[PathBuf], catalog: &Catalog) -> Result<Self> {
        let (mut files, mut selected_groups) = (Vec::new(), Vec::new());
        let mut all = Snapshot::default();
        for path in snapshot_paths(arguments)? {
            let snapshot = read(&path, catalog)?;
            ensure!(
                path.is_file() || path.is_dir(),
                "{}: diff reads each snapshot twice, so save it to a file first",
                path.display()
            );
            files.push((recorded_time(&snapshot).map(|(time, _)| time), path));
            for cluster in snapshot.clusters {
                all.add_cluster(cluster);
            }
            if selected_groups.is_empty() {
                selected_groups.extend(snapshot.selected_groups);
            }
        }
        all.check_one_cluster()?;
        if files.iter().all(|(time, _)| time.is_some()) {
            files.sort_by_key(|&(time, _)| time);
        }
        Ok(Self {
            files,
            selected_groups,
        })
    }
}

/// A directory stands for its files if it is the only argument, or if `watch --record` wrote it. Any other directory is
/// one snapshot, such as an unpacked support bundle.
fn snapshot_paths(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in arguments {
        let files = if path.is_dir() {
            files_in(path).with_context(|| path.display().to_string())?
        } else {
            Vec::new()
        };
        let recorded = Vec::from_iter(files.iter().filter(|file| is_recorded(file)).cloned());
        if !recorded.is_empty() {
            paths.extend(recorded);
        } else if arguments.len() > 1 {
            paths.push(path.clone());
        } else {
            fs::metadata(path).with_context(|| path.display().to_string())?;
            ensure!(
                files.len() > 1,
                "{}: diff needs two or more snapshots, or a directory of them",
                path.display()
            );
            paths.extend(files);
        }
    }
    Ok(paths)
}

/// Somebody may have gzipped the files of a recording since.
fn is_recorded(file: &Path) -> bool {
    time_of_file(file)
        .or(time_of_file(&file.with_extension("")))
        .is_some()
}

/// Returns the directory's JSON and YAML files, gzipped or not, sorted by name.
fn files_in(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with('.')
            && [".json", ".yaml", ".yml", ".gz", ".tgz"]
                .iter()
                .any(|ending| name.ends_with(ending))
        {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

pub fn read(path: &Path, catalog: &Catalog) -> Result<Snapshot> {
    let mut loader = Loader::new(catalog);
    loader.read_file(path)?;
    loader.finish()
}
