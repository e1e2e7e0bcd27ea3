//! The command `serve`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::accept::{AcceptArgs, AcceptFile, unused_entries};
use super::outcome::Outcome;
use crate::collect::{CollectArgs, Follower, Reading, Update, Withheld};
use crate::model::ReadFailure;
use crate::serve::{Exporter, ListenAddress, Server};
use crate::{console, process, time};

/// How soon a signal is noticed.
const TICK: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Where to answer /metrics, /healthz and /readyz; :PORT stands for every address of this machine
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9115")]
    listen: ListenAddress,
    /// How often to check the findings again if nothing changes, and to poll what cannot be watched
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = humantime::parse_duration)]
    interval: Duration,
    #[command(flatten)]
    withheld: Withheld,
    #[command(flatten)]
    accept: AcceptArgs,
    #[command(flatten)]
    cluster: CollectArgs,
}

/// Logs each problem when it begins, and says when the last one has ended.
#[derive(Default)]
struct Log {
    problems: BTreeSet<String>,
    has_been_ready: bool,
    remarks: Vec<String>,
}

pub fn run(args: ServeArgs) -> Result<Outcome> {
    args.cluster.one_target(&[])?;
    let mut accepted = AcceptFile::open(args.accept)?;
    let stop = process::StopRequest::listen();
    let server = Server::start(&args.listen)?;
    console::hide_progress();
    console::warn(&format!("listening on http://{}/metrics", server.address));

    let follower = Follower::start_for_state(Arc::new(args.cluster), args.withheld, args.interval);
    let (mut exporter, mut log) = (Exporter::default(), Log::default());
    while !stop.is_made() {
        let update = follower.next(TICK)?;
        let has_news = update.is_some();
        match update {
            Some(Update::Reading(reading, _)) => {
                take_reading(&reading, &mut exporter, &mut accepted, &mut log)
            }
            Some(Update::Checked(time)) => exporter.take_check(time),
            Some(Update::Stale {
                since,
                reason,
                kind,
            }) => {
                exporter.take_outage(kind);
                let since = time::format(since);
                log.set_outage(format!(
                    "cannot read the cluster since {since}, and will try again: {reason}"
                ));
            }
            Some(Update::Notice(notice)) => console::warn(&notice),
            Some(Update::Context(_)) | None => {}
        }
        if exporter.expire(Instant::now()) || has_news {
            server.show(
                exporter.page(accepted.error.is_some())?,
                exporter.is_ready(),
            );
        }
    }
    server.stop();
    Ok(Outcome::Clean)
}

fn take_reading(
    reading: &Reading,
    exporter: &mut Exporter,
    accepted: &mut AcceptFile,
    log: &mut Log,
) {
    if let Some(notice) = accepted.reload() {
        console::warn(&notice);
    }
    let mut problems = BTreeSet::new();
    for (kind, error) in &reading.collection.unknown {
        if error.cause != ReadFailure::Withheld {
            problems.insert(format!("{} unknown: {error}", kind.plural));
        }
    }
    match exporter.take_reading(reading, &accepted.list, Instant::now()) {
        Ok(assessment) if problems.is_empty() => {
            log.set_remarks(unused_entries(&accepted.list, &[&assessment], false))
        }
        Ok(_) => {}
        Err(error) => _ = problems.insert(format!("no group can be shown: {error:#}")),
    }
    log.set_problems(problems);
    if exporter.is_ready() && !std::mem::replace(&mut log.has_been_ready, true) {
        console::warn("ready");
    }
}

impl Log {
    fn set_outage(&mut self, problem: String) {
        console::warn(&problem);
        // A long outage may change its reason any number of times, and only its end matters here.
        self.problems = BTreeSet::from([problem]);
    }

    fn set_problems(&mut self, problems: BTreeSet<String>) {
        for problem in problems.difference(&self.problems) {
            console::warn(problem);
        }
        if problems.is_empty() && !self.problems.is_empty() {
            console::warn("all the data is current again");
        }
        self.problems = problems;
    }

    fn set_remarks(&mut self, remarks: Vec<String>) {
        for remark in remarks
            .iter()
            .filter(|remark| !self.remarks.contains(remark))
        {
            console::warn(remark);
        }
        self.remarks = remarks;
    }
}
