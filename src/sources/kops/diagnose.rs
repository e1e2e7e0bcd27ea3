//! The findings that only kOps has. All of them are about a group's Nova server group.

use std::collections::HashSet;

use super::group::KopsGroup;
use crate::failure::Class;
use crate::model::{Finding, Rank, Rule, Severity, StatusField, Waiting};
use crate::rules;
use crate::text::counted;

pub static AFFINITY_EXHAUSTED: Rule = Rule {
    code: "AffinityExhausted",
    rank: Rank::Inconsistency,
    meaning: "Nova finds no host for a kOps server, and the server group's hard policy may rule out every host \
        that is left.",
    severities: &[(
        Severity::Warning,
        "The policy is `affinity` or `anti-affinity`, and a server failed for lack of capacity.",
    )],
    remedy: "Add hosts, or add an instance group that has a soft policy.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static SERVER_GROUP_PROBLEM: Rule = Rule {
    code: "ServerGroupProblem",
    rank: Rank::Inconsistency,
    meaning: "The group's Nova server group is not the one that kOps would create.",
    severities: &[(
        Severity::Warning,
        "The server group has another policy than the InstanceGroup, or several server groups have \
            its name.",
    )],
    remedy: "The servers keep working. Nova cannot change a server group's policy, so to change it, add a new instance group before you shrink this one.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static FOREIGN_SERVERS: Rule = Rule {
    code: "ForeignServers",
    rank: Rank::Note,
    meaning: "The group's Nova server group also has servers that do not belong to this instance group.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Nothing needs to be done if several instance groups share the server group on purpose.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn findings(built: &KopsGroup) -> Vec<Finding> {
    if !built.group.knows(StatusField::Instances) {
        return Vec::new();
    }
    let mut findings = server_group_findings(built);
    findings.extend(rules::orphan_nodes(&built.orphan_nodes, "server"));
    findings
}

fn server_group_findings(built: &KopsGroup) -> Vec<Finding> {
    let name = &built.names.server_group;
    let server_group = match built.server_groups[..] {
        [] => return Vec::new(),
        [server_group] => server_group,
        ref several => {
            let finding = SERVER_GROUP_PROBLEM.warning(format!(
                "{} Nova server groups have the name {name}, where kOps expects one",
                several.len()
            ));
            return vec![
                finding
                    .details(several.iter().map(|group| &group.id))
                    .remedy("List the members of each server group. Only a server group without members is safe to delete."),
            ];
        }
    };
    let (actual, wanted) = (server_group.policy(), &built.spec.policy);
    let mut findings = Vec::new();
    if actual != wanted {
        let message = format!(
            "Server group {name} has the policy {actual}, but the InstanceGroup asks for {wanted}"
        );
        findings.push(SERVER_GROUP_PROBLEM.warning(message));
    }
    if matches!(actual, "anti-affinity" | "affinity")
        && built
            .group
            .failures
            .iter()
            .any(|failure| failure.class() == Class::Capacity)
    {
        let message = format!(
            "Server group {name} has the policy {actual}, which may rule out every remaining host"
        );
        let remedy = format!("Add hosts, or add an instance group whose policy is soft-{actual}.");
        findings.push(AFFINITY_EXHAUSTED.warning(message).remedy(remedy));
    }
    let own: HashSet<_> = built
        .group
        .machines()
        .filter_map(|server| server.server_id)
        .collect();
    let foreign: Vec<_> = server_group
        .members
        .iter()
        .flatten()
        .filter(|id| !own.contains(id.as_str()))
        .collect();
    let message = format!(
        "Server group {name} has {} from outside this instance group",
        counted(foreign.len(), "server")
    );
    findings.extend(FOREIGN_SERVERS.info(message).details(foreign).if_any());
    findings
}
