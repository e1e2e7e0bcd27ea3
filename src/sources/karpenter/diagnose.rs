//! The findings about one NodePool, other than those about drift.

use super::claim::Row;
use super::events;
use super::names::describe_pool;
use super::pool::NodePool;
use crate::failure::Class;
use crate::model::{Command, Finding, Group, Snapshot, SpecProgress};
use crate::rules::{self, ORPHAN_TIMEOUT};
use crate::text::{agreeing, counted};
use crate::time::{Time, is_within, lasting};

pub fn findings(snapshot: &Snapshot, pool: &NodePool, rows: &[Row], now: Time) -> Vec<Finding> {
    let mut findings = Vec::from_iter(scale_up_blocked(snapshot, pool, rows, now));
    findings.extend(consolidation_blocked(snapshot, rows, now));
    if pool.spec == SpecProgress::NotObserved {
        findings.push(rules::spec_not_observed());
    }
    findings
}

pub fn orphan_nodes(group: &Group, now: Time) -> Option<Finding> {
    let names = group.node_names(|member| {
        member.machine.is_none()
            && !member.is_leaving()
            && !is_within(member.node_created(), ORPHAN_TIMEOUT, now)
    });
    rules::orphan_nodes(&names, "NodeClaim")
}

fn scale_up_blocked(
    snapshot: &Snapshot,
    pool: &NodePool,
    rows: &[Row],
    now: Time,
) -> Option<Finding> {
    let blocked = |since, why: &str| {
        let message = format!(
            "Karpenter has been unable to use the NodePool{}, because {why}",
            lasting(since, now)
        );
        rules::SCALE_UP_BLOCKED
            .error(message)
            .since(since)
            .command(describe_pool(&pool.name))
    };
    if let Some(reason) = &pool.invalid_spec {
        return Some(blocked(reason.since, "its spec is not valid").quoted_details([&reason.text]));
    }
    if let Some(reason) = &pool.unready_node_class {
        let class = &pool.node_class;
        let finding = blocked(reason.since, &format!("its {} {} is missing or not Ready", class.kind, class.name))
            .quoted_details([&reason.text])
            .remedy("Create or repair that NodeClass, whose conditions say what it lacks. Pointing the pool to another NodeClass would replace all the pool's nodes.");
        if class.kind.is_empty() || class.group.is_empty() {
            return Some(finding);
        }
        let resource = format!("{}.{}", class.kind.to_lowercase(), class.group);
        return Some(finding.command(Command::describe(&resource, "", &class.name)));
    }
    let event = events::current(
        snapshot,
        "NodePool",
        &pool.name,
        events::NO_INSTANCE_TYPES,
        now,
    )?;
    if rows
        .iter()
        .any(|(_, claim)| claim.created > event.last_time)
    {
        return None;
    }
    let finding = blocked(event.first_time, "no instance type meets its requirements")
        .quoted_details([event.dated_quote(now)])
        .remedy("Widen the pool's requirements, or check that its NodeClass has subnets in the zones that they ask for.");
    Some(Finding {
        class: Some(Class::Config),
        ..finding
    })
}

fn consolidation_blocked(snapshot: &Snapshot, rows: &[Row], now: Time) -> Option<Finding> {
    let mut details = Vec::new();
    for (member, claim) in rows {
        if claim.is_consolidatable
            && claim.drift.is_none()
            && !member.is_leaving()
            && let Some(event) = events::disruption_blocker(snapshot, member, now)
        {
            details.push(format!("{}: {}", claim.name, event.message));
        }
    }
    let message = format!(
        "Karpenter cannot consolidate {}, because it may not disrupt {}",
        counted(details.len(), "node"),
        agreeing(details.len(), "it", "them")
    );
    rules::SCALE_DOWN_BLOCKED
        .info(message)
        .details(details)
        .with_default_remedy()
        .if_any()
}
