//! Which objects to ask for, and the URL that asks for them.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::apis::collection::ListQuery;
use crate::model::{Kind, MANAGED_BY_LABEL, OWN_NAME, Resource, Scope};

/// Some objects of one kind.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subscription {
    pub kind: &'static Kind,
    pub query: ListQuery,
}

impl Subscription {
    pub fn all(kind: &'static Kind) -> Self {
        Self {
            kind,
            query: ListQuery::default(),
        }
    }

    pub fn by_field(kind: &'static Kind, selector: &str) -> Self {
        Self {
            kind,
            query: ListQuery::by_field(selector),
        }
    }
}

/// A subscription in one version of its API. One `Resource` may stand for several kinds, such as every `*Machine`.
#[derive(Clone)]
pub struct Endpoint {
    pub api_version: String,
    pub kind: String,
    path: String,
    selectors: Vec<(&'static str, String)>,
}

/// Whether `-n` limits the kind. It does not limit a kind that is always read from one particular namespace.
pub fn is_limited_by_namespace(kind: &Kind) -> bool {
    kind.resource().is_some_and(|resource| {
        matches!(
            resource.scope,
            Scope::AllNamespaces | Scope::OtherNamespaces(_) | Scope::UsuallyNamed(_)
        )
    })
}

impl Endpoint {
    /// `namespace` is the value of `-n`.
    pub fn new(
        subscription: &Subscription,
        resource: &Resource,
        version: &str,
        namespace: Option<&str>,
    ) -> Self {
        let query = &subscription.query;
        let (kind, plural) = match &query.kind {
            Some(kind) => (kind.clone(), format!("{}s", kind.to_lowercase())),
            None => (resource.kind.into(), resource.plural.into()),
        };
        let api_version = resource.api_version(version);
        let root = if resource.group().is_empty() {
            "api"
        } else {
            "apis"
        };
        let mut path = format!("/{root}/{api_version}");
        let chosen = namespace.filter(|_| is_limited_by_namespace(subscription.kind));
        if let Some(namespace) = resource.scope.fixed_namespace().or(chosen) {
            path += &format!("/namespaces/{}", encoded(namespace));
        }
        path += &format!("/{}", encoded(&plural));

        let label_selector = match resource.scope {
            Scope::Own { .. } => format!("{MANAGED_BY_LABEL}={OWN_NAME}"),
            _ => query.label_selector.clone(),
        };
        let field_selector = match resource.scope {
            Scope::OtherNamespaces(namespace) => format!("metadata.namespace!={namespace}"),
            Scope::UsuallyNamed(name) | Scope::Named { name, .. } => {
                format!("metadata.name={name}")
            }
            _ => query.field_selector.clone(),
        };
        Self {
            api_version,
            kind,
            path,
            selectors: vec![
                ("labelSelector", label_selector),
                ("fieldSelector", field_selector),
            ],
        }
    }

    pub fn object_url(&self, name: &str) -> String {
        format!("{}/{name}", self.path)
    }

    /// Returns the URL of a list or a watch. A parameter that is empty is left out.
    pub fn url(&self, parameters: &[(&str, &str)]) -> String {
        let selectors = self
            .selectors
            .iter()
            .map(|(name, value)| (*name, value.as_str()));
        let mut pairs = Vec::new();
        for (name, value) in parameters.iter().copied().chain(selectors) {
            if !value.is_empty() {
                pairs.push(format!("{name}={}", encoded(value)));
            }
        }
        format!("{}?{}", self.path, pairs.join("&"))
    }
}

fn encoded(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}
