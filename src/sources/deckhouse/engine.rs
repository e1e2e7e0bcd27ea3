//! Which machine API a group needs. A hook that does not watch it would count no machines, and other hooks delete
//! machines on such numbers.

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
        _ if spec.static_count() > 0 => (capi, "it has staticInstances".into()),
        _ if !is_ephemeral => return,
        ("MCM", ..) => (mcm, "its status.engine is MCM".into()),
        ("CAPI", ..) => (capi, "its status.engine is CAPI".into()),
        (_, Some(mcm), Some(capi)) => {
            let reason = format!("it needs MCM or Cluster API, but {mcm} and {capi} are both off");
            return group.mark_unknown(UNKNOWN, reason);
        }
        _ if has_machine_objects => return,
        _ => match sign_of_machines(group) {
            Some(sign) => (
                mcm.or(capi),
                format!("{sign}, and the API that is on has no machines of it"),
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

/// Releases up to 1.76 write no `status.engine`.
fn sign_of_machines(group: &Group) -> Option<&'static str> {
    let stored = group.stored();
    if stored.instances > Some(0) || stored.desired > Some(stored.min.unwrap_or(0)) {
        return Some("the stored status counts machines");
    }
    if stored
        .last_machine_failures
        .as_ref()
        .is_some_and(|failures| !failures.is_empty())
    {
        return Some("the stored status has failures");
    }
    (group.node_count() > 0).then_some("it has Nodes")
}
