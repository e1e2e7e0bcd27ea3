//! From bytes to a snapshot: compression, archives, encodings, YAML, and the wrappers around objects.

mod archive;
mod catalog;
mod head;
mod limits;
mod sniff;
mod text;
mod tokens;
mod walk;
mod window;
mod yaml;

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;

pub use catalog::Catalog;
pub use head::FORMAT_VERSION;
pub use text::documents;

use crate::model::{Record, Snapshot};
use limits::{Capped, Exceeded, MAX_KEPT, MAX_UNPACKED_BYTES};
use text::{Bytes, read_start};
use walk::{Reading, Totals};

/// Merges any number of files into one snapshot.
pub struct Loader<'a> {
    catalog: &'a Catalog,
    snapshot: Snapshot,
    totals: Totals,
}

impl<'a> Loader<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            snapshot: Snapshot::default(),
            totals: Totals::default(),
        }
    }

    pub fn read_file(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        self.read(&name, File::open(path).with_context(|| name.clone())?)
    }

    pub fn read(&mut self, file: &str, reader: impl Read) -> Result<()> {
        let before = self.totals;
        let sink = &mut |record| {
            if self.snapshot.size() <= MAX_KEPT {
                self.snapshot.add(record);
            }
        };
        let reading = Reading {
            file,
            catalog: self.catalog,
            totals: &mut self.totals,
            sink,
        };
        unpack(Box::new(reader), reading).with_context(|| file.to_owned())?;
        ensure!(
            self.snapshot.size() <= MAX_KEPT,
            "{file}: {}",
            Exceeded::Kept
        );
        ensure!(
            self.totals.documents > before.documents,
            "{file}: the input is empty"
        );
        if self.totals.unrecognized > before.unrecognized {
            self.add(Record::Warning(format!(
                "{file}: passed over a document of no format that we know"
            )));
        }
        Ok(())
    }

    pub fn add(&mut self, record: Record) {
        self.snapshot.add(record);
    }

    /// What has been read so far.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn finish(self) -> Result<Snapshot> {
        if self.totals.unrecognized > 0 && self.snapshot.coverage.is_blank() {
            bail!(
                "{}; expected Kubernetes objects, a binding context, a snapshot map or OpenStack documents",
                self.snapshot.warnings.join("; ")
            );
        }
        self.snapshot.check()?;
        Ok(self.snapshot)
    }
}

fn unpack<'a>(mut bytes: Bytes<'a>, reading: Reading<'a>) -> Result<()> {
    // A mail gateway or a browser may gzip an archive once more.
    const MAX_LAYERS: usize = 3;
    for _ in 0..=MAX_LAYERS {
        let start = read_start(&mut bytes)?;
        let (is_gzip, is_tar) = (sniff::is_gzip(&start), sniff::is_tar(&start));
        bytes = Box::new(Cursor::new(start).chain(bytes));
        if is_gzip {
            bytes = Box::new(Capped {
                reader: MultiGzDecoder::new(bytes),
                left: MAX_UNPACKED_BYTES,
            });
        } else if is_tar {
            return archive::read(bytes, reading);
        } else {
            return text::read(bytes, reading);
        }
    }
    bail!("it is compressed more than the limit of {MAX_LAYERS} times over")
}

/// Everything that a window of `size` bytes finds in JSON text, or its error, as text to compare.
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
    .run();
    outcome
        .map(|()| found)
        .map_err(|error| format!("{error:#}"))
}
