//! Decides what `/metrics` shows. A series is there only while the objects behind it are known to be current.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::TimeDelta;

use crate::apis::kubernetes::NODE;
use crate::collect::Reading;
use crate::model::{AcceptList, Kind, ReadFailure};
use crate::output::metrics::exposition;
use crate::pipeline::{self, Assessment, Depth};
use crate::sources::SOURCES;
use crate::status::finding_metrics;
use crate::status::metrics::{Gauge, IfSkipped, Sample, last_run};
use crate::time::Time;

/// Prometheus ends an alert as soon as one scrape lacks its series. So the series outlast an outage of this length,
/// such as the restart of one API server.
const TOLERATED_OUTAGE: Duration = Duration::from_secs(10);

const STALE: Gauge = Gauge {
    name: "d8_node_group_status_stale",
    help: "1 while the objects of this kind cannot be read, so that the series which depend on them are left out.",
};
const BLIND: Gauge = Gauge {
    name: "d8_node_group_status_blind",
    help: "1 while a kind that the groups depend on is missing, so that an absent error may not be over.",
};
const ACCEPT_FILE_INVALID: Gauge = Gauge {
    name: "d8_node_group_status_accept_file_invalid",
    help: "1 while the file of accepted findings cannot be used, so that its last valid content applies.",
};

#[derive(Default)]
pub struct Exporter {
    /// The series of the groups and the findings, as text.
    series: String,
    /// Each kind of the last reading, and whether it is stale.
    kinds: BTreeMap<&'static str, bool>,
    kinds_ever_read: BTreeSet<&'static Kind>,
    /// The sources that have had groups.
    sources: BTreeSet<&'static str>,
    last_reading: Option<LastReading>,
    /// The last time at which all the data was current.
    last_complete: Option<Time>,
    outage: Option<Outage>,
}

struct LastReading {
    time: Time,
    received: Instant,
    /// When the reading was last seen to hold.
    checked: Instant,
    is_complete: bool,
    /// Whether the reading lacks at most some evidence, on which no group's status depends.
    shows_groups: bool,
}

/// A time in which no reading can be made.
struct Outage {
    /// None if the whole server cannot be reached.
    kind: Option<&'static Kind>,
    /// Whether the outage has lasted so long that the series are gone.
    is_shown: bool,
}

/// Assesses a reading as `explain` does, but without the notes, which have no series.
fn assess<'a>(reading: &'a Reading, accepted: &AcceptList) -> Result<Assessment<'a>> {
    let assessment = pipeline::assess_sources(
        reading.snapshot()?,
        SOURCES,
        Depth::ErrorsAndWarnings,
        reading.time,
    )?;
    Ok(assessment.with_accepted(accepted))
}

impl Exporter {
    /// Replaces the series with those of the reading. After an error there are none, and every kind counts as stale.
    pub fn take_reading<'a>(
        &mut self,
        reading: &'a Reading,
        accepted: &AcceptList,
        now: Instant,
    ) -> Result<Assessment<'a>> {
        let lacking = self.note_kinds(reading);
        let outcome = self.draw_series(reading, accepted);
        if outcome.is_err() {
            self.series.clear();
            self.kinds
                .values_mut()
                .for_each(|is_stale| *is_stale = true);
        }
        self.outage = None;
        self.last_reading = Some(LastReading {
            time: reading.time,
            received: now,
            checked: now,
            is_complete: lacking.is_empty() && outcome.is_ok(),
            shows_groups: lacking.iter().all(|kind| kind.is_evidence()) && outcome.is_ok(),
        });
        self.take_check(now);
        outcome
    }

    /// Returns the kinds that this process is meant to read, and that the reading lacks.
    fn note_kinds(&mut self, reading: &Reading) -> Vec<&'static Kind> {
        let collection = &reading.collection;
        self.kinds = collection
            .lists
            .keys()
            .map(|kind| (kind.plural, false))
            .collect();
        self.kinds_ever_read.extend(collection.lists.keys());
        let mut lacking = Vec::new();
        for (&kind, error) in &collection.unknown {
            if error.cause == ReadFailure::Withheld {
                continue;
            }
            self.kinds.insert(kind.plural, true);
            // An account may have been given a smaller role on purpose, and is still of use if it can see the Nodes.
            let was_never_permitted = error.is_forbidden() && !self.kinds_ever_read.contains(kind);
            if !was_never_permitted || *kind == NODE {
                lacking.push(kind);
            }
        }
        lacking
    }

    fn draw_series<'a>(
        &mut self,
        reading: &'a Reading,
        accepted: &AcceptList,
    ) -> Result<Assessment<'a>> {
        let assessment = assess(reading, accepted)?;
        let mut samples = finding_metrics::of_cluster(assessment.cluster_findings(), None);
        for (position, report) in assessment.reports.iter().enumerate() {
            samples.extend(assessment.samples_of(position, IfSkipped::AllThatIsKnown));
            self.sources.insert(report.group.source);
        }
        self.series = exposition(&samples)?;
        Ok(assessment)
    }

    /// Notes that the last reading still held at `time`.
    pub fn take_check(&mut self, time: Instant) {
        let Some(reading) = &mut self.last_reading else {
            return;
        };
        reading.checked = reading.checked.max(time);
        if reading.is_complete {
            let age = TimeDelta::from_std(reading.checked - reading.received).unwrap_or_default();
            self.last_complete = Some(reading.time + age);
        }
    }

    /// Notes that no reading can be made, because of this kind or, if it is None, because of the whole server.
    pub fn take_outage(&mut self, kind: Option<&'static Kind>) {
        let is_shown = self.outage.as_ref().is_some_and(|outage| outage.is_shown);
        self.outage = Some(Outage { kind, is_shown });
    }

    /// Drops the series if an outage has lasted too long. Returns whether that has changed the page.
    pub fn expire(&mut self, now: Instant) -> bool {
        let is_tolerated = self
            .last_reading
            .as_ref()
            .is_some_and(|reading| now - reading.checked < TOLERATED_OUTAGE);
        match &mut self.outage {
            Some(outage) if !outage.is_shown && !is_tolerated => {
                outage.is_shown = true;
                true
            }
            Some(_) | None => false,
        }
    }

    /// An exporter stays ready in a later outage, because only a scrape can report that.
    pub fn is_ready(&self) -> bool {
        self.last_complete.is_some()
    }

    pub fn page(&self, is_accept_file_invalid: bool) -> Result<String> {
        let outage = self.outage.as_ref().filter(|outage| outage.is_shown);
        let mut kinds = self.kinds.clone();
        match outage.map(|outage| outage.kind) {
            Some(Some(kind)) => _ = kinds.insert(kind.plural, true),
            Some(None) => {
                kinds.insert(NODE.plural, true);
                kinds.values_mut().for_each(|is_stale| *is_stale = true);
            }
            None => {}
        }
        let shows_groups = outage.is_none()
            && self
                .last_reading
                .as_ref()
                .is_some_and(|reading| reading.shows_groups);
        let mut samples = vec![
            Sample::new(BLIND, (!shows_groups).into()),
            Sample::new(ACCEPT_FILE_INVALID, is_accept_file_invalid.into()),
        ];
        for (kind, is_stale) in kinds {
            samples.push(Sample::new(STALE, is_stale.into()).with_label("kind", kind));
        }
        if let Some(time) = self.last_complete {
            samples.extend(self.sources.iter().map(|source| last_run(source, time)));
            samples.extend(self.sources.is_empty().then(|| last_run("", time)));
        }
        let series = if outage.is_some() { "" } else { &self.series };
        Ok([series, &exposition(&samples)?].concat())
    }
}
