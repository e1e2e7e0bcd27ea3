//! Lists the files of a directory, a tar archive or a zip archive.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::limits::{Capped, Exceeded, MAX_UNPACKED_BYTES, MAX_ZIP_BYTES};
use super::members::Members;
use super::walk::Reading;
use crate::model::Extent;

const DAMAGED: &str = "the archive is damaged or cut short";
/// A tar header holds 100 bytes of a name, and a longer name is in a record before it. We read no larger record.
const MAX_NAME_RECORD_BYTES: u64 = 64 << 10;

pub fn read_tar(reader: impl Read, reading: Reading) -> Result<()> {
    let mut members = Members::new(reading);
    let mut archive = tar::Archive::new(reader);
    let mut long_name = None;
    // Raw entries keep tar from reading an oversized long-name record into memory.
    for entry in archive.entries().context(DAMAGED)?.raw(true) {
        let mut entry = entry.context(DAMAGED)?;
        ensure!(
            entry.raw_file_position().saturating_add(entry.size()) <= MAX_UNPACKED_BYTES,
            Exceeded::Unpacked
        );
        let entry_type = entry.header().entry_type();
        if entry_type.is_gnu_longname() || entry_type.is_pax_local_extensions() {
            long_name = name_in_record(&mut entry).context(DAMAGED)?.or(long_name);
            continue;
        }
        let path = long_name
            .take()
            .unwrap_or_else(|| entry.path_bytes().into_owned());
        if entry_type.is_file() {
            members.read(&String::from_utf8_lossy(&path), entry)?;
        }
    }
    // Only the end of a gzip stream shows whether it arrived intact.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    members.finish(Extent::Complete)
}

fn name_in_record(entry: &mut tar::Entry<impl Read>) -> io::Result<Option<Vec<u8>>> {
    if entry.size() > MAX_NAME_RECORD_BYTES {
        return Ok(None);
    }
    if let Some(extensions) = entry.pax_extensions()? {
        let mut paths = extensions
            .flatten()
            .filter(|extension| extension.key_bytes() == b"path");
        return Ok(paths.next().map(|path| path.value_bytes().into()));
    }
    let mut name = Vec::new();
    entry.read_to_end(&mut name)?;
    name.pop_if(|byte| *byte == 0);
    Ok(Some(name))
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
