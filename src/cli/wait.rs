//! The command `wait`.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::live_args::{ReportFormat, WaitArgs};
use super::outcome::Outcome;
use crate::cluster::Text;
use crate::collect::{Follower, Freshness, Reading, Update};
use crate::explain::Explanation;
use crate::live::gate::{self, Verdict};
use crate::live::goal::Goal;
use crate::model::{Access, Finding, Gap, Severity};
use crate::output::{markdown, pretty, terminal};
use crate::text::suggestion;
use crate::{clock, console, time};

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Ending {
    Reached,
    Timeout,
    Failed,
}

struct Waiter {
    groups: Vec<String>,
    goal: Goal,
    timeout: Duration,
    interval: Duration,
    fail_fast: bool,
    output: ReportFormat,
    access: Access,
    hold: Option<Hold>,
    /// Whether any reading so far could determine the state of every group. After such a reading, we assume that a
    /// forbidden list only means that the API server is restarting.
    has_known: bool,
    progress: String,
}

/// The goal is met. It must stay so for a while, because a controller may not have acted on a change yet.
struct Hold {
    since: Instant,
    /// Whether we have asked for proof that no change is still on its way.
    is_confirming: bool,
}

pub fn run(args: WaitArgs) -> Result<Outcome> {
    args.cluster.one_target(&args.groups)?;
    console::hide_progress();
    let mut waiter = Waiter {
        groups: args.groups.clone(),
        goal: args.goal,
        timeout: args.timeout,
        interval: args.interval,
        fail_fast: args.fail_fast,
        output: args.output,
        access: args.cluster.access(),
        hold: None,
        has_known: false,
        progress: String::new(),
    };
    let follower = Follower::start(
        Arc::new(args.cluster),
        args.groups,
        Text::Dropped,
        args.interval,
    );
    let mut last = None;
    let ending = waiter.wait(&follower, &mut last);
    console::status_line("");
    let ending = ending?;
    waiter.report(ending, last.as_deref())?;
    Ok(Outcome::clean_if(ending == Ending::Reached))
}

impl Waiter {
    /// `last` is set to each reading as it comes.
    fn wait(&mut self, follower: &Follower, last: &mut Option<Arc<Reading>>) -> Result<Ending> {
        let start = Instant::now();
        while let Some(mut patience) = self.timeout.checked_sub(start.elapsed()) {
            if let Some(hold) = self.hold.as_mut().filter(|hold| !hold.is_confirming) {
                match self.interval.checked_sub(hold.since.elapsed()) {
                    Some(rest) => patience = patience.min(rest),
                    None => {
                        follower.confirm();
                        hold.is_confirming = true;
                    }
                }
            }
            match follower.next(patience)? {
                Some(Update::Reading(reading, freshness)) => {
                    if let Some(ending) = self.judge(last.insert(reading), freshness)? {
                        return Ok(ending);
                    }
                }
                Some(Update::Stale { reason, .. }) => {
                    self.hold = None;
                    self.show_progress(format!("cannot read the cluster: {reason}"), None);
                }
                Some(Update::Notice(notice)) => console::warn(&notice),
                Some(Update::Context(_) | Update::Checked(_)) | None => {}
            }
        }
        Ok(Ending::Timeout)
    }

    fn judge(&mut self, reading: &Reading, freshness: Freshness) -> Result<Option<Ending>> {
        let assessment = reading.assess()?;
        let is_final = !self.has_known && !reading.has_transient_error();
        let (mut reasons, mut bar, mut knows_all, mut is_hopeless) =
            (Vec::new(), None, true, false);
        for name in &self.groups {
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
                        &self.goal,
                        reading.time,
                    )
                }
                ([], Some(error)) => Verdict::Unknown(error.gap.clone()),
                ([], None) => Verdict::NotYet {
                    done: 0,
                    of: 1,
                    reason: format!(
                        "there is no such group yet{}",
                        suggestion(
                            name,
                            assessment
                                .reports
                                .iter()
                                .map(|report| report.group.name.as_str())
                        )
                    ),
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
                Verdict::Unknown(reason) if is_final && reason.is_forbidden() => {
                    bail!("cannot determine whether {name} is {}: {reason}", self.goal)
                }
                Verdict::Unknowable(reason) if is_final => {
                    bail!("cannot determine whether {name} is {}: {reason}", self.goal)
                }
                Verdict::Unknown(Gap { reason, .. }) | Verdict::Unknowable(reason) => {
                    knows_all = false;
                    reasons.push(format!("{name}: {reason}"));
                }
            }
        }
        self.has_known |= knows_all;
        if reasons.is_empty() {
            self.hold
                .take_if(|hold| freshness.last_gap.max(freshness.last_merge) > Some(hold.since));
            let hold = self.hold.get_or_insert_with(|| Hold {
                since: Instant::now(),
                is_confirming: false,
            });
            let held = freshness
                .confirmed
                .and_then(|time| time.checked_duration_since(hold.since));
            let interval = humantime::format_duration(self.interval);
            self.show_progress(
                format!("the goal is met, and must hold for {interval}"),
                Some((1, 1)),
            );
            return Ok((held >= Some(self.interval)).then_some(Ending::Reached));
        }
        self.hold = None;
        self.show_progress(reasons.join("; "), bar);
        Ok((self.fail_fast && is_hopeless).then_some(Ending::Failed))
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
            console::warn(&format!("{} {progress}", time::format(clock::now())));
        }
        self.progress = progress;
    }

    fn report(&self, ending: Ending, last: Option<&Reading>) -> Result<()> {
        let Some(reading) = last else {
            return self.print(ending, None);
        };
        let assessment = reading.assess()?;
        let explanation = Explanation::of_collected(&assessment, &self.groups, &self.access);
        self.print(ending, Some(&explanation))
    }

    fn print(&self, ending: Ending, explanation: Option<&Explanation>) -> Result<()> {
        let Self {
            groups,
            goal,
            timeout,
            output,
            ..
        } = self;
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
