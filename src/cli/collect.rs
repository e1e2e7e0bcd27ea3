//! The command `collect`, which prints a snapshot of a live cluster.

use anyhow::{Result, ensure};

use super::outcome::Outcome;
use crate::cluster::Text;
use crate::collect::{self, CollectArgs, Question};
use crate::explain::Named;
use crate::{console, sources};

#[derive(clap::Args)]
pub struct SaveArgs {
    /// Also save the Pods, budgets and volumes that can-drain and the headroom need
    #[arg(long)]
    pods: bool,
    /// With --pods, save only the Pods that a drain of this group or Node needs
    #[arg(short, long = "group", value_name = "GROUP_OR_NODE", requires = "pods")]
    groups: Vec<String>,
    #[command(flatten)]
    cluster: CollectArgs,
}

pub fn run(args: &SaveArgs) -> Result<Outcome> {
    let mut target = args.cluster.one_target(&[])?;
    if args.pods {
        ensure!(
            args.cluster.namespace.is_none(),
            "a drain evicts the Pods of every namespace, so --pods does not go with -n"
        );
        target = target.asking(if args.groups.is_empty() {
            Question::Everything
        } else {
            Question::Drain(&args.groups)
        });
    }
    let reading = collect::read_once(&args.cluster, target, Text::Kept);
    console::progress("");
    let reading = reading?;
    collect::warn_of_unknown_kinds(&reading.collection);
    if !args.groups.is_empty() {
        Named::resolve(&reading.assess()?, &args.groups)?;
    }
    console::print(&reading.to_json(None))?;
    let mut unknown = reading.collection.unknown.iter();
    Ok(Outcome::clean_if(unknown.all(|(kind, error)| {
        kind.is_evidence() && !args.pods
            || error.is_forbidden() && sources::is_of_read_only_source(kind)
    })))
}
