//! The option `--accept`, and the file that it names.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::console;
use crate::model::{AcceptEntry, AcceptList, Finding, NO_GROUP};
use crate::pipeline::{self, Assessment};
use crate::text::{non_empty, some_names, suggestion};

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
        let problem = match entry.cluster.as_ref().filter(|_| of_cluster.is_empty()) {
            Some(cluster)
                if assessments
                    .iter()
                    .any(|own| !list.knows_name_of(own.snapshot)) =>
            {
                Some(format!(
                    "is for the cluster {cluster}, and this cluster's name is unknown; give it with --cluster-name"
                ))
            }
            Some(cluster) => is_every_cluster
                .then(|| format!("is for the cluster {cluster}, which was not read")),
            None => problem_of_group(entry, &of_cluster),
        };
        warnings.extend(
            problem.map(|problem| format!("entry {number} of the accepted findings {problem}")),
        );
    }
    warnings
}

fn problem_of_group(entry: &AcceptEntry, assessments: &[&Assessment]) -> Option<String> {
    let name = &entry.group;
    if name == NO_GROUP {
        let code = entry
            .code
            .filter(|_| assessments.iter().any(|own| misses_its_code(entry, own)))?;
        return Some(format!(
            "does not accept a group's own {code}, because {NO_GROUP} does not stand for all groups"
        ));
    }
    let mut may_exist = false;
    for own in assessments {
        let positions = pipeline::groups_meant_by(name, &own.reports);
        if positions.len() > 1 {
            let names = some_names(
                positions
                    .iter()
                    .map(|&position| own.reports[position].group.long_name()),
            );
            return Some(format!(
                "has no effect, because {name} could be any of {names}; use one of those names"
            ));
        }
        may_exist |= !positions.is_empty() || !own.snapshot.selected_groups.is_empty();
    }
    let reports = assessments.iter().flat_map(|own| &own.reports);
    let hint = || suggestion(name, reports.map(|report| report.group.name.as_str()));
    (!may_exist).then(|| format!("has no effect, because there is no group {name}{}", hint()))
}

/// Whether only single groups have a finding with the entry's code.
fn misses_its_code(entry: &AcceptEntry, assessment: &Assessment) -> bool {
    let has_code = |finding: &Finding| Some(finding.rule.code) == entry.code;
    let mut of_groups =
        (0..assessment.reports.len()).flat_map(|group| assessment.findings_of(group));
    !assessment.cluster_findings().any(has_code) && of_groups.any(has_code)
}
