//! Skips a group whose machine API (MCM or Cluster API) the hook does not watch. The hook would otherwise count 0
//! machines for the group, and Deckhouse's other hooks delete machines based on these counts.

use super::node_group::{NodeGroup, NodeType};
use super::{capi, mcm};
use crate::model::{Coverage, Group, StatusField};

/// `has_machine_objects` is whether a MachineDeployment or a Machine of the group is in the input.
pub fn mark_switched_off(
    group: &mut Group,
    coverage: &Coverage,
    spec: &NodeGroup,
    has_machine_objects: bool,
) {
    let mcm = coverage.switch_that_hides(&mcm::MACHINE);
    let capi = coverage.switch_that_hides(&capi::MACHINE);
    let is_ephemeral = spec.node_type == NodeType::CloudEphemeral;
    let (switch, sign) = match (spec.stored.engine.as_str(), mcm, capi) {
        _ if spec.static_count() > 0 => (capi, "the group has staticInstances".into()),
        _ if !is_ephemeral => return,
        ("MCM", ..) => (mcm, "the group's status.engine is MCM".into()),
        ("CAPI", ..) => (capi, "the group's status.engine is CAPI".into()),
        (_, Some(mcm), Some(capi)) => {
            let reason =
                format!("the group needs MCM or Cluster API, but {mcm} and {capi} are both off");
            return group.mark_unknown(UNKNOWN, reason);
        }
        _ if has_machine_objects => return,
        _ => match sign_of_machines(group) {
            Some(sign) => (
                mcm.or(capi),
                format!("{sign}, and the API that is on has none of the group's machines"),
            ),
            None => return,
        },
    };
    group.mark_unknown(
        UNKNOWN,
        switch.map(|variable| format!("{variable} is off, but {sign}")),
    );
}

const UNKNOWN: &[StatusField] = &[
    StatusField::Instances,
    StatusField::Desired,
    StatusField::Failures,
];

/// Returns a sign that the group has machines. This is needed because Deckhouse releases up to 1.76 do not write
/// `status.engine`.
fn sign_of_machines(group: &Group) -> Option<&'static str> {
    let stored = group.stored();
    if stored.instances > Some(0) || stored.desired > Some(stored.min.unwrap_or(0)) {
        return Some("the group's stored status counts machines");
    }
    if stored
        .last_machine_failures
        .as_ref()
        .is_some_and(|failures| !failures.is_empty())
    {
        return Some("the group's stored status has failures");
    }
    (group.node_count() > 0).then_some("the group has Nodes")
}
