//! Gathers kOps's objects and Nova's servers with the `kops` and `openstack` clients.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::nova::{SERVER, SERVER_GROUP};
use super::other_cloud::is_other_cloud;
use super::specs::{CLUSTER, CLUSTER_LABEL, INSTANCE_GROUP};
use crate::apis::collection::{ClientError, Collection, Host};
use crate::apis::openstack::client::{MAX_REASONS, OpenStack, text};
use crate::fields::Fields;
use crate::input;
use crate::sources::collector::Collector;

#[derive(clap::Args)]
#[command(next_help_heading = "kOps")]
pub struct KopsCollector {
    /// Also collect the instance groups of this kOps cluster with `kops`, and on OpenStack its servers with `openstack`
    #[arg(long, value_name = "NAME", group = "openstack")]
    kops_cluster: Option<String>,
    /// Read the Cluster and its InstanceGroups from this JSON or YAML file, instead of running `kops`
    #[arg(long, value_name = "FILE", requires = "kops_cluster")]
    kops_spec: Option<PathBuf>,
}

impl Collector for KopsCollector {
    fn is_requested(&self) -> bool {
        self.kops_cluster.is_some()
    }

    fn is_useful_without_cluster(&self) -> bool {
        true
    }

    fn gather_groups(&self, host: &dyn Host, collection: &mut Collection) {
        if let Some(cluster) = &self.kops_cluster {
            gather(host, collection, cluster, self.kops_spec.as_deref());
        }
    }
}

pub fn for_hook(host: &dyn Host, collection: &mut Collection) -> anyhow::Result<()> {
    let cluster = host.required_variable("NODEGROUP_STATUS_KOPS_CLUSTER")?;
    let spec = host.variable("NODEGROUP_STATUS_KOPS_SPEC");
    gather(host, collection, &cluster, spec.as_deref().map(Path::new));
    Ok(())
}

fn gather(host: &dyn Host, collection: &mut Collection, cluster: &str, spec: Option<&Path>) {
    match objects_of(host, cluster, spec) {
        Ok(objects) => {
            let of_kind =
                |kind: &'static str| objects.iter().filter(move |object| object["kind"] == kind);
            let clusters = Vec::from_iter(of_kind("Cluster").map(pruned_cluster));
            collection.add(&CLUSTER, &clusters);
            let fields = Fields::of(INSTANCE_GROUP.fields);
            collection.add(
                &INSTANCE_GROUP,
                &Vec::from_iter(of_kind("InstanceGroup").map(|group| fields.prune(group))),
            );
            if clusters
                .iter()
                .any(|own| is_other_cloud(text(&own["spec"], "cloudProvider")))
            {
                return;
            }
        }
        Err(error) => collection.mark_unknown(&INSTANCE_GROUP, error),
    }
    let client = OpenStack(host);
    collection.add_outcome(
        &SERVER_GROUP,
        client.list("server group list --long", &[], SERVER_GROUP.fields),
    );
    collection.add_outcome(&SERVER, servers(client, cluster));
}

fn servers(client: OpenStack, cluster: &str) -> Result<Vec<Value>, ClientError> {
    let mut rows = client.list("server list --long", &[], SERVER.fields)?;
    // Version 6.0 of the client reads only one page, and no value of `--limit` means "all" in both 6.0 and 10. So we
    // request the pages ourselves.
    while let Some(last) = rows.last().cloned() {
        let page = client.list(
            "server list --long --marker",
            &[text(&last, "ID")],
            SERVER.fields,
        )?;
        match page.last() {
            None => break,
            Some(next) if next["ID"] == last["ID"] => {
                return Err(ClientError::new(
                    "Nova returned the same page of servers twice",
                ));
            }
            Some(_) => rows.extend(page),
        }
    }
    let has_failed = |row: &&Value| {
        row["Status"] == "ERROR"
            && row["Properties"]["k8s"]
                .as_str()
                .is_none_or(|own| own == cluster)
    };
    let mut shown = Vec::new();
    for row in rows.iter().filter(has_failed).take(MAX_REASONS) {
        shown.push(client.show("server show", &[text(row, "ID")], SERVER.fields)?);
    }
    rows.extend(shown);
    Ok(rows)
}

/// Returns the Cluster and its InstanceGroups, which are kept in kOps's state store and not in the cluster.
fn objects_of(
    host: &dyn Host,
    cluster: &str,
    spec: Option<&Path>,
) -> Result<Vec<Value>, ClientError> {
    let get = |kind| {
        host.run(
            "kops",
            &["get", kind, &format!("--name={cluster}"), "-o", "json"],
        )
    };
    let texts = match spec {
        Some(path) => vec![
            host.read_file(path)
                .map_err(|error| ClientError::new(format!("{}: {error}", path.display())))?,
        ],
        None => vec![get("cluster")?, get("instancegroups")?],
    };
    let mut objects = Vec::new();
    for text in texts {
        for mut document in input::documents(&text)
            .map_err(|error| ClientError::new(format!("cannot parse kOps's objects: {error:#}")))?
        {
            match document
                .get_mut("items")
                .map(Value::take)
                .unwrap_or(document)
            {
                Value::Array(entries) => objects.extend(entries),
                object => objects.push(object),
            }
        }
    }
    objects.retain(|object| match object["kind"].as_str() {
        Some("Cluster") => object["metadata"]["name"] == cluster,
        _ => object["metadata"]["labels"][CLUSTER_LABEL]
            .as_str()
            .is_none_or(|own| own == cluster),
    });
    // Every cluster has an InstanceGroup for its control plane. So an empty list means that the name or the file is
    // wrong, and not that all groups are gone.
    if !objects
        .iter()
        .any(|object| object["kind"] == "InstanceGroup")
    {
        return Err(ClientError::new(format!(
            "found no InstanceGroup of the kOps cluster {cluster}; check the cluster's name"
        )));
    }
    Ok(objects)
}

/// In v1alpha3, `spec.cloudProvider` has the provider's settings under the provider's name. We keep only the name.
fn pruned_cluster(cluster: &Value) -> Value {
    let mut pruned = Fields::of(CLUSTER.fields).prune(cluster);
    if let Some(provider @ Value::Object(_)) = pruned.pointer_mut("/spec/cloudProvider") {
        let name = provider
            .as_object()
            .into_iter()
            .flatten()
            .find(|(_, settings)| !settings.is_null());
        *provider = name.map(|(name, _)| name.clone()).into();
    }
    pruned
}
