//! What to advise about a cordon. That depends on who set it.

use crate::model::{Command, Finding, Member};

/// `cordoned` is the members that are neither updating nor leaving. A drain that a person asked for is named first,
/// because that is the one cordon which is certain to stay.
pub fn advise(finding: Finding, cordoned: &[&Member]) -> Finding {
    let owner_of = |member: &Member| member.local_node()?.cordon_owner();
    let without_owner = cordoned.iter().filter(|member| owner_of(member).is_none());
    if let Some(member) = without_owner.min_by_key(|member| !member.update.is_drained_by_person) {
        let name = member.name();
        let remedy = if member.update.is_drained_by_person {
            format!(
                "Somebody drained {name}, and no controller will uncordon it. Uncordon it if their work is finished."
            )
        } else {
            format!(
                "Uncordon {name}, once you know that no person or program is still working on it."
            )
        };
        return finding
            .remedy(remedy)
            .command(Command::kubectl_change(&["uncordon", name]));
    }
    for member in cordoned {
        if let Some(controller) = owner_of(member) {
            let remedy = format!(
                "{} was cordoned by {controller}. Do not uncordon it. If the cordon stays, read that controller's log.",
                member.name()
            );
            return finding.remedy(remedy).command(member.describe_command());
        }
    }
    finding.remedy("Wait for the node's update or removal to finish.")
}
