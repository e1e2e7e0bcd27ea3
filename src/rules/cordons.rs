//! What to do about a cordon, which depends on whose it is.

use crate::model::{Command, Finding, Member};

/// `cordoned` are the members that are neither updating nor leaving. A person's drain comes first: it is the one
/// cordon that certainly stays.
pub fn advise(finding: Finding, cordoned: &[&Member]) -> Finding {
    let of_people = cordoned.iter().filter(|member| {
        member
            .local_node()
            .is_some_and(|node| node.cordon_owner().is_none())
    });
    if let Some(member) = of_people.min_by_key(|member| !member.update.is_drained_by_person) {
        let name = member.name();
        let remedy = if member.update.is_drained_by_person {
            format!(
                "Somebody drained {name}, and nothing will uncordon it. Do so if their work on it is over."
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
    match cordoned.iter().find_map(|member| Some((member.local_node()?, member.local_node()?.cordon_owner()?))) {
        Some((node, controller)) => finding
            .remedy(format!("{} is cordoned by {controller}. Leave the cordon; if it lasts, read that controller's log.", node.name))
            .command(node.describe_command()),
        None => finding.remedy("Let the node's update or removal finish."),
    }
}
