//! The step that creates a server group, and the step that describes a missing server for kOps to create.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Microversion, Run};
use crate::apis::openstack;
use crate::plan::shell::call;
use crate::plan::{Plan, Planned, Script, Step, plain_name};
use crate::sources::kops::group::KopsGroup;
use crate::sources::kops::names;
use crate::sources::kops::nova::{self, SERVER_GROUP};
use crate::sources::kops::specs::Role;
use crate::text::shell_word;

impl Run<'_> {
    pub(super) fn add_server_group(&mut self, plan: &mut Plan, kops: &KopsGroup) -> Planned<()> {
        let (name, policy) = (&kops.names.server_group, &kops.spec.policy);
        match kops.server_groups.len() {
            0 => {}
            1 => return Ok(()),
            several => {
                return Err(format!(
                    "{several} server groups are called {name}, but kOps needs exactly one; \
                     check `openstack server group list`"
                ));
            }
        }
        if !nova::is_listed(self.snapshot, &SERVER_GROUP) {
            return Err(format!(
                "the input is incomplete: it has no list of server groups; add the output of `{}`",
                SERVER_GROUP.command()
            ));
        }
        if !matches!(
            policy.strip_prefix("soft-").unwrap_or(policy),
            "affinity" | "anti-affinity"
        ) {
            return Err(format!(
                "Nova has no server group policy {policy:?}; check the annotation \
                 openstack.kops.io/serverGroupAffinity"
            ));
        }
        if policy.starts_with("soft-") && self.version < Microversion::SOFT_POLICIES {
            return Err(format!(
                "the policy {policy} needs compute microversion {} or later; check \
                 --compute-api-version",
                Microversion::SOFT_POLICIES
            ));
        }
        if kops.group.machine_count() > 0 {
            plan.warnings.push(format!(
                "the existing servers will stay outside server group {name}, because Nova \
                 cannot add a server to a group after creating it"
            ));
        }
        if self.new_server_groups.insert(name.clone()) {
            plan.steps
                .push(server_group(plain_name(name)?, policy, self.version));
        }
        Ok(())
    }
}

fn server_group(name: &str, policy: &str, version: Microversion) -> Step {
    let group = if version >= Microversion::SINGLE_POLICY {
        json!({"name": name, "policy": policy})
    } else {
        json!({"name": name, "policies": [policy]})
    };
    let version = version.to_string();
    let body = json!({"server_group": group});
    let request = openstack::request(
        "compute",
        &version,
        "POST",
        "/os-server-groups".into(),
        body,
    );
    Step::request(
        format!("Create server group {name}"),
        request,
        call("create_server_group", [&version, policy, name]),
    )
}

pub fn server(kops: &KopsGroup, index: u32) -> Step {
    let name = kops.names.logical(index);
    let description = format!(
        "Create server {name}. Only kOps has its bootstrap data; preview its changes with: \
         kops update cluster --name {}",
        shell_word(kops.cluster_name)
    );
    let action = json!({
        "action": "create-server",
        "name": name,
        "index": index,
        "zone": names::zone(kops.spec, index),
        "serverGroup": kops.names.server_group,
        "metadata": metadata(kops, &name),
    });
    Step::action(description, action, Script::LeftToDo)
}

fn metadata(kops: &KopsGroup, logical_name: &str) -> BTreeMap<&'static str, String> {
    let spec = kops.spec;
    let mut metadata = BTreeMap::from([
        ("k8s", kops.cluster_name.to_owned()),
        ("KopsInstanceGroup", spec.name.clone()),
        ("kops.k8s.io_instancegroup", spec.name.clone()),
        ("KopsName", logical_name.to_owned()),
        ("ig_generation", spec.generation.unwrap_or(0).to_string()),
    ]);
    if spec.role() == Role::Bastion {
        metadata.insert("KopsRole", "Bastion".into());
        metadata.insert("k8s.io_role_bastion", "1".into());
    } else {
        metadata.insert("KopsRole", "Node".into());
        metadata.insert("k8s.io_role_node", "1".into());
        metadata.insert("KubernetesCluster", kops.cluster_name.to_owned());
    }
    if let Some(cluster) = kops.cluster {
        metadata.insert(
            "cluster_generation",
            cluster.generation.unwrap_or(0).to_string(),
        );
        // If kOps did not create the network, it asks Neutron for the network's name, which the input does not have.
        if !cluster.has_network_id {
            metadata.insert("KopsNetwork", kops.cluster_name.to_owned());
        }
    }
    metadata
}
