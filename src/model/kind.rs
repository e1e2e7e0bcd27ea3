//! A `Kind` describes one kind of object: where it comes from, which fields we read, and how it is decoded.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::collections::btree_map::{BTreeMap, Entry};
use std::fmt::{self, Debug};
use std::sync::Arc;

use super::interests::Interests;
use super::status::{MANAGED_BY_LABEL, OWN_NAME, StatusField};
use crate::decode::{DecodeError, Json};
use crate::fields::Field;

pub struct Kind {
    /// The kind's key in a snapshot map, and the name of its binding in a hook. It is unique among the kinds.
    pub binding: &'static str,
    /// The singular and the plural that messages use for the kind.
    pub noun: &'static str,
    pub plural: &'static str,
    pub origin: Origin,
    /// All the fields that the decoder reads. A hook's filter and `collect` drop the rest.
    pub fields: &'static [Field],
    pub decoder: Decoder,
    pub if_broken: IfBroken,
    /// The status fields that become unknown if one of a group's objects of this kind is missing or broken.
    pub unknown_without: &'static [StatusField],
}

pub enum Origin {
    /// An object that has an `apiVersion` and a `kind`.
    Kubernetes(Resource),
    /// A document that a client lists. It is recognized by its keys, or by being under the kind's binding.
    Client {
        command: &'static str,
        shapes: &'static [Shape],
    },
    /// A standalone document, which is recognized only by its keys.
    File { shapes: &'static [Shape] },
}

pub struct Resource {
    /// The API groups. We request the first, and the others serve the same objects.
    pub groups: &'static [&'static str],
    /// The API versions that the decoder reads. A hook watches the first, unless the user names another.
    pub versions: &'static [&'static str],
    /// A leading `*` is a wildcard: `*Machine` matches every kind of the API group whose name ends in `Machine`.
    pub kind: &'static str,
    /// The resource's name in its URL, such as `nodes`.
    pub plural: &'static str,
    pub scope: Scope,
    /// The command that lists the objects, if a plain `kubectl get` does not.
    pub command: Option<&'static str>,
}

/// Which objects of a resource we read.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// All objects of a resource that has no namespaces.
    Cluster,
    AllNamespaces,
    Namespace(&'static str),
    /// The objects in every namespace except this one. Their keys are made by `Object::namespaced_key`.
    OtherNamespaces(&'static str),
    /// We request the objects with this name in all namespaces, but also accept an object with another name.
    UsuallyNamed(&'static str),
    Named {
        namespace: &'static str,
        name: &'static str,
    },
    /// The objects that we wrote, selected by their label. A namespace of None means all namespaces.
    Own {
        namespace: Option<&'static str>,
    },
}

/// A document has this shape if it has all these keys. A key that ends in `{` must hold an object.
pub struct Shape {
    pub keys: &'static [&'static str],
    pub decode: Decode,
}

impl Shape {
    pub const fn new(keys: &'static [&'static str], decode: Decode) -> Self {
        Self { keys, decode }
    }

    pub fn matches(&self, document: &serde_json::Value) -> bool {
        self.keys.iter().all(|key| match key.strip_suffix('{') {
            Some(key) => document[key].is_object(),
            None => document.get(key).is_some(),
        })
    }
}

/// The object is None if we do not read it, for example because it is in another namespace.
pub type Decoded = Result<Option<Object>, DecodeError>;
pub type Decode = fn(&Json) -> Decoded;

#[derive(Clone, Copy)]
pub enum Decoder {
    Plain(Decode),
    /// This is for a kind from which each source wants something different, such as different labels of a Node.
    WithInterests(fn(&Json, &Interests) -> Decoded),
}

/// Returns the `Group::label` of the group that an undecodable object belongs to. It reads single fields with
/// `Json::text_at`.
pub type GroupNamer = fn(&Json) -> Option<String>;

/// What happens when an object cannot be decoded.
pub enum IfBroken {
    /// The object is ignored, because no status depends on it.
    Ignore,
    /// The object is ignored with a warning. This is for the kinds that only `explain` reads.
    Warn,
    /// The group that the object names at one of these paths is skipped. If it names no group, the run fails.
    SkipGroupAt(&'static [&'static [&'static str]]),
    /// The group that the function names is skipped, and is shown even if no other object belongs to it.
    SkipGroupNamedBy(GroupNamer),
    FailRun,
}

impl Kind {
    /// Describes a kind of Kubernetes object. An object that cannot be decoded fails the run.
    pub const fn object(
        binding: &'static str,
        plural: &'static str,
        resource: Resource,
        decode: Decode,
    ) -> Self {
        Self::document(
            binding,
            resource.kind,
            plural,
            Origin::Kubernetes(resource),
            decode,
        )
    }

    /// Describes a kind of Kubernetes object that only findings depend on, so a broken object costs only a warning.
    pub const fn evidence(
        binding: &'static str,
        plural: &'static str,
        resource: Resource,
        decode: Decode,
    ) -> Self {
        Self {
            if_broken: IfBroken::Warn,
            ..Self::object(binding, plural, resource, decode)
        }
    }

    /// Describes a kind of document from a client or a file. A document that cannot be decoded fails the run.
    pub const fn document(
        binding: &'static str,
        noun: &'static str,
        plural: &'static str,
        origin: Origin,
        decode: Decode,
    ) -> Self {
        Self {
            binding,
            noun,
            plural,
            origin,
            fields: &[],
            decoder: Decoder::Plain(decode),
            if_broken: IfBroken::FailRun,
            unknown_without: &[],
        }
    }

    pub fn is_evidence(&self) -> bool {
        matches!(self.if_broken, IfBroken::Warn)
    }

    pub fn resource(&self) -> Option<&Resource> {
        match &self.origin {
            Origin::Kubernetes(resource) => Some(resource),
            Origin::Client { .. } | Origin::File { .. } => None,
        }
    }

    pub fn shapes(&self) -> &'static [Shape] {
        match self.origin {
            Origin::Kubernetes(_) => &[],
            Origin::Client { shapes, .. } | Origin::File { shapes } => shapes,
        }
    }

    /// Returns the command that a user can run to get the objects of this kind.
    pub fn command(&self) -> String {
        match &self.origin {
            Origin::Kubernetes(resource) => resource.list_command(),
            Origin::Client { command, .. } => (*command).into(),
            Origin::File { .. } => "nodegroup-status collect".into(),
        }
    }

    /// Returns the message for a user whose input lacks this kind.
    pub fn how_to_add(&self) -> String {
        format!(
            "the input has no {}; add the output of `{}`",
            self.plural,
            self.command()
        )
    }
}

impl Resource {
    pub const fn new(
        groups: &'static [&'static str],
        versions: &'static [&'static str],
        kind: &'static str,
        plural: &'static str,
        scope: Scope,
    ) -> Self {
        Self {
            groups,
            versions,
            kind,
            plural,
            scope,
            command: None,
        }
    }

    pub const fn listed_by(self, command: &'static str) -> Self {
        Self {
            command: Some(command),
            ..self
        }
    }

    fn list_command(&self) -> String {
        if let Some(command) = self.command {
            return command.into();
        }
        let resource = self.full_name();
        let own = format!("-l {MANAGED_BY_LABEL}={OWN_NAME}");
        let objects = match self.scope {
            Scope::Cluster => resource,
            Scope::AllNamespaces | Scope::OtherNamespaces(_) | Scope::UsuallyNamed(_) => {
                format!("{resource} -A")
            }
            Scope::Namespace(namespace) => format!("{resource} -n {namespace}"),
            Scope::Named { namespace, name } => {
                format!("{} {name} -n {namespace}", self.kind.to_lowercase())
            }
            Scope::Own {
                namespace: Some(namespace),
            } => format!("{resource} -n {namespace} {own}"),
            Scope::Own { namespace: None } => format!("{resource} -A {own}"),
        };
        format!("kubectl get {objects} -o json")
    }

    /// Returns the name that kubectl and a CRD use, such as `nodegroups.deckhouse.io`.
    pub fn full_name(&self) -> String {
        match self.group() {
            "" => self.plural.to_owned(),
            group => format!("{}.{group}", self.plural),
        }
    }

    /// Whether every cluster serves the resource, without a CRD.
    pub fn is_built_in(&self) -> bool {
        ["", "policy", "events.k8s.io"].contains(&self.group())
    }

    pub fn is_called(&self, kind: &str) -> bool {
        match self.kind.strip_prefix('*') {
            Some(ending) => kind.ends_with(ending) && kind != ending,
            None => kind.eq_ignore_ascii_case(self.kind),
        }
    }

    pub fn group(&self) -> &'static str {
        self.groups.first().copied().unwrap_or_default()
    }

    pub fn api_version(&self, version: &str) -> String {
        match self.group() {
            "" => version.to_owned(),
            group => format!("{group}/{version}"),
        }
    }
}

impl Scope {
    /// Returns the namespace, if the objects are always read from one.
    pub fn fixed_namespace(self) -> Option<&'static str> {
        match self {
            Self::Namespace(namespace) | Self::Named { namespace, .. } => Some(namespace),
            Self::Own { namespace } => namespace,
            Self::Cluster
            | Self::AllNamespaces
            | Self::OtherNamespaces(_)
            | Self::UsuallyNamed(_) => None,
        }
    }

    /// Whether the object is in this scope. A hand-written object may have no namespace, and then matches any.
    pub fn contains(self, namespace: &str, name: &str) -> bool {
        match self {
            Self::Cluster | Self::AllNamespaces | Self::UsuallyNamed(_) | Self::Own { .. } => true,
            Self::OtherNamespaces(other) => namespace != other,
            Self::Namespace(own) => namespace.is_empty() || namespace == own,
            Self::Named {
                namespace: own,
                name: own_name,
            } => {
                (namespace.is_empty() || namespace == own) && (name.is_empty() || name == own_name)
            }
        }
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.binding == other.binding
    }
}

impl Eq for Kind {}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.binding.cmp(other.binding)
    }
}

impl Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.binding)
    }
}

/// A decoded object, of whatever type its source chose. The snapshot hands it back by that type. A clone shares the
/// value, so a snapshot of a live cluster is cheap to make.
#[derive(Clone, Debug)]
pub struct Object {
    /// Identifies the object within its kind. This is its name, with its namespace if the kind spans several.
    pub key: String,
    /// Whether the object is a row of a client's list. Such a list is always complete.
    pub is_from_whole_list: bool,
    /// The uid is set only for a group's own object, to distinguish groups of the same name in two clusters.
    pub uid: String,
    /// The object's memory, in units of one small object. The loader adds these up to enforce its limit.
    pub weight: usize,
    value: Arc<dyn Value>,
    complete_from: Option<CompleteFrom>,
}

type CompleteFrom = fn(&mut dyn Any, Arc<dyn Any + Send + Sync>);

pub(super) trait Value: Any + Debug + Send + Sync {}

impl<T: Any + Debug + Send + Sync> Value for T {}

/// A document that may come in several views, each of which leaves something out.
pub trait PartialView: Any + Debug + Send + Sync {
    fn complete_from(&mut self, earlier: Self);
}

impl Object {
    /// Makes an object that replaces any earlier object with the same key.
    pub fn new(key: impl Into<String>, value: impl Any + Debug + Send + Sync) -> Self {
        Self {
            key: key.into(),
            is_from_whole_list: false,
            uid: String::new(),
            weight: 1,
            value: Arc::new(value),
            complete_from: None,
        }
    }

    /// Makes an object whose missing parts are filled in from an earlier object with the same key.
    pub fn partial<T: PartialView>(key: impl Into<String>, value: T) -> Self {
        fn complete_from<T: PartialView>(later: &mut dyn Any, earlier: Arc<dyn Any + Send + Sync>) {
            let earlier = earlier.downcast::<T>().ok().and_then(Arc::into_inner);
            if let (Some(later), Some(earlier)) = (later.downcast_mut::<T>(), earlier) {
                later.complete_from(earlier);
            }
        }
        Self {
            complete_from: Some(complete_from::<T>),
            ..Self::new(key, value)
        }
    }

    pub fn namespaced_key(namespace: &str, name: &str) -> String {
        format!("{namespace}/{name}")
    }

    pub fn weighing(self, weight: usize) -> Self {
        Self { weight, ..self }
    }

    pub fn value<T: Any>(&self) -> Option<&T> {
        (&*self.value as &dyn Any).downcast_ref()
    }

    pub(super) fn value_type(&self) -> TypeId {
        (&*self.value as &dyn Any).type_id()
    }

    pub(super) fn insert_into(self, objects: &mut BTreeMap<String, Arc<dyn Value>>) {
        match objects.entry(self.key) {
            Entry::Vacant(place) => _ = place.insert(self.value),
            Entry::Occupied(mut place) => {
                let earlier = place.insert(self.value);
                // Partial views come only from documents, whose objects are never cloned.
                if let Some(complete_from) = self.complete_from
                    && let Some(later) = Arc::get_mut(place.get_mut())
                {
                    complete_from(later as &mut dyn Any, earlier);
                }
            }
        }
    }
}
