//! Decodes a NodeClaim.

use serde::Deserialize;

use super::launch;
use super::names::{POOL_LABEL, pool_in_name, resource};
use super::pool::TemplateHash;
use crate::apis::kubernetes::meta::{
    CONDITION_KEYS, Condition, Document, LIFETIME, Meta, TYPE, condition, true_since,
};
use crate::apis::kubernetes::tags::RawTags;
use crate::decode::{DecodeError, Json};
use crate::failure::{Failure, Operation, quotable};
use crate::fields::Field::{Part, Values};
use crate::model::{
    Decoded, DeletionStage, IfBroken, Kind, MachineState, Member, Node, Object, Reason, StatusField,
};
use crate::text::non_empty;
use crate::time::{self, Stamp, Time};

const DEADLINE_ANNOTATION: &str = "karpenter.sh/nodeclaim-termination-timestamp";
/// The reason of a condition that Karpenter has not evaluated yet.
const NOT_EVALUATED: &str = "AwaitingReconciliation";

pub static CLAIM: Kind = Kind {
    fields: &[
        TYPE,
        LIFETIME,
        Part(
            "metadata",
            &[
                Values(&["name"]),
                Part("labels", &[Values(&[POOL_LABEL, Node::ZONE_LABEL])]),
                Part(
                    "annotations",
                    &[
                        Values(&TemplateHash::ANNOTATIONS),
                        Values(&[DEADLINE_ANNOTATION]),
                    ],
                ),
            ],
        ),
        Part("spec", &[Values(&["terminationGracePeriod"])]),
        Part(
            "status",
            &[
                Values(&["providerID", "nodeName"]),
                Part("conditions", &[Values(CONDITION_KEYS)]),
            ],
        ),
    ],
    if_broken: IfBroken::SkipGroupNamedBy(pool_of_broken),
    unknown_without: &[
        StatusField::Instances,
        StatusField::UpToDate,
        StatusField::Failures,
    ],
    ..Kind::object(
        "karpenter_node_claims",
        "NodeClaims",
        resource("NodeClaim", "nodeclaims"),
        decode,
    )
};

/// A member of a pool's group, and the NodeClaim that it was made from.
pub type Row<'a> = (&'a Member<'a>, &'a NodeClaim);

#[derive(Debug, Default)]
pub struct NodeClaim {
    pub name: String,
    /// This is empty for a NodeClaim that somebody has created by hand.
    pub pool: String,
    pub template_hash: TemplateHash,
    pub zone: Option<String>,
    pub provider_id: String,
    pub node_name: String,
    pub created: Option<Time>,
    pub deleting_since: Option<Time>,
    pub is_launched: bool,
    pub is_initialized: bool,
    /// The reason of the condition `Drifted`, such as `AMIDrift`.
    pub drift: Option<Reason>,
    /// Why Karpenter has chosen to remove the node, such as `Underutilized`.
    pub disruption_reason: Option<String>,
    pub is_consolidatable: bool,
    /// With `spec.terminationGracePeriod`, neither a PodDisruptionBudget nor a pod's annotation holds drift up.
    pub has_grace_period: bool,
    pub failure: Option<Box<Failure>>,
    /// What the NodeClaim's start or its deletion is waiting for.
    pub reasons: Vec<Reason>,
    pub deletion_stage: Option<DeletionStage>,
}

impl NodeClaim {
    pub fn state(&self) -> MachineState {
        match self.deleting_since {
            Some(_) => MachineState::Deleting,
            None if self.is_initialized => MachineState::Running,
            None => MachineState::Creating,
        }
    }

    /// Returns the name of the NodeClaim's group. A NodeClaim without a pool is a group of its own.
    pub fn group(&self) -> &str {
        if self.pool.is_empty() {
            &self.name
        } else {
            &self.pool
        }
    }
}

type Wire<'a> = Document<Meta<'a, RawTags<'a>, RawTags<'a>>, Spec, Status<'a>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    termination_grace_period: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    #[serde(rename = "providerID")]
    provider_id: String,
    node_name: String,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    let name = metadata.take_name()?;
    let (labels, annotations) = (
        metadata.labels.as_labels(json),
        metadata.annotations.as_annotations(json),
    );
    let conditions = &status.conditions;
    let holds = |name| condition(conditions, name).is_some_and(Condition::is_true);
    let mut claim = NodeClaim {
        pool: labels.text(POOL_LABEL)?,
        template_hash: TemplateHash::of(&annotations)?,
        zone: non_empty(labels.text(Node::ZONE_LABEL)?),
        created: metadata.creation_timestamp.time(),
        deleting_since: metadata.deletion_timestamp.time(),
        is_launched: holds("Launched") || !status.provider_id.is_empty(),
        is_initialized: holds("Initialized") && refused_registration(conditions).is_none(),
        drift: drift(conditions)?,
        disruption_reason: condition(conditions, "DisruptionReason")
            .filter(|own| own.is_true())
            .map(|own| quotable(&own.reason)),
        is_consolidatable: holds("Consolidatable"),
        has_grace_period: !spec.termination_grace_period.is_empty(),
        provider_id: status.provider_id,
        node_name: status.node_name,
        name,
        ..NodeClaim::default()
    };
    match claim.state() {
        MachineState::Creating => {
            claim.failure = start_failure(&claim.name, conditions)?.map(Box::new);
            claim.reasons.extend(initialization_wait(conditions)?);
        }
        MachineState::Deleting => {
            claim.deletion_stage = deletion_stage(conditions);
            claim
                .reasons
                .extend(deadline(&annotations.text(DEADLINE_ANNOTATION)?));
        }
        MachineState::Running | MachineState::Stopped => {}
    }
    let weight = 2 + claim.failure.as_deref().map_or(0, Failure::weight);
    Ok(Some(
        Object::new(claim.name.clone(), claim).weighing(weight),
    ))
}

fn pool_of_broken(json: &Json) -> Option<String> {
    let name = json.text_at(&["metadata", "name"])?;
    json.text_at(&["metadata", "labels", POOL_LABEL])
        .or_else(|| Some(pool_in_name(&name).into()))
}

/// Karpenter removes the condition `Drifted` instead of setting it to False.
fn drift(conditions: &[Condition]) -> Result<Option<Reason>, DecodeError> {
    let Some(drifted) = condition(conditions, "Drifted").filter(|own| own.is_true()) else {
        return Ok(None);
    };
    Ok(Some(Reason {
        text: quotable(&drifted.reason),
        is_failure: false,
        since: true_since(Some(drifted))?,
    }))
}

/// A launch that has failed leaves `Launched` Unknown, as does one that has not begun. Only the reason differs.
fn start_failure(name: &str, conditions: &[Condition]) -> Result<Option<Failure>, DecodeError> {
    if let Some(launched) = condition(conditions, "Launched")
        && !launched.is_true()
        && !matches!(&*launched.reason, "" | NOT_EVALUATED)
    {
        return launch::failure_of(name, launched).map(Some);
    }
    match refused_registration(conditions) {
        Some(refusal) => Ok(Some(Failure::new(
            name,
            Operation::Create,
            refusal.explanation(),
            refusal.changed()?,
        ))),
        None => Ok(None),
    }
}

/// In v1beta1, `Registered` is also False while the NodeClaim only waits for its Node.
fn refused_registration<'c, 'a>(conditions: &'c [Condition<'a>]) -> Option<&'c Condition<'a>> {
    let is_wait = |reason: &str| {
        matches!(
            reason,
            "" | "NodeNotFound" | "NodeNotLaunched" | NOT_EVALUATED
        )
    };
    condition(conditions, "Registered").filter(|own| own.is_false() && !is_wait(&own.reason))
}

/// `Registered` is not quoted, because its ordinary text reads like that of a node which has failed to join.
fn initialization_wait(conditions: &[Condition]) -> Result<Option<Reason>, DecodeError> {
    let is_registered = condition(conditions, "Registered").is_some_and(Condition::is_true);
    match condition(conditions, "Initialized")
        .filter(|own| is_registered && own.reason != NOT_EVALUATED)
    {
        Some(initialized) => Ok(initialized.as_reason()?.map(|reason| Reason {
            is_failure: false,
            ..reason
        })),
        None => Ok(None),
    }
}

fn deletion_stage(conditions: &[Condition]) -> Option<DeletionStage> {
    let is_open =
        |name| condition(conditions, name).is_some_and(|own| !own.is_true() && !own.is_false());
    if condition(conditions, "InstanceTerminating").is_some_and(Condition::is_true) {
        Some(DeletionStage::Provider)
    } else if is_open("VolumesDetached") {
        Some(DeletionStage::Volumes)
    } else {
        is_open("Drained").then_some(DeletionStage::Drain)
    }
}

fn deadline(annotation: &str) -> Option<Reason> {
    let deadline = Stamp::parse(annotation).ok()?.time()?;
    Some(Reason {
        text: format!(
            "terminationGracePeriod ends at {}, and Karpenter then deletes the remaining pods",
            time::format(deadline)
        ),
        is_failure: false,
        since: None,
    })
}
