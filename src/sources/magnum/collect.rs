//! Gathers Magnum's and Heat's documents with the `openstack` client.

use serde_json::Value;

use super::decode::{CLUSTER, NODE_GROUP, RESOURCE, STACK};
use super::documents::{CHECK_FAILED, MINIONS, index_of};
use crate::apis::collection::{ClientError, Collection, Host};
use crate::apis::openstack::client::{MAX_REASONS, OpenStack, text};
use crate::apis::openstack::is_uuid;
use crate::sources::collector::Collector;

#[derive(clap::Args)]
#[command(next_help_heading = "Magnum")]
pub struct MagnumCollector {
    /// Also collect the node groups of this Magnum cluster, with `openstack`
    #[arg(long, value_name = "NAME_OR_UUID", group = "openstack")]
    magnum_cluster: Option<String>,
}

impl Collector for MagnumCollector {
    fn is_requested(&self) -> bool {
        self.magnum_cluster.is_some()
    }

    fn is_useful_without_cluster(&self) -> bool {
        true
    }

    fn gather_groups(&self, host: &dyn Host, collection: &mut Collection) {
        if let Some(cluster) = &self.magnum_cluster {
            gather(host, collection, cluster);
        }
    }
}

pub fn for_hook(host: &dyn Host, collection: &mut Collection) -> anyhow::Result<()> {
    let cluster = host.required_variable("NODEGROUP_STATUS_MAGNUM_CLUSTER")?;
    gather(host, collection, &cluster);
    Ok(())
}

fn gather(host: &dyn Host, collection: &mut Collection, cluster: &str) {
    let client = OpenStack(host);
    let (cluster, rows) = match list_node_groups(client, cluster) {
        Ok(listing) => listing,
        Err(error) => return collection.mark_unknown(&NODE_GROUP, error),
    };
    collection.add(&CLUSTER, [&cluster]);
    collection.add(&NODE_GROUP, &rows);
    for row in rows.iter().filter(|row| row["role"] != "master") {
        if let Err(error) = gather_node_group(
            client,
            collection,
            text(&cluster, "uuid"),
            text(row, "uuid"),
        ) {
            collection.mark_unknown(&RESOURCE, error);
        }
    }
}

fn list_node_groups(client: OpenStack, cluster: &str) -> Result<(Value, Vec<Value>), ClientError> {
    let cluster = client.show("coe cluster show", &[cluster], CLUSTER.fields)?;
    let rows = client.list(
        "coe nodegroup list",
        &[text(&cluster, "uuid")],
        NODE_GROUP.fields,
    )?;
    // Every cluster has a master group, so an empty list is an error. It does not mean that all groups are gone.
    if rows.is_empty() {
        return Err(ClientError::new(
            "Magnum returned no node groups, although every cluster has a master group",
        ));
    }
    Ok((cluster, rows))
}

/// Adds either all of the group's stack or none of it, so that a failed call is not mistaken for an empty answer.
fn gather_node_group(
    client: OpenStack,
    collection: &mut Collection,
    cluster: &str,
    uuid: &str,
) -> Result<(), ClientError> {
    let group = client.show("coe nodegroup show", &[cluster, uuid], NODE_GROUP.fields)?;
    collection.add(&NODE_GROUP, [&group]);
    let stack_id = text(&group, "stack_id");
    // The Cluster API drivers have no Heat stack.
    if !is_uuid(stack_id) {
        return Ok(());
    }
    let stack = client.show("stack show", &[stack_id], STACK.fields)?;
    let mut minions_stack = None;
    let mut resources = match client.list("stack resource list -n 2", &[stack_id], RESOURCE.fields)
    {
        Ok(resources) => resources,
        // Heat answers 404 if it cannot load the stack of any one minion, for example while a deletion is stuck.
        Err(_) => {
            let mut resources = resources_of(client, &stack)?;
            resources.retain(|row| {
                row["resource_name"] == MINIONS || row["resource_status"] == CHECK_FAILED
            });
            let nested =
                client.show("stack show", &[minions_stack_id(&resources)], STACK.fields)?;
            resources.extend(resources_of(client, &nested)?);
            minions_stack = Some(nested);
            resources
        }
    };
    let mut shown = Vec::new();
    for name in failed_minions(&resources).into_iter().take(MAX_REASONS) {
        shown.push(client.show(
            "stack resource show",
            &[minions_stack_id(&resources), name],
            RESOURCE.fields,
        )?);
    }
    resources.extend(shown);
    collection.add(&STACK, [&stack].into_iter().chain(&minions_stack));
    collection.add(&RESOURCE, &resources);
    Ok(())
}

fn minions_stack_id(resources: &[Value]) -> &str {
    let root = resources.iter().find(|row| row["resource_name"] == MINIONS);
    root.map_or("", |root| text(root, "physical_resource_id"))
}

fn failed_minions(resources: &[Value]) -> Vec<&str> {
    let mut names = Vec::new();
    for row in resources {
        let name = text(row, "resource_name");
        let is_minion =
            text(row, "stack_name").contains("-kube_minions-") && index_of(name).is_some();
        if is_minion && text(row, "resource_status").ends_with("_FAILED") {
            names.push(name);
        }
    }
    names.sort_unstable();
    names
}

/// The client's flat list does not name its stack, so this adds the stack's name to each row.
fn resources_of(client: OpenStack, stack: &Value) -> Result<Vec<Value>, ClientError> {
    let mut rows = client.list("stack resource list", &[text(stack, "id")], RESOURCE.fields)?;
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.insert("stack_name".into(), stack["stack_name"].clone());
    }
    Ok(rows)
}
