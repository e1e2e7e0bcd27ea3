//! Decides which files of an archive count, by their names and their content.

use std::io::Read;

use anyhow::{Result, ensure};

use super::catalog::{ArchiveMember, Entry};
use super::cut_short::CutShort;
use super::limits::{Exceeded, MAX_KEPT, is_limit};
use super::text;
use super::walk::Reading;
use crate::model::{Extent, Gap, Kind, ListPage, ReadFailure, Record};
use crate::text::counted;

/// The files of an archive. Their records are buffered, because we know only at the end what kind of archive it is.
pub struct Members<'a> {
    reading: Reading<'a>,
    /// The records from files that have one of the names used in a debug archive, such as `nodes.json`.
    of_known_names: Vec<Record>,
    /// The records from the other files. The flag is whether a file has Kubernetes objects or a list of them.
    of_other_names: Vec<(bool, Vec<Record>)>,
    other_records: usize,
    /// The kinds in `of_known_names`. A debug archive has all the objects of each of these kinds.
    listed: Vec<&'static Kind>,
    is_debug_archive: bool,
    /// A support archive has Kubernetes objects among the files of all sorts of other programs.
    is_support_archive: bool,
    has_known_name: bool,
    skipped_files: usize,
    /// The error from the first other file that has objects on which a status depends.
    error: Option<anyhow::Error>,
    /// The error from the first other file that is cut short, or has only evidence. A support archive may have many.
    lesser_error: Option<anyhow::Error>,
}

impl<'a> Members<'a> {
    pub fn new(reading: Reading<'a>) -> Self {
        Self {
            reading,
            of_known_names: Vec::new(),
            of_other_names: Vec::new(),
            other_records: 0,
            listed: Vec::new(),
            is_debug_archive: false,
            is_support_archive: false,
            has_known_name: false,
            skipped_files: 0,
            error: None,
            lesser_error: None,
        }
    }

    pub fn read(&mut self, path: &str, member: impl Read) -> Result<()> {
        let catalog = self.reading.catalog;
        let name = path.rsplit('/').next().unwrap_or_default();
        let folder = catalog
            .archive_folders
            .iter()
            .find(|folder| folder.has(path));
        self.is_support_archive |= folder.is_some();
        if let Some(known) = catalog
            .archive_members
            .iter()
            .find(|member| member.name == name)
        {
            return self.read_known(known, member);
        }
        let extension = name
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_ascii_lowercase());
        let may_be_data = matches!(extension.as_deref(), None | Some("json" | "yaml" | "yml"));
        let kind = folder.and_then(|folder| folder.kind);
        let expected = kind.and_then(|kind| catalog.by_binding(kind.binding));
        // macOS adds a `._` file beside each one that it packs.
        if !may_be_data
            || self.is_debug_archive
            || name.starts_with("._")
            || kind.is_some() && expected.is_none()
        {
            self.skipped_files += 1;
            return Ok(());
        }
        let (records, outcome) = self.records_of(path, member, expected);
        let needed = kind.filter(|kind| !kind.is_evidence());
        match (outcome, needed) {
            (Err(error), _) if is_limit(&error) => return Err(error.context(name.to_owned())),
            (Err(error), Some(kind)) => self.mark_unknown(kind, name, &format!("{error:#}")),
            (Ok(()), Some(kind)) if !records.iter().any(is_real_object) => {
                self.mark_unknown(kind, name, &format!("it has no {}", kind.noun))
            }
            (Err(error), None) => {
                let mut kinds = records
                    .iter()
                    .filter(|record| is_real_object(record))
                    .filter_map(Record::kind);
                if kinds.clone().any(|kind| !kind.is_evidence()) {
                    self.error.get_or_insert(error.context(path.to_owned()));
                } else if kinds.next().is_some() || extension.is_some() && error.is::<CutShort>() {
                    self.lesser_error
                        .get_or_insert(error.context(path.to_owned()));
                }
                self.skipped_files += 1;
            }
            (Ok(()), _) if has_data(&records) => {
                self.other_records += records.len();
                self.of_other_names
                    .push((records.iter().any(is_of_kubernetes), records));
            }
            (Ok(()), _) => self.skipped_files += 1,
        }
        Ok(())
    }

    fn read_known(&mut self, known: &ArchiveMember, member: impl Read) -> Result<()> {
        let ArchiveMember { name, kind, .. } = *known;
        self.is_debug_archive |= known.marks_debug_archive;
        self.has_known_name = true;
        match self.records_of(name, member, None) {
            (_, Err(error)) if is_limit(&error) => return Err(error.context(name)),
            (_, Err(error)) => self.mark_unknown(kind, name, &format!("{error:#}")),
            (mut records, Ok(())) => {
                if kind.is_evidence() || records.iter().any(|record| record.kind() == Some(kind)) {
                    self.listed.push(kind);
                }
                self.of_known_names.append(&mut records);
            }
        }
        Ok(())
    }

    /// Reports a file that should have had objects of this kind. Without it, no count of the kind can be trusted.
    fn mark_unknown(&mut self, kind: &'static Kind, name: &str, problem: &str) {
        let reason = format!("{name} in the archive is cut short or unreadable");
        self.of_known_names.extend([
            Record::Warning(format!(
                "{}: {name}: {problem}; its {} are unknown",
                self.reading.file, kind.plural
            )),
            Record::Unknown(kind, Gap::new(ReadFailure::CutShort, reason)),
        ]);
    }

    fn records_of(
        &mut self,
        name: &str,
        member: impl Read,
        expected: Option<&Entry>,
    ) -> (Vec<Record>, Result<()>) {
        let label = &format!("{}: {name}", self.reading.file);
        let room = MAX_KEPT.saturating_sub(self.of_known_names.len() + self.other_records);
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
            expected,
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
    pub fn finish(mut self, extent: Extent) -> Result<()> {
        let (mut warnings, mut error) = (Vec::new(), self.error);
        if self.is_support_archive {
            let files = self.of_other_names.len();
            self.of_other_names
                .retain(|&(is_of_kubernetes, _)| is_of_kubernetes);
            self.skipped_files += files - self.of_other_names.len();
            warnings.extend(self.lesser_error.map(|error| format!("ignored {error:#}")));
        } else {
            error = error.or(self.lesser_error);
        }
        if let Some(error) = error.filter(|_| !self.is_debug_archive) {
            return Err(error);
        }
        ensure!(
            self.has_known_name || !self.of_other_names.is_empty(),
            "it has no node-groups.json or nodes.json, and no other JSON or YAML file with objects that we read"
        );
        let Reading {
            file, totals, sink, ..
        } = self.reading;
        totals.documents += 1;
        let mut records = self.of_known_names;
        if self.is_debug_archive {
            records.extend([Record::Archive, Record::Undated]);
            records.extend(
                self.listed
                    .into_iter()
                    .map(|kind| Record::Page(ListPage::last(kind, extent))),
            );
        } else {
            records.extend(
                self.of_other_names
                    .into_iter()
                    .flat_map(|(_, records)| records),
            );
            records.extend(self.is_support_archive.then_some(Record::Undated));
            if self.skipped_files > 0 {
                warnings.push(format!(
                    "ignored {} with no objects that we read",
                    counted(self.skipped_files, "file")
                ));
            }
            records.extend(
                warnings
                    .iter()
                    .map(|warning| Record::Warning(format!("{file}: {warning}"))),
            );
        }
        for record in records {
            sink(record);
        }
        Ok(())
    }
}

/// An object that could not be decoded and has not even a name may be anything that shares a key with one of ours.
fn is_real_object(record: &Record) -> bool {
    match record {
        Record::Broken(broken) => !broken.name.is_empty(),
        _ => matches!(record, Record::Object(..)),
    }
}

/// Returns false for a file that has nothing we read, or that only resembles a document without a `kind`.
fn has_data(records: &[Record]) -> bool {
    let is_broken = |record: &Record| matches!(record, Record::Broken(_));
    records.iter().any(is_real_object)
        || records.iter().any(|record| record.kind().is_some()) && !records.iter().any(is_broken)
}

fn is_of_kubernetes(record: &Record) -> bool {
    match record {
        Record::Page(page) => page.extent == Extent::Typed,
        _ => is_real_object(record) && record.kind().is_some_and(|kind| kind.resource().is_some()),
    }
}
