//! Saves the snapshots of `watch --record`, at a bounded rate.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::{NaiveDateTime, TimeDelta};

use crate::collect::{Freshness, Reading};
use crate::console;
use crate::explain::Explanation;
use crate::time::Time;

const FILE_NAME: &str = "%Y%m%dT%H%M%S%.3fZ.json";
/// Over time, we write at most one file and this many bytes in a second.
const BYTES_PER_SECOND: f64 = 256.0 * 1024.0;
/// A burst may run this far ahead of the rate limit, so that a short incident is saved step by step.
const BURST: Duration = Duration::from_secs(10);

pub struct Recorder {
    directory: PathBuf,
    /// The newest reading that has a change and is not saved yet.
    pending: Option<Arc<Reading>>,
    /// When the files so far would all have been written, had we kept strictly to the rate limit.
    paid_off_at: Instant,
    last_file_time: Option<Time>,
    /// The time since which changes may be missing from the recording. The next file notes it.
    gap_since: Option<Time>,
    has_warned: bool,
    last_offer: Option<Offer>,
}

/// What the next reading is compared with.
struct Offer {
    time: Time,
    last_gap: Option<Instant>,
    details: Details,
}

/// A change in any of these causes a snapshot to be saved, although `watch` prints no line about it.
#[derive(PartialEq)]
struct Details {
    spec_changes: u64,
    /// For each group: the codes of its findings, which include the notes, and the update stages of its nodes.
    words: Vec<Vec<&'static str>>,
}

impl Details {
    fn of(explanation: &Explanation, freshness: Freshness) -> Self {
        let words = explanation.groups.iter().map(|group| {
            let codes = group.findings.iter().map(|finding| finding.rule.code);
            codes
                .chain(group.nodes.iter().flatten().filter_map(|node| node.stage))
                .collect()
        });
        Self {
            spec_changes: freshness.spec_changes,
            words: words.collect(),
        }
    }
}

/// Returns the time in the name of a file that a recorder has written.
pub fn time_of_file(path: &Path) -> Option<Time> {
    let time = NaiveDateTime::parse_from_str(path.file_name()?.to_str()?, FILE_NAME);
    Some(time.ok()?.and_utc())
}

impl Recorder {
    pub fn open(directory: &Path) -> Result<Self> {
        let earlier = fs::create_dir_all(directory).and_then(|()| fs::read_dir(directory));
        let earlier = earlier.with_context(|| {
            format!(
                "cannot use {} as the directory for --record",
                directory.display()
            )
        })?;
        let last_file_time = earlier
            .filter_map(|entry| time_of_file(&entry.ok()?.path()))
            .max();
        Ok(Self {
            directory: directory.into(),
            pending: None,
            paid_off_at: Instant::now(),
            last_file_time,
            gap_since: last_file_time,
            has_warned: false,
            last_offer: None,
        })
    }

    /// Keeps the reading if it is the first, has a change, or ends a gap. `has_changes` is whether `watch` prints any.
    pub fn offer(
        &mut self,
        reading: Arc<Reading>,
        explanation: &Explanation,
        freshness: Freshness,
        has_changes: bool,
    ) {
        let details = Details::of(explanation, freshness);
        let has_new_details = self
            .last_offer
            .as_ref()
            .is_none_or(|last| last.details != details);
        let offer = Offer {
            time: reading.time,
            last_gap: freshness.last_gap,
            details,
        };
        if let Some(last) = self.last_offer.replace(offer)
            && last.last_gap < freshness.last_gap
        {
            self.note_gap(last.time);
        }
        if has_changes || has_new_details || self.gap_since.is_some() {
            self.pending = Some(reading);
        }
        self.save_if_allowed();
    }

    pub fn note_gap(&mut self, since: Time) {
        self.save();
        if self.last_file_time.is_some() {
            self.gap_since.get_or_insert(since);
        }
    }

    pub fn save_if_allowed(&mut self) {
        if self.paid_off_at < Instant::now() + BURST {
            self.save();
        }
    }

    /// Saves the pending reading, whatever the rate. If that fails, the reading stays pending.
    pub fn save(&mut self) {
        let Some(reading) = &self.pending else {
            return;
        };
        let text = reading.to_json(self.gap_since);
        let cost = Duration::from_secs_f64((text.len() as f64 / BYTES_PER_SECOND).max(1.0));
        self.paid_off_at = self.paid_off_at.max(Instant::now()) + cost;
        // Two readings in one millisecond must not share a name.
        let after_last = self
            .last_file_time
            .map(|last| last + TimeDelta::milliseconds(1));
        let time = reading.time.max(after_last.unwrap_or(reading.time));
        let path = self.directory.join(time.format(FILE_NAME).to_string());
        match write_whole(&self.directory, &path, &text) {
            Ok(()) => {
                (
                    self.pending,
                    self.last_file_time,
                    self.gap_since,
                    self.has_warned,
                ) = (None, Some(time), None, false)
            }
            Err(error) => {
                self.gap_since.get_or_insert(reading.time);
                if !std::mem::replace(&mut self.has_warned, true) {
                    console::warn(&format!(
                        "cannot save a snapshot in {}, and will try again: {error}",
                        self.directory.display()
                    ));
                }
            }
        }
    }
}

/// Writes to a temporary file and then renames it, so that no snapshot is partial. Only the owner can read such a file,
/// which is right because a snapshot shows names and addresses.
fn write_whole(directory: &Path, path: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(".unfinished")
        .tempfile_in(directory)?;
    file.as_file_mut().write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
