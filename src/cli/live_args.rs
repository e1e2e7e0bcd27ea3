//! The arguments of `watch`, `wait` and `diff`.

use std::path::PathBuf;
use std::time::Duration;

use super::accept::AcceptArgs;
use crate::collect::{CollectArgs, Grouping};
use crate::live::goal::Goal;
use crate::time::{self, Time};

#[derive(clap::Args)]
pub struct WatchArgs {
    /// Show only this group; repeat the option for more groups
    #[arg(short, long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// How often to check the findings again if nothing changes, and to poll what cannot be watched
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = humantime::parse_duration)]
    pub interval: Duration,
    /// Save a snapshot in this directory whenever something has changed, for use with `diff`
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: WatchFormat,
    #[command(flatten)]
    pub accept: AcceptArgs,
    #[command(flatten)]
    pub cluster: CollectArgs,
}

#[derive(clap::Args)]
pub struct WaitArgs {
    /// The group to wait for, which need not exist yet; repeat the option for more groups
    #[arg(short, long = "group", value_name = "GROUP", required = true)]
    pub groups: Vec<String>,
    /// The state to wait for:
    ///   ready         as many nodes are Ready and schedulable as are desired
    ///   up-to-date    ready, and every node is up to date with the spec
    ///   settled       up to date, neither scaling nor updating, and no error
    ///   version=1.34  ready, and every kubelet has this version
    #[arg(long = "for", value_name = "GOAL", verbatim_doc_comment)]
    pub goal: Goal,
    /// Give up after this time
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    /// How long the goal must hold without a break, and how often to poll what cannot be watched
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = humantime::parse_duration)]
    pub interval: Duration,
    /// Give up at once on a quota, credential, image or configuration error
    #[arg(long)]
    pub fail_fast: bool,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: ReportFormat,
    #[command(flatten)]
    pub cluster: CollectArgs,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// Two or more snapshot files, or a directory of them. They are sorted by the time of collection, if all of them record it
    #[arg(value_name = "SNAPSHOT", required = true)]
    pub files: Vec<PathBuf>,
    /// Show only this group; repeat the option for more groups
    #[arg(short, long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// Also list every step of a routine rollout
    #[arg(long)]
    pub all: bool,
    /// The time to assume for snapshots that do not record their own [default: the current time]
    #[arg(long, value_name = "TIME", value_parser = time::parse_flag)]
    pub now: Option<Time>,
    #[command(flatten)]
    pub grouping: Grouping,
    /// The output format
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
