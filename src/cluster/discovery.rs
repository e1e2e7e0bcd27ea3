//! Which kinds the API server serves, and in which versions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio::sync::OnceCell;

use super::connection::{Connection, parse_object};
use crate::apis::collection::ClientError;
use crate::model::{ReadFailure, Resource};

/// How long a reply is shared among the kinds that need it.
const FRESH_FOR: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(15);

type Outcome = Result<Arc<Document>, ClientError>;

pub struct Discovery {
    connection: Arc<Connection>,
    replies: Mutex<HashMap<String, CachedReply>>,
}

type CachedReply = Arc<OnceCell<(Instant, Outcome)>>;

/// What we read of an APIGroupList, an APIResourceList or a CustomResourceDefinition.
#[derive(Deserialize)]
struct Document {
    groups: Option<Vec<ApiGroup>>,
    resources: Option<Vec<Named>>,
    spec: Option<DefinitionSpec>,
}

#[derive(Deserialize)]
struct ApiGroup {
    name: String,
    versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
struct GroupVersion {
    version: String,
}

#[derive(Deserialize)]
struct DefinitionSpec {
    versions: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
    /// Only a CRD's version has this field.
    #[serde(default)]
    storage: bool,
}

impl Discovery {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self {
            connection,
            replies: Mutex::default(),
        }
    }

    async fn get(&self, path: &str, kind: &str) -> Outcome {
        let cell = {
            let mut replies = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
            replies.retain(|_, cell| {
                cell.get()
                    .is_none_or(|(time, _)| time.elapsed() < FRESH_FOR)
            });
            Arc::clone(replies.entry(path.into()).or_default())
        };
        let fetch = async || {
            let reply = self.connection.get(path, PATIENCE).await?;
            parse_object(&reply.bytes(PATIENCE).await?, kind).map(Arc::new)
        };
        let cached = cell.get_or_init(async || {
            let outcome = fetch().await;
            (Instant::now(), outcome)
        });
        cached.await.1.clone()
    }

    /// Forgets every reply. What a server said before it went away may no longer hold.
    pub fn forget(&self) {
        self.replies
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    async fn groups(&self) -> Outcome {
        self.get("/apis", "APIGroupList").await
    }

    pub async fn group_names(&self) -> Result<Vec<String>, ClientError> {
        let document = self.groups().await?;
        let groups = document.groups.iter().flatten();
        Ok(groups.map(|group| group.name.clone()).collect())
    }

    async fn definition(&self, resource: &Resource) -> Outcome {
        let path = format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
            resource.full_name()
        );
        self.get(&path, "CustomResourceDefinition").await
    }

    /// Returns the versions that the server serves of the resource's API group, or None if discovery failed.
    pub async fn served_versions(&self, resource: &Resource) -> Option<Vec<String>> {
        let document = self.groups().await.ok()?;
        let groups = document.groups.iter().flatten();
        let own = groups.filter(|group| group.name == resource.group());
        Some(
            own.flat_map(|group| &group.versions)
                .map(|served| served.version.clone())
                .collect(),
        )
    }

    /// Returns the resource's versions with the storage version first, because that needs no conversion webhook. The list
    /// is empty if the API server says that it has no such CRD.
    pub async fn versions_to_try(&self, resource: &Resource) -> Vec<&'static str> {
        let mut versions = resource.versions.to_vec();
        // If the API group has one version, the list request answers the question as fast as a request for the CRD.
        let served = self.served_versions(resource).await;
        if resource.is_built_in() || served.is_some_and(|served| served.len() == 1) {
            return versions;
        }
        match self.definition(resource).await {
            Ok(definition) => {
                let mut defined = definition.spec.iter().flat_map(|spec| &spec.versions);
                let stored = defined
                    .find(|version| version.storage)
                    .map(|version| version.name.as_str());
                versions.sort_by_key(|&version| Some(version) != stored);
            }
            Err(error) if error.cause == ReadFailure::NoSuchObject => versions.clear(),
            Err(_) => {}
        }
        versions
    }

    /// Returns true only if the server confirms that it does not serve the resource. Discovery may be stale, so it is
    /// used only if we are forbidden to read the CRD.
    pub async fn is_not_served(&self, resource: &Resource) -> bool {
        if resource.is_built_in() {
            return false;
        }
        match self.definition(resource).await.map_err(|error| error.cause) {
            Err(ReadFailure::NoSuchObject) => true,
            Err(ReadFailure::Forbidden) => self.has(resource).await == Some(false),
            Ok(_) | Err(_) => false,
        }
    }

    /// Returns whether discovery has the resource, or None if discovery failed.
    pub async fn has(&self, resource: &Resource) -> Option<bool> {
        for version in self.served_versions(resource).await? {
            let path = format!("/apis/{}", resource.api_version(&version));
            let document = self.get(&path, "APIResourceList").await.ok()?;
            if document
                .resources
                .as_ref()?
                .iter()
                .any(|served| served.name == resource.plural)
            {
                return Some(true);
            }
        }
        Some(false)
    }
}
