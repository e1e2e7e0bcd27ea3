//! Streams the members that we need out of a debug archive.

use std::io::{self, Read};

use anyhow::{Context, Result, ensure};

use super::limits::{Exceeded, MAX_KEPT, MAX_UNPACKED_BYTES};
use super::text;
use super::walk::Reading;
use crate::model::Record;

const DAMAGED: &str = "the archive is damaged or cut short";

pub fn read(
    reader: impl Read,
    Reading {
        file,
        catalog,
        totals,
        sink,
    }: Reading,
) -> Result<()> {
    let mut archive = tar::Archive::new(reader);
    let mut found_any = false;
    // Raw entries keep tar from reading an oversized long-name record into memory.
    for entry in archive.entries().context(DAMAGED)?.raw(true) {
        let entry = entry.context(DAMAGED)?;
        ensure!(
            entry.raw_file_position().saturating_add(entry.size()) <= MAX_UNPACKED_BYTES,
            Exceeded::Unpacked
        );
        let path = entry.path_bytes();
        let base_name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let mut members = catalog.archive_members.iter();
        let Some(&(name, kind)) = members.find(|(name, _)| name.as_bytes() == base_name) else {
            continue;
        };
        if !entry.header().entry_type().is_file() {
            continue;
        }
        found_any = true;

        let member = format!("{file}: {name}");
        let mut records = Vec::new();
        let reading = Reading {
            file: &member,
            catalog,
            totals,
            sink: &mut |record| records.extend((records.len() <= MAX_KEPT).then_some(record)),
        };
        match text::read(Box::new(entry), reading) {
            Ok(()) if records.len() > MAX_KEPT => return Err(Exceeded::Kept).context(name),
            Ok(()) => {
                for record in records {
                    sink(record);
                }
            }
            Err(error) if is_limit(&error) => return Err(error.context(name)),
            Err(error) => {
                sink(Record::Warning(format!(
                    "{member}: {error:#}; its {} are unknown",
                    kind.plural
                )));
                sink(Record::Unknown(
                    kind,
                    format!("{name} in the archive is cut short or unreadable"),
                ));
            }
        }
    }
    // Only the end of a gzip stream shows whether it arrived intact.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    ensure!(
        found_any,
        "the archive has no node-groups.json or nodes.json; is it from `d8 system collect-debug-info`?"
    );
    totals.documents += 1;
    sink(Record::Archive);
    Ok(())
}

fn is_limit(error: &anyhow::Error) -> bool {
    let inner = error
        .downcast_ref::<io::Error>()
        .and_then(io::Error::get_ref);
    error.is::<Exceeded>() || inner.is_some_and(|inner| inner.is::<Exceeded>())
}
