//! From bytes to records: compression, archives, encodings, YAML, and the wrappers around objects.

mod archive;
mod head;
mod limits;
mod sniff;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;
mod window;
mod yaml;

use std::io::{self, BufReader, Cursor, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde_json::Value;

use crate::decode::Dialect;
use crate::snapshot::{Coverage, Record, Snapshot};
use crate::text::counted;
use limits::{Capped, Exceeded, MAX_KEPT, MAX_UNPACKED_BYTES};
use walk::{Tally, Walker};
use window::Window;
use yaml::YamlAsJson;

type Bytes<'a> = Box<dyn Read + 'a>;

/// Merges any number of files into one snapshot.
#[derive(Default)]
pub struct Loader {
    snapshot: Snapshot,
    tally: Tally,
}

impl Loader {
    pub fn read(&mut self, file: &str, reader: impl Read) -> Result<()> {
        let (documents, strangers) = (self.tally.documents, self.tally.strangers);
        let sink = &mut |record| {
            if self.snapshot.size() <= MAX_KEPT {
                self.snapshot.add(record);
            }
        };
        let reading = Reading {
            file,
            tally: &mut self.tally,
            sink,
        };
        read_file(Box::new(reader), reading).with_context(|| file.to_owned())?;
        ensure!(
            self.snapshot.size() <= MAX_KEPT,
            "{file}: {}",
            Exceeded::Kept
        );
        ensure!(
            self.tally.documents > documents,
            "{file}: the input is empty"
        );
        if self.tally.strangers > strangers {
            self.add(Record::Notice(format!(
                "{file}: passed over a document of no format that we know"
            )));
        }
        Ok(())
    }

    pub fn add(&mut self, record: Record) {
        self.snapshot.add(record);
    }

    pub fn coverage(&self) -> &Coverage {
        &self.snapshot.coverage
    }

    pub fn finish(mut self) -> Result<Snapshot> {
        if self.tally.strangers > 0 && self.snapshot.is_blank() {
            bail!(
                "{}; expected Kubernetes objects, a binding context, a snapshot map or OpenStack documents",
                self.snapshot.notices.join("; ")
            );
        }
        self.snapshot.has_filtered_objects = self.tally.has_filter_results;
        self.snapshot.sort();
        self.snapshot.check()?;
        Ok(self.snapshot)
    }
}

struct Reading<'a> {
    file: &'a str,
    tally: &'a mut Tally,
    sink: &'a mut dyn FnMut(Record),
}

fn read_file(mut bytes: Bytes, reading: Reading) -> Result<()> {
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
            return archive::read(bytes, reading.file, reading.tally, reading.sink);
        } else {
            return read_text(bytes, reading);
        }
    }
    bail!("it is compressed more than the limit of {MAX_LAYERS} times over")
}

fn read_text(bytes: Bytes, Reading { file, tally, sink }: Reading) -> Result<()> {
    let (json, dialect, warnings) = as_json(bytes)?;
    if warnings > 0 {
        sink(Record::Notice(format!(
            "{file}: skipped {} from kubectl",
            counted(warnings, "warning line")
        )));
    }
    Walker::new(
        Window::new(json, dialect, window::DEFAULT_SIZE),
        file,
        tally,
        sink,
    )
    .run()
}

/// The documents of a small JSON or YAML file, whole.
pub fn documents(text: &[u8]) -> Result<Vec<Value>> {
    let (json, ..) = as_json(Box::new(text))?;
    Ok(serde_json::Deserializer::from_reader(json)
        .into_iter()
        .collect::<Result<_, _>>()?)
}

/// Text in any encoding and either dialect as UTF-8 JSON, and how many warning lines it starts with.
fn as_json(mut bytes: Bytes) -> Result<(Bytes, Dialect, usize)> {
    let mut start = read_start(&mut bytes)?;
    if let Some(encoding) = sniff::utf16(&start) {
        let whole = Cursor::new(start).chain(bytes);
        bytes = Box::new(
            DecodeReaderBytesBuilder::new()
                .encoding(Some(encoding))
                .build(whole),
        );
        start = read_start(&mut bytes)?;
    }
    if start.starts_with(sniff::UTF8_BOM) {
        start.drain(..sniff::UTF8_BOM.len());
    }
    let (dialect, warnings) = sniff::text(&start).map_err(|complaint| anyhow!(complaint))?;
    let text = Cursor::new(start).chain(bytes);
    let json: Bytes = match dialect {
        Dialect::Json => Box::new(text),
        Dialect::Yaml => Box::new(YamlAsJson::new(BufReader::new(text))),
    };
    Ok((json, dialect, warnings))
}

fn read_start(bytes: &mut Bytes) -> Result<Vec<u8>> {
    const LENGTH: usize = 16 << 10;
    let mut start = Vec::with_capacity(LENGTH);
    match bytes.take(LENGTH as u64).read_to_end(&mut start) {
        Ok(_) => Ok(start),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            bail!("the input is cut short")
        }
        Err(error) => Err(error.into()),
    }
}

/// Everything that a window of `size` bytes finds in JSON text, or its error, as text to compare.
#[cfg(any(test, fuzzing))]
pub fn transcript(json: &[u8], size: usize) -> Result<String, String> {
    let mut found = String::new();
    let mut sink = |record| found.push_str(&format!("{record:?}\n"));
    let outcome = Walker::new(
        Window::new(json, Dialect::Json, size),
        "",
        &mut Tally::default(),
        &mut sink,
    )
    .run();
    outcome
        .map(|()| found)
        .map_err(|error| format!("{error:#}"))
}
