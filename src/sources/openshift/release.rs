//! Whether a pool's configuration is still that of an earlier release. In an upgrade the MCO comes last, so for most of
//! it every Node has its pool's configuration and is outdated all the same.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::config_pool::ConfigPool;
use super::names::CONFIG_API;
use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::meta::{Meta, TYPE};
use crate::decode::Json;
use crate::failure::quotable;
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Resource, Scope, Snapshot};

pub static CLUSTER_VERSION: Kind = Kind {
    fields: &[
        TYPE,
        Part("metadata", &[Values(&["name"])]),
        Part(
            "status",
            &[Part("history", &[Values(&["state", "version"])])],
        ),
    ],
    ..Kind::evidence(
        "openshift_cluster_versions",
        "ClusterVersions",
        Resource::new(
            &["config.openshift.io"],
            &["v1"],
            "ClusterVersion",
            "clusterversions",
            Scope::Cluster,
        ),
        decode_cluster_version,
    )
};

/// A MachineConfig has the files of a node, and the pull secret among them. Only its name and its release are read.
pub static RENDERED_CONFIG: Kind = Kind {
    fields: &[
        TYPE,
        Part(
            "metadata",
            &[
                Values(&["name"]),
                Part(
                    "annotations",
                    &[Values(&[
                        "machineconfiguration.openshift.io/release-image-version",
                    ])],
                ),
            ],
        ),
    ],
    ..Kind::evidence(
        "openshift_machine_configs",
        "MachineConfigs",
        Resource::new(
            &[CONFIG_API],
            &["v1"],
            "MachineConfig",
            "machineconfigs",
            Scope::Cluster,
        ),
        decode_config,
    )
};

#[derive(Debug)]
struct ClusterVersion {
    /// The release that the cluster is being upgraded to, if an upgrade has not completed.
    target: Option<String>,
}

#[derive(Debug)]
struct RenderedConfig {
    release: String,
}

fn target(snapshot: &Snapshot) -> Option<&str> {
    snapshot.only::<ClusterVersion>()?.target.as_deref()
}

/// Returns the release that the cluster is being upgraded to, if the pool's configuration is not of that release yet.
pub fn awaited_by<'a>(snapshot: &'a Snapshot, pool: &ConfigPool) -> Option<&'a str> {
    let config: &RenderedConfig = snapshot.get(&pool.config)?;
    target(snapshot).filter(|&target| !config.release.is_empty() && target != config.release)
}

/// MachineConfigs are large, so `collect` asks only for each pool's own, and only during an upgrade.
pub fn queries(snapshot: &Snapshot) -> Vec<(&'static Kind, ListQuery)> {
    const MAX_POOLS: usize = 20;
    let pools = snapshot
        .all::<ConfigPool>()
        .filter(|pool| target(snapshot).is_some() && !pool.config.is_empty());
    pools
        .take(MAX_POOLS)
        .map(|pool| {
            (
                &RENDERED_CONFIG,
                ListQuery::by_field(&format!("metadata.name={}", pool.config)),
            )
        })
        .collect()
}

fn decode_cluster_version(json: &Json) -> Decoded {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Wire {
        status: Status,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Status {
        history: Vec<Update>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Update {
        state: String,
        version: String,
    }
    let Wire { status } = json.parse()?;
    let newest = status
        .history
        .first()
        .filter(|update| update.state == "Partial");
    let target = newest.map(|update| quotable(&update.version));
    Ok(Some(Object::new("version", ClusterVersion { target })))
}

fn decode_config(json: &Json) -> Decoded {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Wire<'a> {
        #[serde(borrow)]
        metadata: Meta<'a, IgnoredAny, Annotations>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Annotations {
        #[serde(rename = "machineconfiguration.openshift.io/release-image-version")]
        release: String,
    }
    let Wire { mut metadata } = json.parse()?;
    let name = metadata.take_name()?;
    Ok(Some(Object::new(
        name,
        RenderedConfig {
            release: metadata.annotations.release,
        },
    )))
}
