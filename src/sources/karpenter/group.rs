//! Builds a group from a NodePool, its NodeClaims and their Nodes.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::TimeDelta;
use serde_json::json;

use super::claim::{CLAIM, NodeClaim};
use super::names::{NAME, POOL_LABEL, describe_claim};
use super::offer::is_well_known;
use super::pool::{NodePool, POOL};
use super::{diagnose, drift, launch};
use crate::apis::kubernetes::{nodes_by_label, nodes_by_provider_id};
use crate::failure::{Class, Failure};
use crate::model::{
    Autoscaler, Group, Machine, MachineState, Member, Node, Requirement, Retry, RolloutProgress,
    Size, Snapshot, SpecProgress, Status, StatusField, Storage, TimeLimits, UpdatePhase, count,
};
use crate::rules::eviction::Budgets;
use crate::rules::replacement::starting_machines;
use crate::time::Time;

/// Karpenter replaces a NodeClaim that has no Node after 15 minutes, and abandons a drift's replacement after 10.
const TIME_LIMITS: TimeLimits = TimeLimits {
    creation: TimeDelta::minutes(10),
    ..TimeLimits::DEFAULT
};

const WIDEN_THE_CHOICE: &str = "Wait for capacity, or add instance types, zones or capacity types to the pool's requirements. Adding values does not replace its working nodes.";

#[derive(Default)]
struct Objects<'a> {
    pool: Option<&'a NodePool>,
    claims: Vec<&'a NodeClaim>,
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    nodes_by_provider_id: HashMap<&'a str, &'a Node>,
    nodes_by_pool: HashMap<&'a str, Vec<&'a Node>>,
    deleted_claims: HashMap<&'a str, Vec<Failure>>,
    pod_budgets: Budgets<'a>,
    has_broken_claim: bool,
    now: Time,
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    let mut by_name: BTreeMap<&str, Objects> = BTreeMap::new();
    for pool in snapshot.all::<NodePool>() {
        by_name.entry(&pool.name).or_default().pool = Some(pool);
    }
    for claim in snapshot.all::<NodeClaim>() {
        by_name.entry(claim.group()).or_default().claims.push(claim);
    }
    if by_name.is_empty() {
        return Vec::new();
    }
    let builder = Builder {
        snapshot,
        nodes_by_provider_id: nodes_by_provider_id(snapshot),
        nodes_by_pool: nodes_by_label(snapshot, POOL_LABEL),
        deleted_claims: launch::deleted_claims(snapshot, now),
        pod_budgets: Budgets::of(snapshot),
        has_broken_claim: snapshot.broken().any(|broken| *broken.kind == CLAIM),
        now,
    };
    by_name
        .iter()
        .map(|(name, objects)| builder.build(name, objects))
        .collect()
}

impl<'a> Builder<'a> {
    fn build(&self, name: &'a str, Objects { pool, claims }: &Objects<'a>) -> Group<'a> {
        let mut group = Group::new(name, NAME);
        group.role = "NodePool";
        group.time_limits = TIME_LIMITS;
        group.picks_zones_freely = true;
        group.autoscaler = Some(Autoscaler::Karpenter);
        group.objects.push(("NodePool", name));
        group.up_to_date_hint = Some("a Node of the pool has no NodeClaim".into());
        group.set_members(self.members(name, *pool, claims));
        if group.has_update_under_way() {
            group.rollout = RolloutProgress::Replacing;
        }
        group.storage = Storage::Elsewhere(Box::new(counts_of_karpenter(*pool, claims)));
        group.failure_remedy = |class| (class == Class::Capacity).then_some(WIDEN_THE_CHOICE);
        self.add_past_failures(&mut group, *pool, claims);
        group.size = Some(Size::of_machines(None, None, None));
        self.mark_missing_objects(&mut group, *pool, claims);
        if let Some(pool) = pool {
            self.add_pool(&mut group, pool);
            // The members that have a NodeClaim come first, in the same order.
            let rows: Vec<_> = group.members.iter().zip(claims.iter().copied()).collect();
            let mut findings = diagnose::findings(self.snapshot, pool, &rows, self.now);
            findings.extend(drift::check(
                self.snapshot,
                &self.pod_budgets,
                &group,
                pool,
                &rows,
                self.now,
            ));
            // A NodeClaim that could not be decoded may belong to any Node.
            if group.knows(StatusField::Instances) && !self.has_broken_claim {
                findings.extend(diagnose::orphan_nodes(&group, self.now));
            }
            group.findings = findings;
        }
        group
    }

    /// Returns one member for each NodeClaim, in the same order, and then the Nodes that have none.
    fn members(
        &self,
        name: &str,
        pool: Option<&NodePool>,
        claims: &[&'a NodeClaim],
    ) -> Vec<Member<'a>> {
        let mut members: Vec<Member> = claims
            .iter()
            .map(|claim| self.member(claim, pool))
            .collect();
        let claimed: HashSet<&str> = members
            .iter()
            .filter_map(Member::local_node)
            .map(|node| &*node.name)
            .collect();
        for &node in self.nodes_by_pool.get(name).into_iter().flatten() {
            if !claimed.contains(&*node.name) {
                // The lists are not read at one instant, so a Node that is leaving may have lost its NodeClaim already.
                members.push(Member::of_node(node, node.is_leaving().then_some(false)));
            }
        }
        members
    }

    fn member(&self, claim: &'a NodeClaim, pool: Option<&NodePool>) -> Member<'a> {
        let by_id = self.nodes_by_provider_id.get(&*claim.provider_id).copied();
        let node = by_id.or_else(|| self.snapshot.get(&claim.node_name));
        // The hashes differ as soon as the template has changed, and a moment before the condition `Drifted` is set.
        let has_old_template =
            pool.is_some_and(|pool| pool.template_hash.differs_from(&claim.template_hash));
        let is_drifted = claim.drift.is_some() || has_old_template;
        let mut member = Member::of_machine(
            machine(claim),
            node,
            claim.is_launched.then_some(!is_drifted),
        );
        if is_drifted {
            member.update.phase = UpdatePhase::Pending;
            member.update.stage = Some("Drifted");
        }
        member
    }

    fn add_pool(&self, group: &mut Group<'a>, pool: &'a NodePool) {
        group.spec = pool.spec;
        for requirement in &pool.requirements {
            if let ("In", [value]) = (&*requirement.operator, &requirement.values[..])
                && (requirement.key == POOL_LABEL || !is_well_known(&requirement.key))
            {
                group
                    .node_labels
                    .push((requirement.key.as_str().into(), value));
            }
        }
        let replicas = pool.replicas.map(|replicas| {
            if pool.spec == SpecProgress::BeingDeleted {
                0
            } else {
                replicas
            }
        });
        group.size = Some(Size::of_machines(replicas, None, pool.max_nodes()));
        match replicas {
            Some(replicas) => {
                group.required =
                    Requirement::of_replicas(replicas, 0, starting_machines(group, self.now))
            }
            None => group.provisioner = Some(pool),
        }
    }

    /// Adds the failures of NodeClaims that no longer exist.
    fn add_past_failures(&self, group: &mut Group, pool: Option<&NodePool>, claims: &[&NodeClaim]) {
        // Karpenter falls back to another instance type, so a failure is over once a later NodeClaim has launched.
        let launched = claims.iter().filter(|claim| claim.is_launched);
        let last_launch = launched.filter_map(|claim| claim.created).max();
        let deleted = self.deleted_claims.get(&*group.name).into_iter().flatten();
        group.failures.extend(
            deleted
                .filter(|failure| failure.time > last_launch)
                .cloned(),
        );
        if let Some(failure) = pool.and_then(|pool| pool.failure.as_ref())
            && group
                .failures
                .iter()
                .all(|other| other.class() != failure.class())
        {
            group.failures.push(failure.clone());
        }
    }

    fn mark_missing_objects(
        &self,
        group: &mut Group,
        pool: Option<&NodePool>,
        claims: &[&NodeClaim],
    ) {
        let coverage = &self.snapshot.coverage;
        if claims.is_empty() {
            let has_nodes =
                group.node_count() > 0 || pool.is_some_and(|pool| pool.counted_nodes > 0);
            let sign = has_nodes.then_some("the pool has nodes");
            group.mark_gap(CLAIM.unknown_without, coverage.absence_reason(&CLAIM, sign));
        } else {
            group.mark_gap(CLAIM.unknown_without, coverage.missing_reason(&CLAIM, None));
        }
        let is_broken = || self.snapshot.is_broken(&POOL, &group.name);
        // A deleted NodePool is gone before its NodeClaims are.
        let needs_pool =
            |claim: &&NodeClaim| !claim.pool.is_empty() && claim.deleting_since.is_none();
        if pool.is_none() && claims.iter().any(needs_pool) && !is_broken() {
            let gap = coverage.absence_reason(&POOL, Some("the group's NodeClaims name one"));
            group.mark_gap(&[StatusField::Desired, StatusField::Limits], gap);
        }
    }
}

/// Returns the counts that show whether the input lacks the pool's NodeClaims or its Nodes.
fn counts_of_karpenter(pool: Option<&NodePool>, claims: &[&NodeClaim]) -> Status {
    if claims.is_empty() {
        let counted = pool
            .map(|pool| i64::from(pool.counted_nodes))
            .filter(|&nodes| nodes > 0);
        return Status {
            nodes: counted,
            instances: counted,
            ..Status::default()
        };
    }
    let registered = claims
        .iter()
        .filter(|claim| !claim.node_name.is_empty() && claim.deleting_since.is_none());
    Status {
        nodes: Some(count(registered.count()).into()).filter(|&nodes| nodes > 0),
        ..Status::default()
    }
}

fn machine(claim: &NodeClaim) -> Machine<'_> {
    let mut machine = Machine {
        state: claim.state(),
        since: claim.deleting_since.or(claim.created),
        error: claim.failure.clone(),
        zone: claim.zone.as_deref(),
        reasons: claim.reasons.iter().collect(),
        objects: vec![("NodeClaim", &claim.name)],
        has_vm: Some(claim.is_launched),
        retry: Some(Retry::Automatic),
        ..Machine::named(&claim.name, &claim.provider_id, claim.deletion_stage)
    };
    if let Some(drift) = &claim.drift {
        machine.details.push(("drift", json!(drift.text)));
    }
    if let Some(reason) = &claim.disruption_reason {
        machine.details.push(("disruptionReason", json!(reason)));
    }
    if machine.state != MachineState::Running {
        machine.command = Some(describe_claim(&claim.name));
    }
    machine
}
