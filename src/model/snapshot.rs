//! Everything that was read, with each object once.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::coverage::{Coverage, Extent, ListPage, ListedPods};
use super::gap::Gap;
use super::kind::{Kind, Object, Value};
use crate::time::Time;

/// `collect` writes only a few. The limit protects the output from a file that has many more.
const MAX_OMISSIONS: usize = 20;

/// One thing learned from the input.
#[derive(Clone, Debug)]
pub enum Record {
    Object(&'static Kind, Object),
    Broken(Box<Broken>),
    Page(ListPage),
    /// A list or an array begins.
    ListStart,
    /// Objects of this kind were inside a list or an array.
    InList(&'static Kind),
    /// The input has an object of this kind that no rule needs, such as an Event about a Service.
    Seen(&'static Kind),
    /// A watch event has deleted or replaced the object with this key.
    Remove(&'static Kind, String),
    /// A later binding context replaces all earlier objects of this kind.
    Forget(&'static Kind),
    /// A bare `[]`, which does not say what it is a list of.
    EmptyList,
    /// Listing this kind failed, for this reason.
    Unknown(&'static Kind, Gap),
    /// A hook does not watch this kind, because of this variable.
    SwitchedOff(&'static Kind, &'static str),
    CollectedAt(Time),
    /// `collect` wrote this document. The value is None unless it ran with `--pods`.
    Collected(Option<Box<ListedPods>>),
    Cluster(Cluster),
    /// The lists were limited to these groups.
    SelectedGroups(Vec<String>),
    /// The lists were limited to this namespace.
    SelectedNamespace(String),
    /// The snapshot is part of a recording, which may lack changes since this time.
    GapSince(Time),
    /// The input is a debug archive of Deckhouse, which lacks some kinds whatever the cluster has.
    Archive,
    /// The input was saved at some time that it does not record.
    Undated,
    /// The name of the binding that started a hook's run.
    Binding(String),
    FilterResult,
    Warning(String),
    /// An object that only findings depend on could not be decoded. The text is the warning about it.
    BrokenEvidence(&'static Kind, String),
    /// Something that bears on the groups was seen or skipped, but not read. The text names it, and says why.
    Omission(String),
}

impl Record {
    pub fn kind(&self) -> Option<&'static Kind> {
        match self {
            Self::Object(kind, _) => Some(kind),
            Self::Broken(broken) => Some(broken.kind),
            Self::Page(page) => page.kind,
            _ => None,
        }
    }
}

/// An object that could not be decoded.
#[derive(Clone, Debug)]
pub struct Broken {
    pub kind: &'static Kind,
    pub name: String,
    /// The groups that the object names. If it names none, any group could be affected, so the run fails.
    pub owners: Vec<GroupName>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupName {
    pub source: &'static str,
    pub name: String,
}

#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct Cluster {
    pub context: Option<String>,
    /// The uid of the namespace `kube-system`.
    pub uid: Option<String>,
    /// None in a snapshot that version 0.1.0 wrote.
    pub access: Option<Access>,
}

/// How the user's kubectl reached the cluster, apart from its context. It contains no credentials.
#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Access {
    /// The kubectl command, such as `d8 k`. It is empty if the command may contain a secret.
    pub client: Vec<String>,
    /// The kubeconfig files that the user named, as absolute paths.
    pub kubeconfigs: Vec<String>,

    /// Each flag has the form `--name=value`.
    pub flags: Vec<String>,
    /// Whether we left out a flag or a command that may have selected the cluster.
    pub is_partial: bool,
}

impl Cluster {
    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.uid, &other.uid) {
            (Some(one), Some(other)) => one == other,
            _ => self.context.is_none() || other.context.is_none() || self.context == other.context,
        }
    }

    pub fn name(&self) -> &str {
        self.context
            .as_deref()
            .or(self.uid.as_deref())
            .unwrap_or_default()
    }
}

/// The objects of one kind.
#[derive(Debug, Default)]
struct Table {
    /// A kind's objects all have one type.
    object_type: Option<TypeId>,
    objects: BTreeMap<String, Arc<dyn Value>>,
    broken: BTreeMap<String, Broken>,
}

impl Table {
    fn remove(&mut self, key: &str) {
        self.broken.remove(key);
        self.objects.remove(key);
    }
}

#[derive(Debug, Default)]
pub struct Snapshot {
    tables: BTreeMap<&'static Kind, Table>,
    pub coverage: Coverage,
    pub empty_lists: usize,
    pub collected_at: Option<Time>,
    /// The clusters that the input names, without duplicates.
    pub clusters: Vec<Cluster>,
    pub selected_groups: BTreeSet<String>,
    pub selected_namespace: Option<String>,
    pub gap_since: Option<Time>,
    /// The Node label that the user has named to group by.
    pub group_label: Option<String>,
    pub from_archive: bool,
    pub is_undated: bool,
    pub bindings: BTreeSet<String>,
    /// Whether some objects are a hook's `filterResult`, and so lack whatever its filter dropped.
    pub has_filtered_objects: bool,
    /// None unless `collect` wrote some of the input.
    pub listed_pods: Option<ListedPods>,
    /// Whether some Nodes have lost the labels and the other fields that only the scheduler reads.
    pub has_pruned_nodes: bool,
    pub warnings: Vec<String>,
    pub omissions: BTreeSet<String>,
    /// Messages about input files that contradict each other, if the reader was asked to compare them.
    pub contradictions: Vec<String>,
}

impl Snapshot {
    /// Adds a record. Of two objects with the same name, the later wins, even if either could not be decoded.
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Object(kind, object) => self.add_object(kind, object),
            Record::Broken(broken) => self.add_broken(*broken),
            Record::Page(page) => self.coverage.add_page(page),
            Record::ListStart => {}
            Record::InList(kind) => self.coverage.mark_in_list(kind),
            Record::Seen(kind) => self.coverage.mark_seen(kind),
            Record::Remove(kind, key) => self.table_mut(kind).remove(&key),
            Record::Forget(kind) => _ = self.tables.remove(kind),
            Record::EmptyList => self.empty_lists += 1,
            Record::Unknown(kind, gap) => self.coverage.mark_unknown(kind, gap),
            Record::SwitchedOff(kind, variable) => self.coverage.mark_switched_off(kind, variable),
            Record::CollectedAt(time) => self.collected_at = self.collected_at.max(Some(time)),
            Record::Binding(name) => _ = self.bindings.insert(name),
            Record::Cluster(cluster) => self.add_cluster(cluster),
            Record::SelectedGroups(names) => self.selected_groups.extend(names),
            Record::SelectedNamespace(name) => self.selected_namespace = Some(name),
            Record::GapSince(time) => self.gap_since = Some(time),
            Record::Archive => self.from_archive = true,
            Record::Undated => self.is_undated = true,
            Record::FilterResult => {
                (self.has_filtered_objects, self.has_pruned_nodes) = (true, true)
            }
            Record::Collected(pods) => {
                self.has_pruned_nodes |= pods.is_none();
                let (listed, pods) = (
                    self.listed_pods.get_or_insert_default(),
                    pods.unwrap_or_default(),
                );
                listed.all |= pods.all;
                listed.nodes.extend(pods.nodes);
            }
            Record::Warning(warning) if self.warnings.last() == Some(&warning) => {}
            Record::Warning(warning) => self.warnings.push(warning),
            Record::BrokenEvidence(kind, warning) => {
                self.coverage.mark_lossy(kind);
                self.add(Record::Warning(warning));
                self.add(Record::Omission(format!(
                    "the {} that could not be decoded",
                    kind.plural
                )));
            }
            Record::Omission(_) if self.omissions.len() >= MAX_OMISSIONS => {}
            Record::Omission(what) => _ = self.omissions.insert(what),
        }
    }

    pub fn add_cluster(&mut self, cluster: Cluster) {
        // This is far more than anybody examines at once. The limit keeps the linear search below short.
        const MAX_CLUSTERS: usize = 1000;
        if self.clusters.len() < MAX_CLUSTERS
            && !self.clusters.iter().any(|known| known.is_same(&cluster))
        {
            self.clusters.push(cluster);
        }
    }

    /// Returns the context that the snapshot was collected from.
    pub fn context(&self) -> Option<&str> {
        self.clusters.first()?.context.as_deref()
    }

    pub fn check_one_cluster(&self) -> Result<()> {
        if let [one, other, ..] = &self.clusters[..] {
            bail!(
                "the snapshots are from different clusters, {:?} and {:?}; only explain takes several",
                one.name(),
                other.name()
            );
        }
        Ok(())
    }

    fn table_mut(&mut self, kind: &'static Kind) -> &mut Table {
        self.tables.entry(kind).or_default()
    }

    fn add_object(&mut self, kind: &'static Kind, object: Object) {
        self.coverage.mark_seen(kind);
        if object.is_from_whole_list {
            self.coverage.add_page(ListPage::last(kind, Extent::Typed));
        }
        let table = self.table_mut(kind);
        table.broken.remove(&object.key);
        table.object_type = Some(object.value_type());
        object.insert_into(&mut table.objects);
    }

    fn add_broken(&mut self, broken: Broken) {
        self.coverage.mark_seen(broken.kind);
        let table = self.table_mut(broken.kind);
        // Objects without a name share one key. Any of them fails the run, and we show the first one's message.
        if broken.name.is_empty() {
            table.broken.entry(String::new()).or_insert(broken);
        } else {
            table.remove(&broken.name);
            table.broken.insert(broken.name.clone(), broken);
        }
    }

    /// Counts the objects of the kinds that pass the test.
    pub fn object_count(&self, is_counted: fn(&Kind) -> bool) -> usize {
        let tables = self.tables.iter().filter(|(kind, _)| is_counted(kind));
        tables
            .map(|(_, table)| table.objects.len() + table.broken.len())
            .sum()
    }

    fn tables_of<T: Any>(&self) -> impl Iterator<Item = &Table> {
        self.tables
            .values()
            .filter(|table| table.object_type == Some(TypeId::of::<T>()))
    }

    /// Returns every object that was decoded as a `T`, sorted by kind and then by key, whatever the input's order.
    pub fn all<T: Any>(&self) -> impl Iterator<Item = &T> {
        self.tables_of::<T>().flat_map(|table| {
            table
                .objects
                .values()
                .filter_map(|value| downcast(&**value))
        })
    }

    pub fn get<T: Any>(&self, key: &str) -> Option<&T> {
        self.tables_of::<T>()
            .find_map(|table| downcast(&**table.objects.get(key)?))
    }

    /// Returns the objects whose keys start with `prefix`, sorted by key.
    pub fn with_prefix<T: Any>(&self, prefix: &str) -> impl Iterator<Item = &T> + use<'_, T> {
        let mut found = Vec::new();
        for table in self.tables_of::<T>() {
            let from_prefix = table
                .objects
                .range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
            found.extend(
                from_prefix
                    .take_while(|(key, _)| key.starts_with(prefix))
                    .map_while(|(_, value)| downcast::<T>(&**value)),
            );
        }
        found.into_iter()
    }

    pub fn has<T: Any>(&self, key: &str) -> bool {
        self.get::<T>(key).is_some()
    }

    /// Returns the object of a kind that has at most one.
    pub fn only<T: Any>(&self) -> Option<&T> {
        self.all().next()
    }

    pub fn broken(&self) -> impl Iterator<Item = &Broken> {
        self.tables.values().flat_map(|table| table.broken.values())
    }

    pub fn is_broken(&self, kind: &'static Kind, key: &str) -> bool {
        self.tables
            .get(kind)
            .is_some_and(|table| table.broken.contains_key(key))
    }

    /// Fails if the input has an error that could affect any group.
    pub fn check(&self) -> Result<()> {
        if let Some(broken) = self.broken().find(|broken| broken.owners.is_empty()) {
            bail!("{}", broken.message);
        }
        for kind in self.coverage.lists_that_lack_a_page() {
            if kind.is_none_or(|kind| kind.resource().is_some()) {
                bail!(
                    "the list of {} has a `continue` token, and a page is missing; add every page, or use kubectl",
                    kind.map_or("objects", |kind| kind.plural)
                );
            }
        }
        Ok(())
    }
}

fn downcast<T: Any>(value: &dyn Value) -> Option<&T> {
    (value as &dyn Any).downcast_ref()
}
