//! Converts the bytes of one file to JSON in UTF-8.

use std::io::{self, BufReader, Cursor, Read};

use anyhow::{Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use super::catalog::Entry;
use super::cut_short::CutShort;
use super::limits::is_limit;
use super::sniff;
use super::stray_text;
use super::walk::{Reading, Walker};
use super::window::{self, Window};
use super::yaml::YamlAsJson;
use crate::decode::Dialect;
use crate::model::Record;
use crate::text::counted;

pub type Bytes<'a> = Box<dyn Read + 'a>;

struct JsonText<'a> {
    bytes: Bytes<'a>,
    dialect: Dialect,
    warning_lines: usize,
    /// A copy of the first bytes, to explain an error with.
    start: Vec<u8>,
}

/// `expected` is the kind of the objects that do not state their own.
pub fn read(
    bytes: Bytes,
    Reading {
        file,
        catalog,
        totals,
        sink,
    }: Reading,
    expected: Option<&Entry>,
) -> Result<()> {
    let text = as_json(bytes)?;
    if text.warning_lines > 0 {
        let lines = counted(text.warning_lines, "warning line");
        sink(Record::Warning(format!(
            "{file}: skipped {lines} from kubectl"
        )));
    }
    Walker::new(
        Window::new(text.bytes, text.dialect, window::DEFAULT_SIZE),
        Reading {
            file,
            catalog,
            totals,
            sink,
        },
    )
    .run(expected)
    .map_err(
        |error| match stray_text::before_document(&text.start, is_yaml_mapping) {
            Some(message) if !is_limit(&error) => anyhow!(message),
            _ => error,
        },
    )
}

fn is_yaml_mapping(text: &[u8]) -> bool {
    documents(text).is_ok_and(|all| all.iter().all(|document| !document.is_string()))
}

/// Parses all the documents of a small JSON or YAML file into memory.
pub fn documents(text: &[u8]) -> Result<Vec<Value>> {
    parse_all(as_json(Box::new(text))?.bytes)
}

/// Like `documents`, for a file that a person has typed. That may start with a bracket and still be YAML.
pub fn yaml_documents(text: &[u8]) -> Result<Vec<Value>> {
    parse_all(YamlAsJson::new(BufReader::new(as_utf8(Box::new(text)))))
}

fn parse_all(json: impl Read) -> Result<Vec<Value>> {
    Ok(serde_json::Deserializer::from_reader(BufReader::new(json))
        .into_iter()
        .collect::<Result<_, _>>()?)
}

fn as_utf8(bytes: Bytes) -> Bytes {
    Box::new(
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    )
}

fn as_json(bytes: Bytes) -> Result<JsonText> {
    let mut utf8 = as_utf8(bytes);
    let start = read_start(&mut utf8)?;
    let (dialect, warning_lines) = sniff::text(&start).map_err(|complaint| anyhow!(complaint))?;
    let text = Cursor::new(start.clone()).chain(utf8);
    let bytes: Bytes = match dialect {
        Dialect::Json => Box::new(text),
        Dialect::Yaml => Box::new(YamlAsJson::new(BufReader::new(text))),
    };
    Ok(JsonText {
        bytes,
        dialect,
        warning_lines,
        start,
    })
}

/// Reads enough bytes to detect the format.
pub fn read_start(bytes: &mut Bytes) -> Result<Vec<u8>> {
    const LENGTH: usize = 16 << 10;
    let mut start = Vec::with_capacity(LENGTH);
    match bytes.take(LENGTH as u64).read_to_end(&mut start) {
        Ok(_) => Ok(start),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            bail!(CutShort::Stream)
        }
        Err(error) => Err(error.into()),
    }
}
