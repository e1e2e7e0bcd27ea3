//! kOps: minSize drives creation, maxSize drives deletion, and a count between them is left alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use super::step::plain_name;
use super::{Action, Call, Change, Guard, MAX_NEW_MACHINES, Plan, Planned, Step, Task};
use crate::group::{Instance, Source, State};
use crate::kind::Kind;
use crate::snapshot::Snapshot;
use crate::source::kops::{self, KopsGroup, names};

/// The `N` of Nova's `2.N`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Microversion(u32);

impl Microversion {
    const SOFT_POLICIES: Self = Self(15);
    const PINNED_BY_KOPS: Self = Self(47);
    pub const SINGLE_POLICY: Self = Self(64);
}

impl FromStr for Microversion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let minor = text.strip_prefix("2.").and_then(|minor| minor.parse().ok()).filter(|&minor| minor > 0);
        minor.map(Self).ok_or("expected a version such as 2.47")
    }
}

impl fmt::Display for Microversion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "2.{}", self.0)
    }
}

pub(super) fn plan(
    snapshot: &Snapshot,
    it: &KopsGroup,
    task: &Task,
    version: Option<Microversion>,
    new_server_groups: &mut BTreeSet<String>,
) -> Planned {
    if !matches!(task.change, Change::Reconcile) {
        return Err(format!(
            "kOps owns the size: edit the InstanceGroup (`kops edit ig {}`), then plan with no size option",
            it.spec.name
        ));
    }
    let has_new_spelling = snapshot.kops.server_groups.values().any(|group| group.policy.is_some());
    let version = version.unwrap_or(if has_new_spelling {
        Microversion::SINGLE_POLICY
    } else {
        Microversion::PINNED_BY_KOPS
    });
    let staying: Vec<_> =
        it.group.instances.iter().filter(|instance| instance.state != State::Deleting).collect();
    let (min, max) = (it.spec.min, it.spec.max);
    if i64::from(min) > MAX_NEW_MACHINES + staying.len() as i64 {
        return Err(format!("it would create more than the limit of {MAX_NEW_MACHINES} machines"));
    }
    let mut plan = Plan::new(&it.group.name, Source::Kops, staying.len() as i64);
    // Instance groups may share a server group, and Nova would gladly create it twice.
    let missing_group = server_group(snapshot, it, version, &mut plan.warnings)?;
    plan.steps.extend(missing_group.filter(|_| new_server_groups.insert(it.names.server_group.clone())));

    let held: BTreeSet<u32> = staying.iter().filter_map(|instance| instance.index).collect();
    let missing: Vec<u32> = (1..=min).filter(|index| !held.contains(index)).collect();
    plan.steps.extend(missing.iter().map(|&index| creation(it, index)));

    let victims = victims(&staying, (staying.len() + missing.len()).saturating_sub(max as usize))?;
    // The surplus counts servers that do not exist yet. Until they do, the group must keep its minimum.
    let spare = staying.len().saturating_sub(min as usize);
    for (position, victim) in victims.iter().enumerate() {
        plan.steps.push(deletion(victim, version, position >= spare)?);
        plan.remove(victim);
    }
    plan.size.to += missing.len() as i64 - victims.len() as i64;

    if !victims.is_empty() {
        plan.warnings
            .push("deleting a server neither drains its Node nor removes its port; do both yourself".into());
    } else if plan.size.to > min.into() {
        plan.warnings.push(format!(
            "{} servers are more than minSize {min}, but only maxSize ({max}) makes kOps delete",
            plan.size.to
        ));
    }
    if victims.len() > spare {
        plan.warnings.push(format!(
            "deletions that would leave fewer than minSize {min} wait until kOps has created the missing servers"
        ));
    }
    let failed = staying.iter().filter(|it| it.error.is_some() && it.index.is_some_and(|index| index <= min));
    plan.warnings.extend(failed.map(|it| {
        format!("server {} is in ERROR; `kops update cluster` will delete and recreate it", it.name)
    }));
    plan.warnings.extend(it.group.remarks.iter().map(|remark| remark.message.clone()));
    Ok(plan)
}

fn server_group(
    snapshot: &Snapshot,
    it: &KopsGroup,
    version: Microversion,
    warnings: &mut Vec<String>,
) -> Planned<Option<Step>> {
    let (name, policy) = (&it.names.server_group, &it.spec.policy);
    match it.server_groups.len() {
        0 => {}
        1 => return Ok(None),
        several => return Err(format!("{several} server groups are called {name}; there must be one")),
    }
    if !kops::is_listed(snapshot, Kind::ServerGroup) {
        return Err(format!(
            "the input is incomplete: it has no list of server groups; add the output of `{}`",
            Kind::ServerGroup.command()
        ));
    }
    if !matches!(policy.strip_prefix("soft-").unwrap_or(policy), "affinity" | "anti-affinity") {
        return Err(format!("Nova has no server group policy {policy:?}"));
    }
    if policy.starts_with("soft-") && version < Microversion::SOFT_POLICIES {
        return Err(format!(
            "the policy {policy} needs compute microversion {}",
            Microversion::SOFT_POLICIES
        ));
    }
    if !it.group.instances.is_empty() {
        warnings.push(format!(
            "the servers that exist will stay outside server group {name}: Nova cannot add them"
        ));
    }
    let call = Call::CreateServerGroup { name: plain_name(name)?, policy: policy.clone(), version };
    Ok(Some(Step::call(format!("Create server group {name}"), call)))
}

fn creation(it: &KopsGroup, index: u32) -> Step {
    let name = it.names.logical(index);
    let mut metadata = BTreeMap::from([
        ("k8s", it.cluster.to_owned()),
        ("KopsInstanceGroup", it.spec.name.clone()),
        ("KopsName", name.clone()),
        ("KopsRole", it.spec.role.clone()),
        ("ig_generation", it.spec.generation.to_string()),
    ]);
    metadata.extend(it.cluster_generation.map(|generation| ("cluster_generation", generation.to_string())));
    metadata.extend((!it.spec.is_bastion()).then(|| ("KubernetesCluster", it.cluster.to_owned())));
    let description = format!(
        "Create server {name}. Only kOps has its bootstrap data: kops update cluster --name {} --yes",
        it.cluster
    );
    let zone = names::zone(it.spec, index).map(String::from);
    Step::action(
        description,
        Action::CreateServer { name, index, zone, server_group: it.names.server_group.clone(), metadata },
    )
}

fn deletion(victim: &Instance, version: Microversion, awaits_replacement: bool) -> Planned<Step> {
    let call = Call::DeleteServer { id: plain_name(victim.server_id.unwrap_or_default())?, version };
    let description = format!("Delete server {}", victim.name);
    Ok(match awaits_replacement {
        true => Step::call(description + ", once kOps has created the missing ones", call)
            .only_if(Guard::ServersCreated),
        false => Step::call(description, call),
    })
}

/// The `surplus` highest indices, highest first. `staying` is sorted by index.
fn victims<'a>(staying: &[&'a Instance<'a>], surplus: usize) -> Planned<Vec<&'a Instance<'a>>> {
    if surplus == 0 {
        return Ok(Vec::new());
    }
    if let Some(unnamed) = staying.iter().find(|instance| instance.index.is_none()) {
        return Err(format!(
            "the name of server {} gives no index, so it is unclear which to delete",
            unnamed.name
        ));
    }
    let kept = staying.len().saturating_sub(surplus);
    // Twins are harmless only if both go.
    if let Some([one, other]) =
        staying.array_windows().take(kept).find(|[one, other]| one.index == other.index)
    {
        return Err(format!(
            "servers {} and {} have a duplicate index, so it is unclear which to delete",
            one.name, other.name
        ));
    }
    Ok(staying[kept..].iter().rev().copied().collect())
}
