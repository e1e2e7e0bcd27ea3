//! Streams the members that we need out of a Deckhouse debug archive.

use std::io::{self, Read};

use anyhow::{Context, Result, ensure};

use super::limits::{Exceeded, MAX_KEPT, MAX_UNPACKED_BYTES};
use super::walk::Tally;
use super::{Reading, read_text};
use crate::kind::Kind;
use crate::snapshot::Record;

const MEMBERS: [(&str, Kind); 6] = [
    ("node-groups.json", Kind::NodeGroup),
    ("nodes.json", Kind::Node),
    ("events.json", Kind::Event),
    ("machines.json", Kind::McmMachine),
    ("cloud-machine-deployment.txt", Kind::McmDeployment),
    ("static-machine-deployment.txt", Kind::CapiDeployment),
];

const DAMAGED: &str = "the archive is damaged or cut short";

pub fn read(
    reader: impl Read,
    file: &str,
    tally: &mut Tally,
    sink: &mut dyn FnMut(Record),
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
        let Some(&(name, kind)) = MEMBERS.iter().find(|row| row.0.as_bytes() == base_name) else {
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
            tally,
            sink: &mut |record| records.extend((records.len() <= MAX_KEPT).then_some(record)),
        };
        match read_text(Box::new(entry), reading) {
            Ok(()) if records.len() > MAX_KEPT => return Err(Exceeded::Kept).context(name),
            Ok(()) => records.into_iter().for_each(&mut *sink),
            Err(error) if is_limit(&error) => return Err(error.context(name)),
            Err(error) => {
                sink(Record::Notice(format!(
                    "{member}: {error:#}; its {} are unknown",
                    kind.label()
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
    tally.documents += 1;
    sink(Record::Archive);
    Ok(())
}

fn is_limit(error: &anyhow::Error) -> bool {
    let inner = error
        .downcast_ref::<io::Error>()
        .and_then(io::Error::get_ref);
    error.is::<Exceeded>() || inner.is_some_and(|inner| inner.is::<Exceeded>())
}
