//! The bindings that `--config` prints.

use serde_json::{Value, json};

use super::{Hook, Operator};
use crate::group::Source;
use crate::kind::{
    CHECKSUM_SECRET, Kind, MACHINE_NAMESPACE, MANAGED_BY, SOURCE_LABEL, ZONE_SECRET,
};

/// With every binding in one group, even the first run has all its snapshots.
const GROUP: &str = "status";

impl Hook {
    pub fn config(&self, operator: Operator) -> Value {
        let mut config = json!({
            "configVersion": "v1",
            "settings": {"executionMinInterval": "1s", "executionBurst": 5},
        });
        if !self.is_enabled {
            return config;
        }
        config["kubernetes"] = self
            .bound_kinds()
            .into_iter()
            .map(|kind| self.binding(kind))
            .collect();
        // Nothing else notices the end of a new node's grace, or a change in OpenStack or in a file.
        config["schedule"] = json!([{"name": "schedule", "crontab": self.schedule, "group": GROUP, "queue": self.queue()}]);
        if operator == Operator::Addon {
            config["afterHelm"] = json!(10);
        }
        config
    }

    fn queue(&self) -> String {
        match self.source {
            Source::Deckhouse => "/modules/node-manager/update_ngs_statuses".into(),
            source => format!("nodegroup-status-{}", source.name()),
        }
    }

    fn binding(&self, kind: Kind) -> Value {
        let (api_version, filter, mut binding) = self.watch(kind);
        let fields = json!({
            "name": kind.binding(),
            "apiVersion": api_version,
            "kind": kind.type_name(),
            "group": GROUP,
            "queue": self.queue(),
            "keepFullObjectsInMemory": false,
            "waitForSynchronization": false,
            "jqFilter": compact(&[include_str!("filters/prelude.jq"), filter].concat()),
        });
        if let (Some(binding), Value::Object(fields)) = (binding.as_object_mut(), fields) {
            binding.extend(fields);
        }
        // A run of these calls OpenStack several times, so only the schedule may start one.
        if matches!(self.source, Source::Magnum | Source::Kops) {
            binding["executeHookOnEvent"] = json!([]);
        }
        binding
    }

    /// The API version, the jq filter and the selectors. A filter prunes without reshaping, so that one
    /// decoder serves hooks and dumps, and drops whatever changes with every heartbeat.
    fn watch(&self, kind: Kind) -> (String, &'static str, Value) {
        const MCM: &str = "machine.sapcloud.io/v1alpha1";
        let capi = format!(
            "cluster.x-k8s.io/{}",
            self.capi_version.as_deref().unwrap_or_default()
        );
        let within = |namespace: &str| json!({"nameSelector": {"matchNames": [namespace]}});
        let machines = json!({"namespace": within(MACHINE_NAMESPACE)});
        let secret = |(namespace, name)| json!({"namespace": within(namespace), "nameSelector": {"matchNames": [name]}});
        let labelled = |namespace: &str, labels| json!({"namespace": within(namespace), "labelSelector": {"matchLabels": labels}});
        let is_deckhouse = self.source == Source::Deckhouse;
        let (api_version, filter, selectors) = match kind {
            Kind::NodeGroup => ("deckhouse.io/v1", include_str!("filters/ngs.jq"), json!({})),
            Kind::Node if is_deckhouse => {
                let has_group = json!({"key": "node.deckhouse.io/group", "operator": "Exists"});
                (
                    "v1",
                    include_str!("filters/nodes.jq"),
                    json!({"labelSelector": {"matchExpressions": [has_group]}}),
                )
            }
            Kind::Node => ("v1", include_str!("filters/other_nodes.jq"), json!({})),
            Kind::McmDeployment => (MCM, include_str!("filters/mds.jq"), machines),
            Kind::McmMachine => (MCM, include_str!("filters/instances.jq"), machines),
            Kind::CapiDeployment => (&*capi, include_str!("filters/capi_mds.jq"), machines),
            Kind::CapiMachine => (&*capi, include_str!("filters/capi_instances.jq"), machines),
            Kind::ZoneSecret => (
                "v1",
                include_str!("filters/zones_count.jq"),
                secret(ZONE_SECRET),
            ),
            Kind::ChecksumSecret => (
                "v1",
                include_str!("filters/with_data.jq"),
                secret(CHECKSUM_SECRET),
            ),
            Kind::ManagedNode => (
                "nodemanager.aldunelabs.com/v1alpha1",
                include_str!("filters/managed_nodes.jq"),
                json!({}),
            ),
            Kind::StatusMap => {
                let labels = json!({MANAGED_BY.0: MANAGED_BY.1, SOURCE_LABEL: self.source.name()});
                (
                    "v1",
                    include_str!("filters/with_data.jq"),
                    labelled(&self.namespace, labels),
                )
            }
            _ => {
                let namespace = if is_deckhouse {
                    "default"
                } else {
                    &self.namespace
                };
                (
                    "events.k8s.io/v1",
                    include_str!("filters/events.jq"),
                    labelled(namespace, json!({MANAGED_BY.0: MANAGED_BY.1})),
                )
            }
        };
        (api_version.into(), filter, selectors)
    }
}

/// The operator keeps a copy of the filter's text with every object.
fn compact(filter: &str) -> String {
    filter
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ")
}
