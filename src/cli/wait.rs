//! The command `wait`.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::live_args::{ReportFormat, WaitArgs};
use super::outcome::Outcome;
use super::pin::{self, PinnedCluster};
use super::poll::Poll;
use crate::explain::Explanation;
use crate::input::Catalog;
use crate::live::gate::{self, Verdict};
use crate::model::{Finding, Gap, Severity};
use crate::output::{markdown, pretty, terminal};
use crate::pipeline::{self, catalog};
use crate::{collect, console, time};

/// The goal must be met in this many polls in a row, because a single poll can pass before a controller has acted on a
/// change.
const POLLS_IN_A_ROW: usize = 2;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Ending {
    Reached,
    Timeout,
    Failed,
}

struct Waiter<'a> {
    args: &'a WaitArgs,
    catalog: Catalog,
    passes: usize,
    /// Whether any poll so far could determine the state of every group. After such a poll, we assume that a forbidden
    /// list only means that the API server is restarting.
    has_known: bool,
    progress: String,
}

pub fn run(args: WaitArgs) -> Result<Outcome> {
    // The arguments are in an `Arc` because the polling thread may still be waiting for a client when the time is up.
    let args = Arc::new(args);
    args.cluster.one_target(&args.groups)?;
    console::hide_progress();
    let polls = keep_polling(Arc::clone(&args));
    let start = Instant::now();
    let mut waiter = Waiter {
        args: &args,
        catalog: catalog::with_evidence(args.cluster.grouping.label.as_deref()),
        passes: 0,
        has_known: false,
        progress: String::new(),
    };
    let mut last = None;
    let ending = loop {
        match polls.recv_timeout(args.timeout.saturating_sub(start.elapsed())) {
            Err(_) => break Ok(Ending::Timeout),
            Ok(Err(error)) if pin::is_final(&error) => break Err(error),
            Ok(Err(error)) => {
                waiter.passes = 0;
                waiter.show_progress(format!("cannot read the cluster: {error:#}"), None);
            }
            Ok(Ok(poll)) => {
                let ending = waiter.judge(&poll);
                last = Some(poll);
                if let Some(ending) = ending.transpose() {
                    break ending;
                }
            }
        }
    };
    collect::stop_clients();
    console::status_line("");
    let ending = ending?;
    waiter.report(ending, last.as_ref())?;
    Ok(Outcome::clean_if(ending == Ending::Reached))
}

fn keep_polling(args: Arc<WaitArgs>) -> Receiver<Result<Poll>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let mut cluster = match PinnedCluster::new(&args.cluster, &args.groups) {
            Ok(cluster) => cluster,
            Err(error) => {
                _ = sender.send(Err(error));
                return;
            }
        };
        let catalog = catalog::with_evidence(args.cluster.grouping.label.as_deref());
        loop {
            let start = Instant::now();
            if sender.send(cluster.poll(&catalog)).is_err() {
                return;
            }
            thread::sleep(args.interval.saturating_sub(start.elapsed()));
        }
    });
    receiver
}

impl Waiter<'_> {
    fn judge(&mut self, poll: &Poll) -> Result<Option<Ending>> {
        let snapshot = poll.snapshot(&self.catalog)?;
        let assessment = pipeline::assess(&snapshot, poll.time)?;
        let (mut reasons, mut bar, mut knows_all, mut is_hopeless) =
            (Vec::new(), None, true, false);
        for name in &self.args.groups {
            let verdict = match (
                &assessment.groups_called(name)[..],
                assessment.input_errors.first(),
            ) {
                (&[position], _) => {
                    let findings: Vec<&Finding> = assessment.findings_of(position).collect();
                    is_hopeless |= findings.iter().any(|finding| finding.outlasts_waiting());
                    gate::judge(
                        &assessment.reports[position],
                        &findings,
                        self.args.goal,
                        poll.time,
                    )
                }
                ([], Some(error)) => Verdict::Unknown(error.gap.clone()),
                ([], None) => Verdict::NotYet {
                    done: 0,
                    of: 1,
                    reason: "there is no such group yet".into(),
                },
                (_, _) => {
                    bail!("{name:?} is the name of several groups; use the group's full name")
                }
            };
            match verdict {
                Verdict::Holds => {}
                Verdict::NotYet { done, of, reason } => {
                    bar.get_or_insert((done, of));
                    reasons.push(format!("{name}: {reason}"));
                }
                Verdict::Unknown(reason)
                    if !self.has_known && !poll.has_transient_error && reason.is_forbidden() =>
                {
                    bail!(
                        "cannot determine whether {name} is {}: {reason}",
                        self.args.goal
                    )
                }
                Verdict::Unknowable(reason) if !self.has_known && !poll.has_transient_error => {
                    bail!(
                        "cannot determine whether {name} is {}: {reason}",
                        self.args.goal
                    )
                }
                Verdict::Unknown(Gap { reason, .. }) | Verdict::Unknowable(reason) => {
                    knows_all = false;
                    reasons.push(format!("{name}: {reason}"));
                }
            }
        }
        self.has_known |= knows_all;
        if reasons.is_empty() {
            self.passes += 1;
            self.show_progress(
                "the goal is met; polling once more to confirm it".into(),
                Some((1, 1)),
            );
            return Ok((self.passes >= POLLS_IN_A_ROW).then_some(Ending::Reached));
        }
        self.passes = 0;
        self.show_progress(reasons.join("; "), bar);
        Ok((self.args.fail_fast && is_hopeless).then_some(Ending::Failed))
    }

    fn show_progress(&mut self, progress: String, bar: Option<(i64, i64)>) {
        if io::stderr().is_terminal() {
            let bar = bar
                .map(|(done, of)| terminal::bar(done, of, 20) + " ")
                .unwrap_or_default();
            console::status_line(&terminal::shorten(
                &format!("{bar}{progress}"),
                console::width() - 1,
            ));
        } else if progress != self.progress {
            console::warn(&format!(
                "{} {progress}",
                time::format(super::load::clock())
            ));
        }
        self.progress = progress;
    }

    fn report(&self, ending: Ending, last: Option<&Poll>) -> Result<()> {
        let Some(poll) = last else {
            return self.print(ending, None);
        };
        let snapshot = poll.snapshot(&self.catalog)?;
        let assessment = pipeline::assess(&snapshot, poll.time)?;
        let explanation =
            Explanation::of_collected(&assessment, &self.args.groups, &self.args.cluster.access());
        self.print(ending, Some(&explanation))
    }

    fn print(&self, ending: Ending, explanation: Option<&Explanation>) -> Result<()> {
        let WaitArgs {
            groups,
            goal,
            timeout,
            output,
            ..
        } = self.args;
        let reason = if self.progress.is_empty() {
            "the cluster did not answer"
        } else {
            &self.progress
        };
        let headline = match ending {
            Ending::Reached => format!("{}: {goal}", groups.join(", ")),
            Ending::Timeout => format!(
                "Not {goal} after {}: {reason}",
                humantime::format_duration(*timeout)
            ),
            Ending::Failed => format!("Not {goal}, and waiting will not help: {reason}"),
        };
        if *output == ReportFormat::Json {
            let mut document = explanation.map_or(json!({}), |explanation| json!(explanation));
            (document["result"], document["message"]) =
                (Value::from(ending.to_string()), Value::from(headline));
            return console::print(&pretty(&document)?);
        }
        let why = explanation
            .filter(|explanation| ending != Ending::Reached && !explanation.groups.is_empty());
        if *output == ReportFormat::Markdown {
            let why = why
                .map(|explanation| markdown::explanation(explanation, Severity::Info))
                .unwrap_or_default();
            return console::print(&format!("{}\n\n{why}", markdown::escaped(&headline)));
        }
        let why = why
            .map(|explanation| format!("\n{}", terminal::in_full(explanation, console::width())))
            .unwrap_or_default();
        console::print_styled(
            &format!("{}\n{why}", crate::text::printable(&headline)),
            clap::ColorChoice::Auto,
        )
    }
}
