//! Turns bytes into a snapshot. It handles compression, archives, encodings, YAML, and the wrappers around objects.

mod archive;
mod catalog;
mod contradictions;
mod cut_short;
mod head;
mod limits;
mod members;
mod namesakes;
mod sniff;
mod stray_text;
mod tally;
mod text;
mod tokens;
mod walk;
mod window;
mod yaml;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;

pub use catalog::{ArchiveFolder, ArchiveMember, Catalog, UnreadApi};
pub use contradictions::{Comparison, Facts};
pub use head::FORMAT_VERSION;
pub use limits::check_group_count;
pub use text::{documents, yaml_documents};

use crate::model::{Record, Snapshot};
use contradictions::Contradictions;
use limits::{Capped, Exceeded, MAX_EVIDENCE, MAX_KEPT, MAX_UNPACKED_BYTES};
use namesakes::Namesakes;
use tally::Tally;
use text::{Bytes, read_start};
use walk::{Reading, Totals};

/// Merges any number of files into one snapshot.
pub struct Loader<'a> {
    catalog: &'a Catalog,
    snapshot: Snapshot,
    totals: Totals,
    tally: Tally,
    namesakes: Namesakes,
    contradictions: Contradictions,
    evidence: usize,
}

impl<'a> Loader<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            snapshot: Snapshot::default(),
            totals: Totals::default(),
            tally: Tally::default(),
            namesakes: Namesakes::default(),
            contradictions: Contradictions::new(&catalog.comparisons),
            evidence: 0,
        }
    }

    pub fn read_file(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        if path.is_dir() {
            return self.read_with(&name, |reading| archive::read_directory(path, reading));
        }
        self.read(&name, File::open(path).with_context(|| name.clone())?)
    }

    pub fn read(&mut self, file: &str, reader: impl Read) -> Result<()> {
        self.read_with(file, |reading| unpack(Box::new(reader), reading))
    }

    fn read_with(&mut self, file: &str, read: impl FnOnce(Reading) -> Result<()>) -> Result<()> {
        let before = self.totals;
        let (mut kinds, mut is_collected) = (BTreeSet::new(), false);
        let sink = &mut |mut record: Record| {
            match record {
                Record::Collected(_) => is_collected = true,
                Record::Seen(kind) => _ = kinds.insert(kind),
                _ => kinds.extend(record.kind()),
            }
            if let Record::Object(kind, _) = record
                && kind.is_evidence()
            {
                self.evidence += 1;
                if self.evidence > MAX_EVIDENCE {
                    let what = format!("the Pods and Events after the first {MAX_EVIDENCE}");
                    record = Record::Warning(format!("{file}: ignored {what}"));
                    self.snapshot.add(Record::Omission(what));
                    self.snapshot.coverage.mark_lossy(kind);
                }
            }
            if self.tally.weight_of(&self.snapshot) <= MAX_KEPT {
                self.tally.note(&record);
                self.namesakes.note(file, &record);
                self.contradictions.note(file, &record);
                self.snapshot.add(record);
            }
        };
        let reading = Reading {
            file,
            catalog: self.catalog,
            totals: &mut self.totals,
            sink,
        };
        read(reading).with_context(|| file.to_owned())?;
        if !is_collected {
            self.snapshot.coverage.mark_dumped(kinds);
        }
        ensure!(
            self.tally.weight_of(&self.snapshot) <= MAX_KEPT,
            "{file}: {}",
            Exceeded::Kept
        );
        ensure!(
            self.totals.documents > before.documents,
            "{file}: the input is empty"
        );
        if self.totals.unrecognized > before.unrecognized {
            self.add(Record::Warning(format!(
                "{file}: ignored a document in an unknown format"
            )));
        }
        Ok(())
    }

    pub fn add(&mut self, record: Record) {
        self.snapshot.add(record);
    }

    /// Returns what has been read so far.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn finish(mut self) -> Result<Snapshot> {
        for broken in self.namesakes.conflicts(self.catalog) {
            self.snapshot.add(Record::Broken(Box::new(broken)));
        }
        if self.totals.unrecognized > 0 && self.snapshot.coverage.is_blank() {
            bail!(
                "{}; expected Kubernetes objects, a binding context, a snapshot map or OpenStack documents",
                self.snapshot.warnings.join("; ")
            );
        }
        self.snapshot.check()?;
        self.snapshot.group_label = self.catalog.group_label.clone();
        self.snapshot.contradictions = self.contradictions.into_messages();
        Ok(self.snapshot)
    }
}

fn unpack(mut bytes: Bytes, reading: Reading) -> Result<()> {
    // A mail gateway or a browser may gzip an archive once more.
    const MAX_LAYERS: usize = 3;
    for _ in 0..=MAX_LAYERS {
        let start = read_start(&mut bytes)?;
        let (is_gzip, is_tar, is_zip) = (
            sniff::is_gzip(&start),
            sniff::is_tar(&start),
            sniff::is_zip(&start),
        );
        bytes = Box::new(Cursor::new(start).chain(bytes));
        if is_gzip {
            bytes = Box::new(Capped {
                reader: MultiGzDecoder::new(bytes),
                left: MAX_UNPACKED_BYTES,
            });
        } else if is_tar {
            return archive::read_tar(bytes, reading);
        } else if is_zip {
            return archive::read_zip(bytes, reading);
        } else {
            return text::read(bytes, reading, None);
        }
    }
    bail!("the file has more than the limit of {MAX_LAYERS} layers of compression")
}

/// Reads JSON through a window of `size` bytes, and returns the records or the error as text that tests can compare.
#[cfg(any(test, fuzzing))]
pub fn transcript(catalog: &Catalog, json: &[u8], size: usize) -> Result<String, String> {
    let mut found = String::new();
    let sink = &mut |record| found.push_str(&format!("{record:?}\n"));
    let reading = Reading {
        file: "",
        catalog,
        totals: &mut Totals::default(),
        sink,
    };
    let outcome = walk::Walker::new(
        window::Window::new(json, crate::decode::Dialect::Json, size),
        reading,
    )
    .run(None);
    outcome
        .map(|()| found)
        .map_err(|error| format!("{error:#}"))
}
