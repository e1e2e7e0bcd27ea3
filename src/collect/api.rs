//! Lists the objects of one kind in pages, and interprets the API server's errors.

use std::thread;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::discovery::Discovery;
use super::kubectl::{Kubectl, is_own_not_found};
use crate::apis::collection::{ClientError, Collection, ListQuery, to_line};
use crate::apis::kubernetes::is_foreign_event;
use crate::input::{Catalog, UnreadApi};
use crate::model::{Gap, Kind, MANAGED_BY_LABEL, OWN_NAME, ReadFailure, Resource, Scope};

/// A trade-off: each page starts kubectl once, and is held in memory whole. 2,500 Nodes take about 20 MB.
const PAGE_SIZE: usize = 2500;
const MAX_RESTARTS: usize = 3;

pub struct Api<'a> {
    pub kubectl: Kubectl,
    catalog: &'a Catalog,
    discovery: Discovery,
}

/// The exact kind and version to list. One `Resource` may stand for several kinds, such as every `*Machine`.
struct Endpoint<'a> {
    kind: &'a str,
    plural: &'a str,
    version: &'a str,
}

#[derive(Deserialize)]
struct PageHead {
    kind: String,
    metadata: PageMetadata,
}

#[derive(Deserialize)]
struct Items<'a> {
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct PageMetadata {
    #[serde(default)]
    r#continue: String,
}

impl<'a> Api<'a> {
    /// Makes the first request, and fails if the cluster does not answer. No other request runs in parallel with it, so
    /// a login plugin prompts the user only once.
    pub fn connect(mut kubectl: Kubectl, catalog: &'a Catalog) -> Result<Self, ClientError> {
        match kubectl.connect() {
            Err(error) if !error.is_reply() => Err(error),
            groups => Ok(Self {
                discovery: Discovery::new(kubectl.clone(), groups),
                kubectl,
                catalog,
            }),
        }
    }

    /// Returns each object as a line for a `Collection`. The list is empty if the cluster does not serve the kind.
    pub fn list(&self, kind: &'static Kind, query: &ListQuery) -> Result<Vec<String>, ClientError> {
        Ok(self.list_if_served(kind, query)?.unwrap_or_default())
    }

    /// Describes each machine API that the cluster serves and that we do not read.
    pub fn unread_apis(&self) -> Vec<String> {
        let apis = self.catalog.unread_apis.iter().filter(|api| !api.is_shared);
        apis.filter(|api| self.discovery.has_group(api.group))
            .map(UnreadApi::omission)
            .collect()
    }

    pub fn list_side_by_side(
        &self,
        collection: &mut Collection,
        queries: &[(&'static Kind, ListQuery)],
    ) {
        thread::scope(|scope| {
            let threads: Vec<_> = queries
                .iter()
                .map(|(kind, query)| (*kind, scope.spawn(move || self.list(kind, query))))
                .collect();
            for (kind, thread) in threads {
                collection.add_lines(
                    kind,
                    thread.join().unwrap_or_else(|_| {
                        Err(ClientError::new(
                            "listing failed because of an internal error",
                        ))
                    }),
                );
            }
        });
    }

    /// Returns None if the cluster does not serve the kind.
    pub fn list_if_served(
        &self,
        kind: &'static Kind,
        query: &ListQuery,
    ) -> Result<Option<Vec<String>>, ClientError> {
        let resource = kind
            .resource()
            .ok_or_else(|| ClientError::new("this kind is not a Kubernetes resource"))?;
        if let Some(name) = &query.kind {
            return self.list_named_kind(kind, resource, name, query).map(Some);
        }
        if self.discovery.has_no_definition(resource) {
            return Ok(None);
        }
        let mut failure = None;
        for version in self.discovery.versions_to_try(resource) {
            let endpoint = Endpoint {
                kind: resource.kind,
                plural: resource.plural,
                version,
            };
            match self.list_version(kind, resource, &endpoint, query) {
                Ok(objects) => return Ok(Some(objects)),
                Err(error) => match error.cause {
                    // The server checks permissions first, so it answers Forbidden even for a kind that it does not
                    // serve.
                    ReadFailure::Forbidden if self.discovery.is_not_served(resource) => {
                        return Ok(None);
                    }
                    ReadFailure::Forbidden => {
                        return Err(ClientError {
                            summary: Gap::FORBIDDEN_REASON.into(),
                            ..error
                        });
                    }

                    ReadFailure::NotServed => {}
                    ReadFailure::CutShort | ReadFailure::ServerError => {
                        failure = failure.or(Some(error))
                    }
                    ReadFailure::Unreachable | ReadFailure::BadSettings | ReadFailure::Other => {
                        return Err(error);
                    }
                },
            }
        }
        match failure {
            Some(error) => Err(ClientError {
                summary: "the API server failed to list them".into(),
                ..error
            }),
            None if self.discovery.is_not_served(resource) => Ok(None),
            None => Err(ClientError::new(
                "the reply was 404, but the API server does not confirm that this kind is not installed",
            )),
        }
    }

    /// Lists one of the several kinds that `resource` stands for. Each of them may be in another version of their group.
    fn list_named_kind(
        &self,
        kind: &'static Kind,
        resource: &Resource,
        name: &str,
        query: &ListQuery,
    ) -> Result<Vec<String>, ClientError> {
        let plural = format!("{}s", name.to_lowercase());
        let mut outcome = Ok(Vec::new());
        for version in self
            .discovery
            .served_versions(resource)
            .unwrap_or(vec!["v1alpha1"])
        {
            let endpoint = Endpoint {
                kind: name,
                plural: &plural,
                version,
            };
            outcome = self.list_version(kind, resource, &endpoint, query);
            if !matches!(&outcome, Err(error) if error.cause == ReadFailure::NotServed) {
                break;
            }
        }
        outcome
    }

    fn list_version(
        &self,
        kind: &'static Kind,
        resource: &Resource,
        endpoint: &Endpoint,
        query: &ListQuery,
    ) -> Result<Vec<String>, ClientError> {
        let api_version = resource.api_version(endpoint.version);
        let not_a_list = || {
            ClientError::new(format!(
                "the server's reply is not valid JSON for {}",
                kind.plural
            ))
        };
        let interests = &self
            .catalog
            .by_binding(kind.binding)
            .ok_or_else(not_a_list)?
            .interests;
        let line_of = |text: &[u8]| {
            let mut object = interests
                .fields
                .prune_text(text)
                .ok()
                .filter(Value::is_object)
                .ok_or_else(not_a_list)?;
            // The API server leaves the type out of a list's items.
            (object["apiVersion"], object["kind"]) =
                (api_version.as_str().into(), endpoint.kind.into());
            Ok(to_line(object))
        };
        let path = path_of(resource, &api_version, endpoint.plural);
        if let Scope::Named { name, .. } = resource.scope {
            return match self
                .kubectl
                .get_object(&format!("{path}/{name}"), resource.kind)
            {
                Ok(object) => Ok(vec![line_of(object.to_string().as_bytes())?]),
                Err(error) if is_own_not_found(&error, name) => Ok(Vec::new()),
                Err(error) => Err(error),
            };
        }
        let first_page = format!("{path}?{}", parameters(resource, query));
        let lines_of = |reply: Vec<u8>| {
            let page: Items = serde_json::from_slice(&reply).map_err(|_| not_a_list())?;
            let mut lines = Vec::new();
            for item in page.items.unwrap_or_default() {
                let line = line_of(item.get().as_bytes())?;
                if !is_foreign_event(kind, interests, &line) {
                    lines.push(line);
                }
            }
            Ok::<_, ClientError>(lines)
        };
        // Each page is pruned in a thread of its own while the next page is fetched.
        thread::scope(|scope| {
            let (mut pages, mut token, mut restarts) = (Vec::new(), String::new(), 0);
            loop {
                let reply = match self.kubectl.get(&format!(
                    "{first_page}&continue={}",
                    percent_encoded(&token)
                )) {
                    Err(error)
                        if error.cause == ReadFailure::CutShort && restarts < MAX_RESTARTS =>
                    {
                        (pages, token, restarts) = (Vec::new(), String::new(), restarts + 1);
                        continue;
                    }
                    reply => reply?,
                };
                let head: PageHead = serde_json::from_slice(&reply).map_err(|_| not_a_list())?;
                if head.kind.strip_suffix("List") != Some(endpoint.kind)
                    || !token.is_empty() && head.metadata.r#continue == token
                {
                    return Err(not_a_list());
                }
                pages.push(scope.spawn(|| lines_of(reply)));
                token = head.metadata.r#continue;
                if token.is_empty() {
                    break;
                }
            }
            let mut lines = Vec::new();
            for page in pages {
                lines.extend(page.join().map_err(|_| not_a_list())??);
            }
            Ok(lines)
        })
    }
}

fn path_of(resource: &Resource, api_version: &str, plural: &str) -> String {
    let root = if resource.group().is_empty() {
        "api"
    } else {
        "apis"
    };
    match resource.scope {
        Scope::Cluster
        | Scope::AllNamespaces
        | Scope::OtherNamespaces(_)
        | Scope::UsuallyNamed(_)
        | Scope::Own { namespace: None } => {
            format!("/{root}/{api_version}/{plural}")
        }
        Scope::Namespace(namespace)
        | Scope::Named { namespace, .. }
        | Scope::Own {
            namespace: Some(namespace),
        } => {
            format!("/{root}/{api_version}/namespaces/{namespace}/{plural}")
        }
    }
}

fn parameters(resource: &Resource, query: &ListQuery) -> String {
    let mut parameters = format!("limit={PAGE_SIZE}");
    if let Scope::Own { .. } = resource.scope {
        parameters += &format!(
            "&labelSelector={}",
            percent_encoded(&format!("{MANAGED_BY_LABEL}={OWN_NAME}"))
        );
    }
    if !query.label_selector.is_empty() {
        parameters += &format!("&labelSelector={}", percent_encoded(&query.label_selector));
    }
    let field_selector = match resource.scope {
        Scope::OtherNamespaces(namespace) => format!("metadata.namespace!={namespace}"),
        Scope::UsuallyNamed(name) => format!("metadata.name={name}"),
        _ => query.field_selector.clone(),
    };
    if !field_selector.is_empty() {
        parameters += &format!("&fieldSelector={}", percent_encoded(&field_selector));
    }
    parameters
}

fn percent_encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}
