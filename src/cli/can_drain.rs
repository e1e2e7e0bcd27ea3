//! The command `can-drain`, for files or a live cluster.

use anyhow::{Result, ensure};

use super::args::CanDrainArgs;
use super::load::{is_live, load, time_of};
use super::outcome::Outcome;
use crate::cluster::Text;
use crate::collect::{self, Question};
use crate::console;
use crate::drain::Verdict;
use crate::explain::{DrainAnswer, Named};
use crate::output::{markdown, terminal};
use crate::pipeline::{self, catalog};

/// The kubectl plugin sets `prefers_live`: without files, it reads the cluster and not stdin.
pub fn run(args: &CanDrainArgs, prefers_live: bool) -> Result<Outcome> {
    ensure!(
        args.cluster.namespace.is_none(),
        "a drain evicts the Pods of every namespace, so can-drain does not take -n"
    );
    let asks_for_live = args.answer.live || args.cluster.names_a_cluster();
    let snapshot = if is_live(&args.input, asks_for_live, prefers_live)? {
        let target = args
            .cluster
            .one_target(&[])?
            .asking(Question::Drain(&args.groups));
        let reading = collect::read_once(&args.cluster, target, Text::Dropped);
        console::progress("");
        reading?.snapshot?
    } else {
        load(
            &args.input,
            &catalog::with_scheduling(args.cluster.grouping.label.as_deref()),
        )?
    };
    snapshot.check_one_cluster()?;
    let (now, time_source) = time_of(&args.input, &snapshot);
    let assessment = pipeline::assess(&snapshot, now)?;
    let named = Named::resolve(&assessment, &args.groups)?;
    let answer = DrainAnswer::new(&assessment, &named, time_source, &args.cluster.access())?;
    args.answer.print(
        &answer,
        |width| terminal::drain_answer(&answer, width),
        || markdown::drain_answer(&answer),
    )?;
    Ok(Outcome::clean_if(answer.drain.verdict == Verdict::Yes))
}
