//! The findings that only vSphere groups have.

use super::files::Lifecycle;
use super::group::{HOW_TO_TELL_MEMBERSHIP, VsphereGroup};
use crate::model::{Finding, Rank, Rule, Severity, StatusField, Waiting};
use crate::rules;

pub static DUPLICATE_INDEX: Rule = Rule {
    code: "DuplicateIndex",
    rank: Rank::Inconsistency,
    meaning: "Two Nodes of a vSphere group have the same index, so they may also have the same IP address.",
    severities: &[(Severity::Warning, "The finding always has this severity.")],
    remedy: "Check their addresses. `nodegroup-status plan` shows how to give one of the two a free index.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static FORMER_MEMBER: Rule = Rule {
    code: "FormerMember",
    rank: Rank::Note,
    meaning: "The vSphere autoscaler's state file lists a member whose Node is gone.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Check each VM first: it may be running, with a kubelet that cannot register. `nodegroup-status \
        plan --prune` shows how to destroy it.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static GROUP_NOT_CREATED: Rule = Rule {
    code: "GroupNotCreated",
    rank: Rank::Note,
    meaning: "The vSphere autoscaler's state file has the group as NotCreated, Deleting or Deleted, so the \
        group does not grow.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Read the autoscaler's log.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub static MEMBERSHIP_UNKNOWN: Rule = Rule {
    code: "MembershipUnknown",
    rank: Rank::Note,
    meaning: "The input does not show whether Nodes that the vSphere autoscaler did not create are members of \
        the group. They are not counted.",
    severities: &[(Severity::Info, "The finding always has this severity.")],
    remedy: "Add the state file, or a config file with `use-vanilla-grpc`, to the input.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub fn findings(built: &VsphereGroup) -> Vec<Finding> {
    let VsphereGroup { group, members, .. } = built;
    let mut findings = Vec::new();
    let duplicates = DUPLICATE_INDEX
        .warning("Some Nodes have the same index, so they may also have the same IP address")
        .details(&members.duplicates);
    findings.extend(duplicates.if_any());
    if group.knows(StatusField::Nodes) {
        let former = FORMER_MEMBER
            .info("The autoscaler's state file lists members whose Nodes are gone")
            .details(members.former.iter().map(|former| former.name))
            .with_default_remedy();
        findings.extend(former.if_any());
    }
    if group.size.is_none_or(|size| size.max.is_none()) {
        findings.push(
            rules::LIMITS_UNKNOWN
                .info("The group's minimum and maximum are unknown, so every member counts as required")
                .remedy("Add the autoscaler's config file or its state file to the input."),
        );
    }
    if let Some(message) = built.membership_notice() {
        findings.push(
            MEMBERSHIP_UNKNOWN
                .info(message)
                .remedy(HOW_TO_TELL_MEMBERSHIP),
        );
    }
    if let Some(lifecycle) = built
        .lifecycle
        .filter(|&lifecycle| lifecycle != Lifecycle::Created)
    {
        findings.push(GROUP_NOT_CREATED.info(format!(
            "The group does not grow, because its status in the autoscaler's state file is {lifecycle}"
        )));
    }
    findings
}
