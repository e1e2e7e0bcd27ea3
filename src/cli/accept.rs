//! The option `--accept`, and the file that it names.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::console;
use crate::model::{AcceptEntry, AcceptList, Finding, NO_GROUP};
use crate::pipeline::{self, Assessment};
use crate::text::{non_empty, suggestion};

#[derive(clap::Args, Clone)]
pub struct AcceptArgs {
    /// A YAML list of known findings, each with a group, an end and a reason; they fail no check and fire no alert
    #[arg(
        long = "accept",
        value_name = "FILE",
        env = "NODEGROUP_STATUS_ACCEPT",
        help_heading = "Accepted findings"
    )]
    file: Option<OsString>,
    /// The name that `cluster` has in that list, if it is not the kubeconfig context's
    #[arg(
        long,
        value_name = "NAME",
        env = "NODEGROUP_STATUS_CLUSTER_NAME",
        help_heading = "Accepted findings"
    )]
    cluster_name: Option<String>,
}

impl AcceptArgs {
    /// An empty variable counts as not set.
    fn path(&self) -> Option<&Path> {
        self.file
            .as_ref()
            .filter(|file| !file.is_empty())
            .map(Path::new)
    }

    pub fn read(&self) -> Result<AcceptList> {
        let mut list = AcceptList {
            entries: Vec::new(),
            cluster_name: self.cluster_name.clone().and_then(non_empty),
        };
        if let Some(path) = self.path() {
            let read = || pipeline::parse_accept_file(&fs::read(path)?);
            list.entries = read().with_context(|| path.display().to_string())?;
        }
        Ok(list)
    }
}

/// The accepted findings of a command that keeps running, while somebody may edit the file.
pub struct AcceptFile {
    args: AcceptArgs,
    pub list: AcceptList,
    /// Why the file's current content is not in `list`.
    pub error: Option<String>,
}

impl AcceptFile {
    pub fn open(args: AcceptArgs) -> Result<Self> {
        Ok(Self {
            list: args.read()?,
            args,
            error: None,
        })
    }

    /// Reads the file again, and returns a notice if that has changed anything. A bad file leaves the list as it was.
    pub fn reload(&mut self) -> Option<String> {
        // A pipe, such as the shell's `<(...)`, can be read only once.
        self.args
            .path()
            .filter(|path| path.is_file() || !path.exists())?;
        match self.args.read() {
            Ok(list) if self.error.take().is_none() && list == self.list => None,
            Ok(list) => {
                self.list = list;
                Some("the file of accepted findings has been read again".into())
            }
            Err(error) => {
                let error = format!("{error:#}");
                let notice = format!(
                    "the accepted findings stay as they were, because the file cannot be used: {error}"
                );
                (self.error.replace(error) != self.error).then_some(notice)
            }
        }
    }
}

pub fn warn_of_unused_entries(
    list: &AcceptList,
    assessments: &[&Assessment],
    is_every_cluster: bool,
) {
    for warning in unused_entries(list, assessments, is_every_cluster) {
        console::warn(&warning);
    }
}

/// Returns a warning for each entry that has not ended, and whose group or cluster cannot be found. `is_every_cluster` is
/// whether the assessments are of all the clusters that the user has.
pub fn unused_entries(
    list: &AcceptList,
    assessments: &[&Assessment],
    is_every_cluster: bool,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for (number, entry) in (1..).zip(&list.entries) {
        if !assessments
            .iter()
            .any(|own| entry.acceptance.holds_at(own.now))
        {
            continue;
        }
        let mut of_cluster = assessments.to_vec();
        of_cluster.retain(|own| list.is_about(entry, own.snapshot));
        let may_have_group = |own: &&Assessment| {
            entry.group == NO_GROUP
                || !own.snapshot.selected_groups.is_empty()
                || !own.groups_called(&entry.group).is_empty()
        };
        let problem = match entry.cluster.as_ref().filter(|_| of_cluster.is_empty()) {
            Some(cluster)
                if assessments
                    .iter()
                    .any(|own| !list.knows_name_of(own.snapshot)) =>
            {
                format!(
                    "it is for the cluster {cluster}, and this cluster's name is unknown; give it with --cluster-name"
                )
            }
            Some(cluster) if is_every_cluster => {
                format!("no cluster that was read has the name {cluster}")
            }
            None if !of_cluster.iter().any(may_have_group) => {
                let reports = of_cluster.iter().flat_map(|own| &own.reports);
                let hint = suggestion(
                    &entry.group,
                    reports.map(|report| report.group.name.as_str()),
                );
                format!("there is no group {}{hint}", entry.group)
            }
            None if of_cluster.iter().any(|own| misses_its_code(entry, own)) => format!(
                "that finding belongs to a group, and {NO_GROUP} does not stand for all groups"
            ),
            Some(_) | None => continue,
        };
        warnings.push(format!(
            "entry {number} of the accepted findings has no effect, because {problem}"
        ));
    }
    warnings
}

/// Whether the entry is for the findings of no group, while only the groups have a finding with its code.
fn misses_its_code(entry: &AcceptEntry, assessment: &Assessment) -> bool {
    let has_code = |finding: &Finding| Some(finding.rule.code) == entry.code;
    let mut of_groups =
        (0..assessment.reports.len()).flat_map(|group| assessment.findings_of(group));
    entry.group == NO_GROUP
        && !assessment.cluster_findings().any(has_code)
        && of_groups.any(has_code)
}
