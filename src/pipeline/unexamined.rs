//! What the input does not show. Without it, the absence of a finding or of a group proves nothing.

use super::catalog;
use super::input_errors::is_off_limits;
use crate::apis::kubernetes::{CLUSTER_EVENT, NODE, POD};
use crate::model::{Gap, Kind, Presence, Snapshot};
use crate::sources::Source;
use crate::status::Report;

#[derive(Default)]
pub struct Unexamined {
    /// The kinds that findings need and the input lacks, each with the reason if a read failed.
    pub kinds: Vec<(&'static Kind, Option<Gap>)>,
    /// The sources whose groups the user may not list.
    pub forbidden_sources: Vec<&'static str>,
}

impl Unexamined {
    pub fn of(snapshot: &Snapshot, sources: &[&dyn Source], reports: &[Report]) -> Self {
        let coverage = &snapshot.coverage;
        let mut unexamined = Self::default();
        if coverage.presence(&NODE) == Presence::LeftOut
            && reports.iter().any(|report| !report.group.is_read_only())
        {
            unexamined.kinds.push((&NODE, None));
        }
        let declared = catalog::all_inputs()
            .flat_map(|inputs| inputs.evidence.kinds.iter().chain(inputs.cluster_kinds));
        for &kind in catalog::SHARED_EVIDENCE
            .iter()
            .chain(declared.filter(|kind| kind.is_evidence()))
        {
            // `collect` always lists Events and Pods. It lists the other kinds only when something needs them.
            let is_always_collected = *kind == CLUSTER_EVENT || *kind == POD;
            match coverage.presence(kind) {
                Presence::Unknown(gap) => unexamined.kinds.push((kind, Some(gap.clone()))),
                _ if is_always_collected && !coverage.mentions(kind) => {
                    unexamined.kinds.push((kind, None))
                }
                Presence::Listed | Presence::LeftOut => {}
            }
        }
        for &source in sources {
            if is_off_limits(source, sources, snapshot) {
                unexamined.forbidden_sources.push(source.name());
            }
            if let Some(kind) = kind_behind_nodes(source, snapshot, reports) {
                unexamined.kinds.push((kind, None));
            }
        }
        unexamined
    }

    pub fn has(&self, kind: &Kind) -> bool {
        self.kinds.iter().any(|(own, _)| *own == kind)
    }
}

/// Returns the kind of a read-only source's groups if the input lacks it, and has Nodes of a cluster that serves it.
fn kind_behind_nodes(
    source: &dyn Source,
    snapshot: &Snapshot,
    reports: &[Report],
) -> Option<&'static Kind> {
    let inputs = source.inputs();
    let kind = inputs.group_kind_in_cluster()?;
    let has_local_nodes = !inputs.nodes.unknown_without.is_empty();
    let is_shown_by_nodes = |Report { group, .. }: &Report| {
        let mut keys = inputs
            .nodes
            .group_paths
            .iter()
            .filter_map(|path| path.last());
        group.is_only_nodes()
            && (group.source == source.name() || keys.any(|key| *key == group.role))
    };
    let is_unexamined = source.hook().is_none()
        && has_local_nodes
        && snapshot.coverage.presence(kind) == Presence::LeftOut
        && reports.iter().any(is_shown_by_nodes);
    is_unexamined.then_some(kind)
}
