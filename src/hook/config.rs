//! The bindings that `--config` prints.

use serde_json::{Value, json};

use super::{Hook, METRICS_BINDING, Mode, Operator, Watch};
use crate::apis::kubernetes::{NODE, STATUS_MAP};
use crate::model::{MANAGED_BY_LABEL, OWN_NAME, Scope, StatusMap};
use crate::pipeline::{self, catalog};

/// All bindings are in one group, so that even the first run gets every snapshot.
const GROUP: &str = "status";

impl Hook {
    pub fn config(&self, operator: Operator, mode: Mode) -> Value {
        let mut config = json!({
            "configVersion": "v1",
            "settings": {"executionMinInterval": "1s", "executionBurst": 5},
        });
        if !self.is_enabled {
            return config;
        }
        config["kubernetes"] = self
            .watches
            .iter()
            .map(|watch| self.binding(watch))
            .collect();
        // No Kubernetes event marks the end of a new node's grace period, or a change in OpenStack or in a file.
        let mut schedules = vec![
            json!({"name": "schedule", "crontab": self.schedule, "group": GROUP, "queue": self.spec.queue, "allowFailure": true}),
        ];
        if let (Some(crontab), Mode::Write) = (&self.metrics_schedule, mode) {
            // This binding needs its own queue. In the main queue, its run would be merged with a run that writes.
            schedules.push(json!({
                "name": METRICS_BINDING,
                "crontab": crontab,
                "queue": format!("{}-metrics", self.spec.queue),
                "includeSnapshotsFrom": Vec::from_iter(self.watches.iter().map(|watch| watch.kind.binding)),
                "allowFailure": true,
            }));
        }
        config["schedule"] = json!(schedules);
        if operator == Operator::Addon {
            config["afterHelm"] = json!(10);
        }
        config
    }

    fn binding(&self, watch: &Watch) -> Value {
        let mut binding = self.selectors(watch);
        binding["name"] = json!(watch.kind.binding);
        binding["apiVersion"] = json!(watch.resource.api_version(watch.version));
        binding["kind"] = json!(watch.resource.kind);
        binding["group"] = json!(GROUP);
        binding["queue"] = json!(self.spec.queue);
        // Without this, one rejected operation makes the whole queue back off. The next run retries it anyway.
        binding["allowFailure"] = json!(true);
        binding["keepFullObjectsInMemory"] = json!(false);
        binding["waitForSynchronization"] = json!(false);
        binding["jqFilter"] = json!(catalog::hook_fields(self.source, watch.kind).jq_filter());
        if self.spec.calls_openstack {
            binding["executeHookOnEvent"] = json!([]);
        }
        binding
    }

    fn selectors(&self, watch: &Watch) -> Value {
        let named = |name: &str| json!({"matchNames": [name]});
        let within = |namespace: &str| json!({"nameSelector": named(namespace)});
        match watch.resource.scope {
            Scope::Cluster | Scope::AllNamespaces => match self.spec.node_label {
                Some(key) if *watch.kind == NODE => {
                    json!({"labelSelector": {"matchExpressions": [{"key": key, "operator": "Exists"}]}})
                }
                _ => json!({}),
            },
            // The hook watches all namespaces, and the decoder ignores the excluded one.
            Scope::OtherNamespaces(_) => json!({}),
            Scope::UsuallyNamed(name) => json!({"nameSelector": named(name)}),
            Scope::Namespace(namespace) => json!({"namespace": within(namespace)}),
            Scope::Named { namespace, name } => {
                json!({"namespace": within(namespace), "nameSelector": named(name)})
            }
            Scope::Own { namespace } => {
                let mut labels = json!({MANAGED_BY_LABEL: OWN_NAME});
                if *watch.kind == STATUS_MAP {
                    labels[StatusMap::SOURCE_LABEL] = json!(self.source.name());
                }
                // An Event is in the same namespace as the object that it is about.
                let namespace = match namespace {
                    Some(namespace) if !pipeline::stores_status_maps(self.source) => namespace,
                    _ => &self.namespace,
                };
                json!({"namespace": within(namespace), "labelSelector": {"matchLabels": labels}})
            }
        }
    }
}
