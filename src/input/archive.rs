//! Reads the files of a directory, a tar archive or a zip archive by their content.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::cut_short::CutShort;
use super::limits::{Capped, Exceeded, MAX_KEPT, MAX_UNPACKED_BYTES, MAX_ZIP_BYTES};
use super::text;
use super::walk::Reading;
use crate::model::{Extent, Gap, Kind, ListPage, ReadFailure, Record};
use crate::text::counted;

const DAMAGED: &str = "the archive is damaged or cut short";
/// A tar header holds only this many bytes of a name, so a longer name may have lost its extension.
const TAR_NAME_BYTES: usize = 100;

pub fn read_tar(reader: impl Read, reading: Reading) -> Result<()> {
    let mut members = Members::new(reading);
    let mut archive = tar::Archive::new(reader);
    // Raw entries keep tar from reading an oversized long-name record into memory.
    for entry in archive.entries().context(DAMAGED)?.raw(true) {
        let entry = entry.context(DAMAGED)?;
        ensure!(
            entry.raw_file_position().saturating_add(entry.size()) <= MAX_UNPACKED_BYTES,
            Exceeded::Unpacked
        );
        if entry.header().entry_type().is_file() {
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            members.read(&path, entry)?;
        }
    }
    // Only the end of a gzip stream shows whether it arrived intact.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    members.finish(Extent::Complete)
}

pub fn read_zip(reader: impl Read, reading: Reading) -> Result<()> {
    // Read the whole archive into memory, because a zip's index is at its end and a pipe cannot seek.
    let mut bytes = Vec::new();
    reader.take(MAX_ZIP_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_ZIP_BYTES, Exceeded::Zip);
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let mut members = Members::new(reading);
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let entry = archive
            .by_index(index)
            .context("the zip archive cannot be read; unpack it, and pass the directory instead")?;
        if let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()) {
            let mut capped = Capped {
                reader: entry,
                left,
            };
            members.read(&path.to_string_lossy(), &mut capped)?;
            left = capped.left;
        }
    }
    members.finish(Extent::Typed)
}

pub fn read_directory(directory: &Path, reading: Reading) -> Result<()> {
    let mut members = Members::new(reading);
    let entries = walkdir::WalkDir::new(directory)
        .sort_by_file_name()
        .into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let path = entry?.into_path();
        if path.is_file() {
            let name = path
                .strip_prefix(directory)
                .unwrap_or(&path)
                .to_string_lossy();
            members.read(&name, File::open(&path).with_context(|| name.to_string())?)?;
        }
    }
    members.finish(Extent::Typed)
}

/// The files of an archive. Their records are buffered, because we know only at the end whether this is a debug
/// archive.
struct Members<'a> {
    reading: Reading<'a>,
    /// The records from files that have one of the names used in a debug archive, such as `nodes.json`.
    of_known_names: Vec<Record>,
    of_other_names: Vec<Record>,
    /// The kinds in `of_known_names`. A debug archive has all the objects of each of these kinds.
    listed: Vec<&'static Kind>,
    is_debug_archive: bool,
    has_data: bool,
    skipped_files: usize,
    /// The error from the first file with any other name that may have contained objects which we read.
    error: Option<anyhow::Error>,
}

impl<'a> Members<'a> {
    fn new(reading: Reading<'a>) -> Self {
        let (of_known_names, of_other_names, listed) = Default::default();
        Self {
            reading,
            of_known_names,
            of_other_names,
            listed,
            is_debug_archive: false,
            has_data: false,
            skipped_files: 0,
            error: None,
        }
    }

    fn read(&mut self, path: &str, member: impl Read) -> Result<()> {
        let name = path.rsplit('/').next().unwrap_or_default();
        let known = self
            .reading
            .catalog
            .archive_members
            .iter()
            .find(|member| member.name == name);
        let extension = name
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_ascii_lowercase());
        let may_be_data = matches!(extension.as_deref(), None | Some("json" | "yaml" | "yml"))
            || path.len() + 1 >= TAR_NAME_BYTES;
        // macOS adds a `._` file beside each one that it packs.
        if known.is_none() && (!may_be_data || self.is_debug_archive || name.starts_with("._")) {
            self.skipped_files += 1;
            return Ok(());
        }
        self.is_debug_archive |= known.is_some_and(|member| member.marks_debug_archive);

        let label = format!(
            "{}: {}",
            self.reading.file,
            if known.is_some() { name } else { path }
        );
        let (mut records, outcome) = self.records_of(&label, member);
        let mut kinds: Vec<&'static Kind> = records.iter().filter_map(Record::kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        match outcome {
            Err(error) if is_limit(&error) => return Err(error.context(name.to_owned())),
            Ok(()) => self.listed.extend(
                known
                    .map(|member| member.kind)
                    .filter(|kind| kinds.contains(kind) || kind.is_evidence()),
            ),
            Err(error) if known.is_none() => {
                if !kinds.is_empty() || extension.is_some() && error.is::<CutShort>() {
                    self.error.get_or_insert(error.context(path.to_owned()));
                }
                kinds.clear();
            }
            Err(error) => {
                kinds = Vec::from_iter(known.map(|member| member.kind));
                records.clear();
                for kind in &kinds {
                    records.push(Record::Warning(format!(
                        "{label}: {error:#}; its {} are unknown",
                        kind.plural
                    )));
                    records.push(Record::Unknown(
                        kind,
                        Gap::new(
                            ReadFailure::CutShort,
                            format!("{name} in the archive is cut short or unreadable"),
                        ),
                    ));
                }
            }
        }
        if known.is_some() {
            self.of_known_names.append(&mut records);
        } else if kinds.is_empty() {
            self.skipped_files += 1;
            return Ok(());
        } else {
            self.of_other_names.append(&mut records);
        }
        self.has_data = true;
        Ok(())
    }

    fn records_of(&mut self, label: &str, member: impl Read) -> (Vec<Record>, Result<()>) {
        let room = MAX_KEPT.saturating_sub(self.of_known_names.len() + self.of_other_names.len());
        let Reading {
            catalog, totals, ..
        } = &mut self.reading;
        let unrecognized = totals.unrecognized;
        let mut records = Vec::new();
        let sink = &mut |record| records.extend((records.len() <= room).then_some(record));
        let outcome = text::read(
            Box::new(member),
            Reading {
                file: label,
                catalog,
                totals,
                sink,
            },
        );
        totals.unrecognized = unrecognized;
        if records.len() > room {
            (Vec::new(), Err(Exceeded::Kept.into()))
        } else {
            (records, outcome)
        }
    }

    /// `extent` applies to the lists of a debug archive. They count as complete only in the original tarball, because
    /// anybody may name a file in a directory or a zip archive nodes.json.
    fn finish(mut self, extent: Extent) -> Result<()> {
        if let Some(error) = self.error.filter(|_| !self.is_debug_archive) {
            return Err(error);
        }
        ensure!(
            self.has_data,
            "it has no node-groups.json or nodes.json, and no other JSON or YAML file with objects that we read"
        );
        let Reading {
            file, totals, sink, ..
        } = self.reading;
        totals.documents += 1;
        let mut records = self.of_known_names;
        if self.is_debug_archive {
            records.push(Record::Archive);
            records.extend(
                self.listed
                    .into_iter()
                    .map(|kind| Record::Page(ListPage::last(kind, extent))),
            );
        } else {
            records.append(&mut self.of_other_names);
            if self.skipped_files > 0 {
                records.push(Record::Warning(format!(
                    "{file}: ignored {} with no objects that we read",
                    counted(self.skipped_files, "file")
                )));
            }
        }
        for record in records {
            sink(record);
        }
        Ok(())
    }
}

fn is_limit(error: &anyhow::Error) -> bool {
    let inner = error
        .downcast_ref::<io::Error>()
        .and_then(io::Error::get_ref);
    error.is::<Exceeded>() || inner.is_some_and(|inner| inner.is::<Exceeded>())
}
