//! Which kinds the API server serves, and in which versions.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::Value;

use super::kubectl::{Kubectl, is_own_not_found};
use crate::apis::collection::ClientError;
use crate::model::{ReadFailure, Resource};

pub struct Discovery {
    kubectl: Kubectl,
    /// The reply to `/apis`.
    groups: Result<Value, ClientError>,
    /// The server's answers about CRDs so far, by CRD name.
    definitions: Mutex<HashMap<String, Definition>>,
}

#[derive(Clone)]
enum Definition {
    Found {
        storage_version: Option<String>,
    },
    /// The API server itself, and not a proxy, has reported that the CRD does not exist.
    Absent,
    Forbidden,
    Unknown,
}

impl Discovery {
    pub fn new(kubectl: Kubectl, groups: Result<Value, ClientError>) -> Self {
        Self {
            kubectl,
            groups,
            definitions: Mutex::default(),
        }
    }

    /// Returns the resource's versions with the storage version first, because that needs no conversion webhook.
    pub fn versions_to_try(&self, resource: &Resource) -> Vec<&'static str> {
        let mut versions = resource.versions.to_vec();
        if versions.len() > 1
            && self
                .served_versions(resource)
                .is_none_or(|served| served.len() > 1)
            && let Definition::Found { storage_version } = self.definition(resource)
        {
            versions.sort_by_key(|&version| Some(version) != storage_version.as_deref());
        }
        versions
    }

    fn definition(&self, resource: &Resource) -> Definition {
        let name = format!("{}.{}", resource.plural, resource.group());
        if let Ok(definitions) = self.definitions.lock()
            && let Some(definition) = definitions.get(&name)
        {
            return definition.clone();
        }
        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}");
        let definition = match self.kubectl.get_object(&path, "CustomResourceDefinition") {
            Ok(object) => Definition::Found {
                storage_version: storage_version(&object),
            },
            Err(error) if is_own_not_found(&error, &name) => Definition::Absent,
            Err(error) if error.cause == ReadFailure::Forbidden => Definition::Forbidden,
            Err(_) => Definition::Unknown,
        };
        if let Ok(mut definitions) = self.definitions.lock() {
            definitions.insert(name, definition.clone());
        }
        definition
    }

    pub fn has_group(&self, name: &str) -> bool {
        let groups = self
            .groups
            .iter()
            .filter_map(|reply| reply["groups"].as_array());
        groups.flatten().any(|group| group["name"] == name)
    }

    /// Returns the versions that the server serves of the resource's API group, or None if discovery failed.
    pub fn served_versions(&self, resource: &Resource) -> Option<Vec<&str>> {
        let groups = self.groups.as_ref().ok()?["groups"].as_array()?;
        let own = groups
            .iter()
            .filter(|group| group["name"] == resource.group());
        Some(
            own.filter_map(|group| group["versions"].as_array())
                .flatten()
                .filter_map(|version| version["version"].as_str())
                .collect(),
        )
    }

    /// Whether the CRD is known to be absent, so that listing is pointless. If the API group has exactly one version,
    /// this returns false without a request, because the list request answers the question just as fast.
    pub fn has_no_definition(&self, resource: &Resource) -> bool {
        !is_built_in(resource)
            && self
                .served_versions(resource)
                .is_some_and(|served| served.len() != 1)
            && matches!(self.definition(resource), Definition::Absent)
    }

    /// Returns true only if the server confirms that it does not serve the resource. Discovery may be stale, so it is
    /// used only if we are forbidden to read the CRD.
    pub fn is_not_served(&self, resource: &Resource) -> bool {
        if is_built_in(resource) {
            return false;
        }
        match self.definition(resource) {
            Definition::Absent => true,
            Definition::Forbidden => self.is_absent_from_discovery(resource),
            Definition::Found { .. } | Definition::Unknown => false,
        }
    }

    fn is_absent_from_discovery(&self, resource: &Resource) -> bool {
        let Some(versions) = self.served_versions(resource) else {
            return false;
        };
        versions.iter().all(|version| {
            let list = self.kubectl.get_object(
                &format!("/apis/{}", resource.api_version(version)),
                "APIResourceList",
            );
            let resources = list
                .as_ref()
                .ok()
                .and_then(|list| list["resources"].as_array());
            resources.is_some_and(|resources| {
                resources
                    .iter()
                    .all(|served| served["name"] != resource.plural)
            })
        })
    }
}

fn is_built_in(resource: &Resource) -> bool {
    ["", "policy", "events.k8s.io"].contains(&resource.group())
}

fn storage_version(definition: &Value) -> Option<String> {
    let versions = definition["spec"]["versions"].as_array()?;
    let stored = versions.iter().find(|version| version["storage"] == true)?;
    stored["name"].as_str().map(String::from)
}
