//! The commands and their options. The doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::accept::AcceptArgs;
use super::answer::AnswerArgs;
use super::collect::SaveArgs;
use super::live_args::{DiffArgs, WaitArgs, WatchArgs};
use super::rbac::RbacArgs;
use super::rules::RulesArgs;
use super::serve::ServeArgs;
use crate::collect::{CollectArgs, Grouping};
use crate::explain::PodName;
use crate::hook::{self, Mode, Operator};
use crate::output::jsonpath::JsonPathQuery;
use crate::pipeline::plan::Planners;
use crate::plan::StaticSpec;
use crate::time::{self, Time};

const EXAMPLES: &str = "\
Examples:
  nodegroup-status explain --live                        why is a group unhealthy?
  nodegroup-status can-drain --live -g workers           can it be upgraded now?
  nodegroup-status serve                                 metrics for alerts
  nodegroup-status < snapshot.json                       patches, events and metrics
  nodegroup-status dump.yaml -o 'jsonpath={.patches[*].name}'
  nodegroup-status plan magnum.json -g workers --size 5 -o shell

Exit status:
  0  done
  1  done, but a group was skipped, a plan was refused, --check found a problem,
     can-drain did not say yes, wait gave up or diff found a change
  2  the usage is wrong or the input is unreadable; nothing was written";

/// Computes the status of Kubernetes node groups from a snapshot, and prints patches, events and metrics.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub status: StatusArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show which groups are unhealthy, why, and what to do about it
    #[command(
        after_help = "Examples:\n  nodegroup-status collect | nodegroup-status explain\n  \
        nodegroup-status explain debug.tar.gz -g worker"
    )]
    Explain(ExplainArgs),
    /// Judge whether a group's nodes, or some Nodes, can be drained now
    #[command(
        mut_arg("namespace", |option| option.hide(true)),
        after_help = "The exit status is 0 for yes, and 1 for no or unknown. Nothing in the cluster is changed.\n\n\
        Examples:\n  nodegroup-status can-drain --live -g workers\n  \
        nodegroup-status can-drain dump.json -g node-1 -g node-2 -o json"
    )]
    CanDrain(CanDrainArgs),
    /// Print a snapshot of a live cluster
    #[command(
        after_help = "Examples:\n  nodegroup-status collect --context prod > snapshot.json\n  \
        nodegroup-status collect --magnum-cluster lab | nodegroup-status explain"
    )]
    Collect(SaveArgs),
    /// Show the steps that scale a Magnum, kOps or vSphere group, without changing anything
    #[command(
        after_help = "Without a size or delete option, the plan brings each group up to its minimum. Nothing is removed\n\
        unless you give a smaller size, --delete, --delete-group or --prune.\n\n\
        Examples:\n  nodegroup-status plan snapshot.json -g workers --by 2\n  \
        nodegroup-status plan snapshot.json --delete node-3 --delete node-7 -o shell"
    )]
    Plan(PlanArgs),
    /// Follow a live cluster, and print what changes
    Watch(WatchArgs),
    /// Export the metrics and findings of a live cluster for Prometheus
    #[command(
        after_help = "Example:\n  nodegroup-status serve --context prod &\n  curl localhost:9115/metrics"
    )]
    Serve(ServeArgs),
    /// Wait until a live group is ready, up to date, settled or at a version
    #[command(
        after_help = "Example:\n  nodegroup-status wait -g worker --for settled --timeout 45m --fail-fast"
    )]
    Wait(WaitArgs),
    /// Show what changed between snapshots
    Diff(DiffArgs),
    /// Print the role that an account needs to read a live cluster
    #[command(
        after_help = "Example:\n  nodegroup-status rbac | kubectl apply -f -\n  \
        kubectl create clusterrolebinding oncall --group oncall \\\n    --clusterrole nodegroup-status-reader"
    )]
    Rbac(RbacArgs),
    /// List the findings that explain can report, or explain one of them
    Rules(RulesArgs),
    /// Run openstack with the login of a cloud-config file, for a plan's script
    #[command(hide = true)]
    Login(LoginArgs),
    /// Print the man page
    #[command(hide = true)]
    Man,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct InputArgs {
    /// JSON or YAML files (gzipped or not), folders or archives; without one, or with -, stdin is read
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The current time, in RFC 3339 [default: when the snapshot was collected, otherwise the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_flag)]
    pub now: Option<Time>,
    /// Assume that the input is complete: an object that it lacks does not exist in the cluster
    #[arg(long)]
    pub assume_complete: bool,
}

#[derive(Args)]
pub struct StatusArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// The output format: json, ops, prometheus or jsonpath=EXPR
    #[arg(short, long, value_name = "FORMAT", default_value = "json", value_parser = parse_status_format)]
    pub output: StatusFormat,
    /// Print a patch for every group, even if its status has not changed
    #[arg(long)]
    pub all: bool,
    /// The namespace of the status ConfigMaps, for groups that have no NodeGroup [default: the operator's namespace, otherwise nodegroup-status]
    #[arg(long, env = "NODEGROUP_STATUS_NAMESPACE")]
    pub namespace: Option<String>,
    /// Whether to print patches and Events, or only metrics
    #[arg(long, env = "NODEGROUP_STATUS_MODE", default_value = "write")]
    pub mode: Mode,
    #[command(flatten)]
    pub grouping: Grouping,
    #[command(flatten)]
    pub accept: AcceptArgs,
    /// Print the hook's configuration, as the operator asks for it
    #[arg(long, help_heading = "As a hook", conflicts_with = "files")]
    pub config: bool,
    /// The source whose groups' status this hook writes
    #[arg(
        long,
        help_heading = "As a hook",
        value_name = "SOURCE",
        default_value = "deckhouse", value_parser = hook::names()
    )]
    pub hook: String,
    /// The operator that runs this hook
    #[arg(long, help_heading = "As a hook", default_value = "shell")]
    pub operator: Operator,
}

#[derive(Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// Show this group in full, or this Node and its group; repeat the option for more
    #[arg(short, long = "group", value_name = "GROUP_OR_NODE")]
    pub groups: Vec<String>,
    /// Show which groups this Pod can use, and why they give it no node
    #[arg(long, value_name = "NAMESPACE/NAME", conflicts_with_all = ["groups", "check", "fail_on", "all_contexts"])]
    pub pod: Option<PodName>,
    /// Exit 1 if a group has an error, or if the input cannot show that it has none
    #[arg(long)]
    pub check: bool,
    /// Exit 1 on a finding of this severity or worse; `--fail-on error` is the same as --check
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    #[command(flatten)]
    pub accept: AcceptArgs,
    #[command(flatten)]
    pub answer: AnswerArgs,
    /// Read every cluster in the kubeconfig
    #[arg(long, help_heading = "The live cluster", conflicts_with = "contexts")]
    pub all_contexts: bool,
    #[command(flatten)]
    pub cluster: CollectArgs,
}

#[derive(Args)]
pub struct CanDrainArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// A group, whose nodes are judged one at a time, or a Node; several Nodes are judged together
    #[arg(short, long = "group", value_name = "GROUP_OR_NODE", required = true)]
    pub groups: Vec<String>,
    #[command(flatten)]
    pub answer: AnswerArgs,
    #[command(flatten)]
    pub cluster: CollectArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
}

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// The group to plan; a Magnum group may also be given by its name or UUID in Magnum
    #[arg(short, long)]
    pub group: Option<String>,
    /// Bring the group to this size
    #[arg(long, value_name = "N", group = "change")]
    pub size: Option<u32>,
    /// Grow the group by this many nodes; a negative number lowers its target, but removes no running node
    #[arg(
        long,
        value_name = "DELTA",
        group = "change",
        allow_negative_numbers = true
    )]
    pub by: Option<i32>,
    /// Remove the machine that has this Node name, instance id or server id; repeat the option for more
    #[arg(long, value_name = "NODE_OR_ID", group = "change")]
    pub delete: Vec<String>,
    /// Remove all of a vSphere group's autoscaled VMs
    #[arg(long, group = "change", requires = "group", help_heading = "vSphere")]
    pub delete_group: bool,
    /// Also remove machines above the maximum, and those whose Node or ManagedNode is gone
    #[arg(long)]
    pub prune: bool,
    /// Plan only this group, and keep it within these limits too; repeat the option for more groups
    #[arg(long, value_name = "MIN:MAX:NAME")]
    pub nodes: Vec<StaticSpec>,
    /// Have the script log in to OpenStack with this cloud-config file
    #[arg(long, value_name = "FILE", help_heading = "OpenStack")]
    pub cloud_config: Option<PathBuf>,
    /// The output format: json, shell or jsonpath=EXPR
    #[arg(short, long, value_name = "FORMAT", default_value = "json", value_parser = parse_plan_format)]
    pub output: PlanFormat,
    #[command(flatten)]
    pub planners: Planners,
}

#[derive(Args)]
pub struct LoginArgs {
    #[arg(long, value_name = "FILE")]
    pub cloud_config: PathBuf,
    /// The arguments for openstack
    #[arg(last = true)]
    pub arguments: Vec<OsString>,
}

#[derive(Clone)]
pub enum StatusFormat {
    Json,
    Ops,
    Prometheus,
    JsonPath(JsonPathQuery),
}

#[derive(Clone)]
pub enum PlanFormat {
    Json,
    Shell,
    JsonPath(JsonPathQuery),
}

fn parse_status_format(text: &str) -> Result<StatusFormat, String> {
    match text {
        "json" => Ok(StatusFormat::Json),
        "ops" => Ok(StatusFormat::Ops),
        "prometheus" => Ok(StatusFormat::Prometheus),
        _ => JsonPathQuery::parse_option(text, "json, ops, prometheus").map(StatusFormat::JsonPath),
    }
}

fn parse_plan_format(text: &str) -> Result<PlanFormat, String> {
    match text {
        "json" => Ok(PlanFormat::Json),
        "shell" => Ok(PlanFormat::Shell),
        _ => JsonPathQuery::parse_option(text, "json, shell").map(PlanFormat::JsonPath),
    }
}
