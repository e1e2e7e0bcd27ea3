//! What can be typed after `watch`, `wait` and `diff`.

use std::path::PathBuf;
use std::time::Duration;

use crate::collect::{CollectArgs, Grouping};
use crate::live::gate::Goal;
use crate::time::{self, Time};

#[derive(clap::Args)]
pub struct WatchArgs {
    /// Only this group; repeat for more
    #[arg(short, long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// From the start of one look to that of the next
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = humantime::parse_duration)]
    pub interval: Duration,
    /// Save a snapshot here whenever something has changed, for `diff`
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: WatchFormat,
    #[command(flatten)]
    pub cluster: CollectArgs,
}

#[derive(clap::Args)]
pub struct WaitArgs {
    /// The group to wait for, which need not exist yet; repeat for more
    #[arg(short, long = "group", value_name = "GROUP", required = true)]
    pub groups: Vec<String>,
    /// What to wait for
    #[arg(long = "for", value_name = "GOAL")]
    pub goal: Goal,
    /// When to give up
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    /// From the start of one look to that of the next
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = humantime::parse_duration)]
    pub interval: Duration,
    /// Give up at once on a quota, credential, image or configuration error
    #[arg(long)]
    pub fail_fast: bool,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: ReportFormat,
    #[command(flatten)]
    pub cluster: CollectArgs,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// Two or more. If all say when they were collected, they are put in that order
    #[arg(value_name = "SNAPSHOT", num_args = 2.., required = true)]
    pub files: Vec<PathBuf>,
    /// Only this group; repeat for more
    #[arg(short, long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// The time of the snapshots that do not say theirs [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_flag)]
    pub now: Option<Time>,
    #[command(flatten)]
    pub grouping: Grouping,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: ReportFormat,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum WatchFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Markdown,
}
