//! Decodes a Node, with the marks that any of the sources may have left on it.

use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::decoders::Decoded;
use super::meta::{Condition, Meta};
use super::quantity;
use crate::decode::{DecodeError, Json, Raw, Str};
use crate::snapshot::{Node, Owner, Record, UpdateMarks, VsphereMarks};
use crate::text::non_empty;

pub const CONTROL_PLANE_KEYS: [&str; 2] = [
    "node-role.kubernetes.io/master",
    "node-role.kubernetes.io/control-plane",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire<'a> {
    #[serde(borrow)]
    metadata: Meta<'a, Labels, Annotations>,
    spec: Spec<'a>,
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    #[serde(rename = "node.deckhouse.io/group")]
    deckhouse_group: String,
    #[serde(rename = "magnum.openstack.org/nodegroup")]
    magnum_group: String,
    #[serde(rename = "kops.k8s.io/instancegroup")]
    kops_group: String,
    #[serde(rename = "cluster.autoscaler.nodegroup/name")]
    vsphere_group: String,
    #[serde(rename = "topology.kubernetes.io/zone")]
    zone: String,
    #[serde(rename = "node-role.kubernetes.io/master")]
    master: Option<IgnoredAny>,
    #[serde(rename = "node-role.kubernetes.io/control-plane")]
    control_plane: Option<IgnoredAny>,
}

#[derive(Default)]
struct Annotations {
    checksum: String,
    update: UpdateMarks,
    made_by_cluster_api: bool,
    kops_needs_update: bool,
    vsphere: Option<Box<VsphereMarks>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    #[serde(rename = "providerID")]
    provider_id: String,
    unschedulable: bool,
    #[serde(borrow)]
    taints: Vec<Taint<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Taint<'a> {
    #[serde(borrow)]
    key: Str<'a>,
    effect: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    #[serde(borrow)]
    conditions: Vec<Raw<'a>>,
    /// Only vSphere needs them.
    addresses: Option<Raw<'a>>,
    capacity: Capacity<'a>,
    node_info: NodeInfo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address<'a> {
    #[serde(borrow)]
    r#type: Str<'a>,
    address: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Capacity<'a> {
    #[serde(borrow)]
    cpu: Option<Raw<'a>>,
    memory: Option<Raw<'a>>,
    ephemeral_storage: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    kubelet_version: String,
}

pub fn decode(json: &Json) -> Decoded {
    let mut wire: Wire = json.parse()?;
    let vsphere = vsphere_marks(json, &mut wire)?;
    let Wire {
        mut metadata,
        spec,
        status,
    } = wire;
    let ready = ready_condition(json, &status.conditions)?;
    let ready = ready.as_ref();
    let has_taint = |key| spec.taints.iter().any(|taint| taint.key.is(key));
    let mut addresses = Vec::new();
    if let (Some(raw), "") = (status.addresses, metadata.labels.deckhouse_group.as_str()) {
        let listed: Vec<Address> = json.part(raw).parse().unwrap_or_default();
        addresses.extend(
            listed
                .into_iter()
                .filter(|it| it.r#type.0.ends_with("IP"))
                .map(|it| it.address.0.into_owned()),
        );
    }
    Ok(Record::Node(Box::new(Node {
        addresses,
        name: metadata.take_name()?,
        uid: metadata.uid.0.into(),
        created: metadata.creation_timestamp.0,
        deleting_since: metadata.deletion_timestamp.0,
        zone: non_empty(metadata.labels.zone),
        ready: ready.is_some_and(|ready| ready.status.is_true()),
        ready_changed: ready.map_or(Ok(None), Condition::changed)?,
        heartbeat: ready.map_or(Ok(None), Condition::heartbeat)?,
        cordoned: spec.unschedulable,
        doomed: has_taint("ToBeDeletedByClusterAutoscaler"),
        powered_off: has_taint("node.cloudprovider.kubernetes.io/shutdown"),
        provider_id: if holds_secret(&spec.provider_id) {
            String::new()
        } else {
            spec.provider_id
        },
        control_plane: metadata
            .labels
            .master
            .or(metadata.labels.control_plane)
            .is_some(),
        kubelet_version: status.node_info.kubelet_version,
        cpus: status.capacity.cpu.and_then(quantity::cores),
        memory_mb: status.capacity.memory.and_then(quantity::mebibytes),
        deckhouse_group: non_empty(metadata.labels.deckhouse_group),
        checksum: metadata.annotations.checksum,
        update: metadata.annotations.update,
        made_by_cluster_api: metadata.annotations.made_by_cluster_api,
        magnum_group: non_empty(metadata.labels.magnum_group),
        kops_group: non_empty(metadata.labels.kops_group),
        kops_needs_update: metadata.annotations.kops_needs_update,
        vsphere,
    })))
}

/// A Node has many conditions, so only those that could be this one are decoded.
fn ready_condition<'a>(
    json: &Json<'a>,
    conditions: &[Raw<'a>],
) -> Result<Option<Condition<'a>>, DecodeError> {
    static READY: LazyLock<Finder> = LazyLock::new(|| Finder::new("Ready"));
    for (index, &raw) in conditions.iter().enumerate() {
        let is_plain_object = raw.0.starts_with(b"{") && memchr::memchr(b'\\', raw.0).is_none();
        if is_plain_object && READY.find(raw.0).is_none() {
            continue;
        }
        let condition: Condition = json
            .part(raw)
            .parse()
            .map_err(|error| error.under(&format!("status.conditions[{index}]")))?;
        if condition.r#type.is("Ready") {
            return Ok(Some(condition));
        }
    }
    Ok(None)
}

/// Older vSphere autoscalers use their service secret as the provider ID's scheme.
pub fn holds_secret(provider_id: &str) -> bool {
    provider_id.contains("/object?")
}

fn vsphere_marks<'a>(
    json: &Json<'a>,
    wire: &mut Wire<'a>,
) -> Result<Option<Box<VsphereMarks>>, DecodeError> {
    let marks = wire.metadata.annotations.vsphere.take();
    let annotated = marks
        .as_ref()
        .and_then(|marks| non_empty(marks.group.clone()));
    let group_annotated = annotated.is_some();
    let Some(group) = annotated.or(non_empty(std::mem::take(
        &mut wire.metadata.labels.vsphere_group,
    ))) else {
        return Ok(None);
    };
    let addresses = wire
        .status
        .addresses
        .map_or(Ok(Vec::new()), |raw| json.part(raw).parse());
    let addresses: Vec<Address> = addresses.map_err(|error| error.under("status.addresses"))?;
    let internal = addresses
        .iter()
        .find(|address| address.r#type.is("InternalIP"));
    let repels = |taint: &Taint| {
        taint.effect.is("NoSchedule") && CONTROL_PLANE_KEYS.contains(&&*taint.key.0)
    };
    Ok(Some(Box::new(VsphereMarks {
        managed_node: wire.metadata.owner("ManagedNode").map(|owner| Owner {
            name: owner.name.0.to_string(),
            uid: owner.uid.0.to_string(),
        }),
        address: internal.map(|internal| internal.address.0.to_string()),
        disk_mb: wire
            .status
            .capacity
            .ephemeral_storage
            .and_then(quantity::mebibytes),
        allows_deployment: !wire.spec.taints.iter().any(repels),
        group,
        group_annotated,
        ..*marks.unwrap_or_default()
    })))
}

impl Annotations {
    const PREFIXES: [&str; 6] = [
        "node.deckhouse.io/configuration-checksum",
        "update.node.deckhouse.io",
        "cluster.x-k8s.io/owner-kind",
        "kops.k8s.io/needs-update",
        "cluster.autoscaler.nodegroup/",
        "cluster-autoscaler.kubernetes.io/scale-down-disabled",
    ];

    fn vsphere(&mut self) -> &mut VsphereMarks {
        self.vsphere.get_or_insert_default()
    }

    fn set(&mut self, key: &str, value: &str) {
        let flag = || Some(matches!(value, "1" | "t" | "T" | "TRUE" | "true" | "True"));
        self.update.any |= key.starts_with("update.node.deckhouse.io");
        match key {
            "node.deckhouse.io/configuration-checksum" => self.checksum = value.into(),
            "update.node.deckhouse.io/waiting-for-approval" => {
                self.update.waiting_for_approval = true
            }
            "update.node.deckhouse.io/approved" => self.update.approved = true,
            "update.node.deckhouse.io/disruption-required" => {
                self.update.disruption_required = true
            }
            "update.node.deckhouse.io/disruption-approved" => {
                self.update.disruption_approved = true
            }
            "update.node.deckhouse.io/draining" => self.update.draining = true,
            "update.node.deckhouse.io/drained" => self.update.drained = true,
            "cluster.x-k8s.io/owner-kind" => self.made_by_cluster_api = true,
            "kops.k8s.io/needs-update" => self.kops_needs_update = true,
            "cluster.autoscaler.nodegroup/name" => self.vsphere().group = value.into(),
            "cluster.autoscaler.nodegroup/node-index" => self.vsphere().index = value.parse().ok(),
            "cluster.autoscaler.nodegroup/autoprovision" => self.vsphere().autoprovision = flag(),
            "cluster.autoscaler.nodegroup/managed" => self.vsphere().managed = flag(),
            "cluster.autoscaler.nodegroup/instance-id" => {
                self.vsphere().instance_id = non_empty(value.into())
            }
            "cluster-autoscaler.kubernetes.io/scale-down-disabled" => {
                self.vsphere().scale_down_disabled = flag()
            }
            _ => {}
        }
    }
}

// By hand, because any key with a certain prefix counts.
impl<'de> Deserialize<'de> for Annotations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Annotations {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("annotations")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(Str(key)) = entries.next_key()? {
            if !Self::PREFIXES.iter().any(|prefix| key.starts_with(prefix)) {
                entries.next_value::<IgnoredAny>()?;
            } else if let Some(Str(value)) = entries.next_value()? {
                self.set(&key, &value);
            }
        }
        Ok(self)
    }
}
