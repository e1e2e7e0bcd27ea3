//! Decodes a shoot's Worker, which has the limits of its pools. It also has their user data and provider settings, and
//! those are never read.

use serde::Deserialize;

use crate::apis::kubernetes::meta::{Document, Meta, NAME, NameRef, TYPE};
use crate::decode::Json;
use crate::failure::{Class, classify, quotable};
use crate::fields::Field::{Part, Values};
use crate::model::{Decoded, Kind, Object, Resource, Scope};
use crate::time::{Stamp, Time};

pub static WORKER: Kind = Kind {
    fields: &[
        TYPE,
        NAME,
        Part("metadata", &[Values(&["generation"])]),
        Part(
            "status",
            &[
                Values(&["observedGeneration"]),
                Part("machineDeployments", &[Values(&["name"])]),
                Part(
                    "lastError",
                    &[Values(&["description", "codes", "lastUpdateTime"])],
                ),
            ],
        ),
        Part(
            "spec",
            &[Part(
                "pools",
                &[Values(&["name", "minimum", "maximum", "zones"])],
            )],
        ),
    ],
    ..Kind::evidence(
        "gardener_workers",
        "Workers",
        Resource::new(
            &["extensions.gardener.cloud"],
            &["v1alpha1"],
            "Worker",
            "workers",
            Scope::AllNamespaces,
        ),
        decode,
    )
};

#[derive(Debug)]
pub struct Worker {
    pub namespace: String,
    pub pools: Vec<Pool>,
    /// The names of the MachineDeployments that Gardener has created, one for each pool and zone.
    pub deployments: Vec<String>,
    pub has_unobserved_spec: bool,
    pub error: Option<LastError>,
}

/// The limits are totals over all the pool's zones.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pool {
    pub name: String,
    pub minimum: Option<u32>,
    pub maximum: Option<u32>,
    pub zones: Vec<String>,
}

/// Why Gardener could not reconcile the Worker.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LastError {
    pub description: String,
    codes: Vec<String>,
    last_update_time: Stamp,
}

impl LastError {
    pub fn time(&self) -> Option<Time> {
        self.last_update_time.time()
    }

    /// Gardener guesses its codes from the text too, so they count only if our own classes do not match.
    pub fn class(&self) -> Class {
        let of_text = classify(&self.description);
        let of_code = |code: &String| match code.as_str() {
            "ERR_INFRA_QUOTA_EXCEEDED" => Some(Class::Quota),
            "ERR_INFRA_RESOURCES_DEPLETED" => Some(Class::Capacity),
            "ERR_INFRA_UNAUTHENTICATED" | "ERR_INFRA_UNAUTHORIZED" => Some(Class::Auth),
            "ERR_INFRA_RATE_LIMITS_EXCEEDED" => Some(Class::RateLimit),
            "ERR_CONFIGURATION_PROBLEM" | "ERR_RETRYABLE_CONFIGURATION_PROBLEM" => {
                Some(Class::Config)
            }
            _ => None,
        };
        if of_text.names_a_cause() {
            return of_text;
        }
        self.codes.iter().find_map(of_code).unwrap_or(of_text)
    }
}

type Wire<'a> = Document<Meta<'a>, Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    pools: Vec<Pool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: Option<i64>,
    machine_deployments: Vec<NameRef>,
    last_error: Option<LastError>,
}

fn decode(json: &Json) -> Decoded {
    let Wire {
        mut metadata,
        spec,
        status,
    } = json.parse()?;
    let worker = Worker {
        namespace: metadata.namespace.to_string(),
        pools: spec.pools,
        deployments: status
            .machine_deployments
            .into_iter()
            .map(|own| own.name)
            .collect(),
        has_unobserved_spec: metadata.is_newer_than(status.observed_generation),
        error: status.last_error.map(|error| LastError {
            description: quotable(&error.description),
            ..error
        }),
    };
    let (key, weight) = (
        Object::namespaced_key(&worker.namespace, &metadata.take_name()?),
        1 + worker.pools.len(),
    );
    Ok(Some(Object::new(key, worker).weighing(weight)))
}
