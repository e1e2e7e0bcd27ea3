//! Everything that was read, with each object once.

mod coverage;
mod records;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

pub use coverage::{Coverage, Page, Presence};
pub use records::*;
use table::Table;

use crate::decode::DecodeError;
use crate::group::Source;
use crate::kind::Kind;
use crate::source::{kops, magnum, vsphere};
use crate::time::Time;

/// The version of the files that `collect` writes.
pub const FORMAT_VERSION: u32 = 1;

pub type Zones = Result<Vec<String>, DecodeError>;
pub type Checksums = Result<BTreeMap<String, Result<String, DecodeError>>, DecodeError>;

/// One thing learned from the input.
#[derive(Debug)]
pub enum Record {
    Nothing,
    NodeGroup(Box<NodeGroup>),
    Node(Box<Node>),
    Pool(Kind, Box<Pool>),
    Machine(Kind, Box<Machine>),
    Zones(Zones),
    Checksums(Checksums),
    Event {
        namespace: String,
        name: String,
    },
    StatusMap(Box<StatusMap>),
    Magnum(Box<magnum::Document>),
    Kops(Box<kops::Document>),
    Vsphere(Box<vsphere::Document>),
    /// An OpenStack service's error reply where a document should be.
    ApiError(Option<Source>, String),
    Broken(Box<Broken>),
    Page(Page),
    /// A later binding context replaces all that was known of this kind.
    Forget(Kind),
    /// A bare `[]`, which does not say what it is a list of.
    EmptyList,
    Unknown(Kind, String),
    CollectedAt(Time),
    Archive,
    Notice(String),
}

#[derive(Debug, Default)]
pub struct Snapshot {
    pub node_groups: Table<NodeGroup>,
    pub nodes: Table<Node>,
    pub mcm_pools: Table<Pool>,
    pub capi_pools: Table<Pool>,
    pub mcm_machines: Table<Machine>,
    pub capi_machines: Table<Machine>,
    pub zones: Option<Zones>,
    pub checksums: Option<Checksums>,
    pub status_maps: BTreeMap<(Source, String), Box<StatusMap>>,
    pub magnum: magnum::Documents,
    pub kops: kops::Documents,
    pub vsphere: vsphere::Documents,
    events: BTreeSet<(String, String)>,

    pub coverage: Coverage,
    pub broken: BTreeMap<Option<Kind>, Table<Broken>>,
    pub api_errors: BTreeSet<(Option<Source>, String)>,
    pub empty_lists: usize,
    pub collected_at: Option<Time>,
    pub from_archive: bool,
    /// Whether some objects are a hook's `filterResult`, and so lack whatever its filter dropped.
    pub has_filtered_objects: bool,
    pub notices: Vec<String>,
}

impl Snapshot {
    /// Of two objects with one name, the later wins, whether or not either could be decoded.
    pub fn add(&mut self, record: Record) {
        if let Some((kind, name)) = record.identity() {
            self.coverage.see(kind);
            if let Some(broken) = self.broken.get_mut(&Some(kind)) {
                broken.remove(name);
            }
        }
        match record {
            Record::Nothing => {}
            Record::NodeGroup(group) => self.node_groups.insert(group),
            Record::Node(node) => self.nodes.insert(node),
            Record::Pool(Kind::McmDeployment, pool) => self.mcm_pools.insert(pool),
            Record::Pool(_, pool) => self.capi_pools.insert(pool),
            Record::Machine(Kind::McmMachine, it) => self.mcm_machines.insert(it),
            Record::Machine(_, it) => self.capi_machines.insert(it),
            Record::Zones(zones) => self.zones = Some(zones),
            Record::Checksums(checksums) => self.checksums = Some(checksums),
            Record::Event { namespace, name } => _ = self.events.insert((namespace, name)),
            Record::StatusMap(map) => {
                _ = self
                    .status_maps
                    .insert((map.source, map.group.clone()), map)
            }
            Record::Magnum(document) => self.magnum.add(*document, &mut self.coverage),
            Record::Kops(document) => self.kops.add(*document, &mut self.coverage),
            Record::Vsphere(document) => self.vsphere.add(*document),
            Record::ApiError(source, summary) => _ = self.api_errors.insert((source, summary)),
            Record::Broken(broken) => self.add_broken(broken),
            Record::Page(page) => self.coverage.turn_page(&page),
            Record::Forget(kind) => self.forget(kind),
            Record::EmptyList => self.empty_lists += 1,
            Record::Unknown(kind, reason) => self.coverage.fail(kind, reason),
            Record::CollectedAt(time) => self.collected_at = self.collected_at.max(Some(time)),
            Record::Archive => self.from_archive = true,
            Record::Notice(notice) if self.notices.last() == Some(&notice) => {}
            Record::Notice(notice) => self.notices.push(notice),
        }
    }

    fn forget(&mut self, kind: Kind) {
        self.broken.remove(&Some(kind));
        match kind {
            Kind::NodeGroup => self.node_groups = Table::default(),
            Kind::Node => self.nodes = Table::default(),
            Kind::McmDeployment => self.mcm_pools = Table::default(),
            Kind::CapiDeployment => self.capi_pools = Table::default(),
            Kind::McmMachine => self.mcm_machines = Table::default(),
            Kind::CapiMachine => self.capi_machines = Table::default(),
            Kind::ZoneSecret => self.zones = None,
            Kind::ChecksumSecret => self.checksums = None,
            Kind::Event => self.events.clear(),
            Kind::StatusMap => self.status_maps.clear(),
            Kind::ManagedNode => self.vsphere.managed_nodes.clear(),
            _ => {}
        }
    }

    fn add_broken(&mut self, broken: Box<Broken>) {
        let name = &broken.name;
        match broken.kind {
            Some(Kind::NodeGroup) => self.node_groups.remove(name),
            Some(Kind::Node) => self.nodes.remove(name),
            Some(Kind::McmDeployment) => self.mcm_pools.remove(name),
            Some(Kind::CapiDeployment) => self.capi_pools.remove(name),
            Some(Kind::McmMachine) => self.mcm_machines.remove(name),
            Some(Kind::CapiMachine) => self.capi_machines.remove(name),
            Some(Kind::InstanceGroup) => _ = self.kops.instance_groups.remove(name),
            Some(Kind::ManagedNode) => _ = self.vsphere.managed_nodes.remove(name),
            _ => {}
        }
        broken
            .kind
            .into_iter()
            .for_each(|kind| self.coverage.see(kind));
        let table = self.broken.entry(broken.kind).or_default();
        // Nameless objects share a key; one that fails the run must not be displaced by one that does not.
        if !name.is_empty() || table.get("").is_none_or(|first| !first.owners.is_empty()) {
            table.insert(broken);
        }
    }

    /// Puts everything in name order, so that the order of the input leaves no trace.
    pub fn sort(&mut self) {
        self.node_groups.sort();
        self.nodes.sort();
        [&mut self.mcm_pools, &mut self.capi_pools]
            .into_iter()
            .for_each(Table::sort);
        [&mut self.mcm_machines, &mut self.capi_machines]
            .into_iter()
            .for_each(Table::sort);
        self.broken.values_mut().for_each(Table::sort);
    }

    /// Roughly how many objects are held.
    pub fn size(&self) -> usize {
        let pools = self.mcm_pools.len() + self.capi_pools.len();
        let machines = self.mcm_machines.len() + self.capi_machines.len();
        let written = self.events.len() + self.status_maps.len();
        let others = self.magnum.size()
            + self.kops.size()
            + self.vsphere.managed_nodes.len()
            + self.vsphere.vms.len();
        let broken: usize = self.broken.values().map(Table::len).sum();
        self.node_groups.len() + self.nodes.len() + pools + machines + written + others + broken
    }

    pub fn all_broken(&self) -> impl Iterator<Item = &Broken> {
        self.broken.values().flat_map(Table::values)
    }

    /// Fails if the input is faulty in a way that could touch any group.
    pub fn check(&self) -> Result<()> {
        if let Some(broken) = self.all_broken().find(|broken| broken.owners.is_empty()) {
            bail!("{}", broken.message);
        }
        let is_kubernetes =
            |kind: &Option<Kind>| kind.is_none_or(|kind| kind.type_name().is_some());
        if let Some(kind) = self.coverage.unfinished().find(is_kubernetes) {
            bail!(
                "the list of {} has a `continue` token, and a page is missing; add every page, or use kubectl",
                kind.map_or("objects", Kind::label)
            );
        }
        Ok(())
    }

    pub fn is_blank(&self) -> bool {
        self.coverage.is_blank() && self.api_errors.is_empty() && self.vsphere.is_blank()
    }

    pub fn has_event(&self, namespace: &str, name: &str) -> bool {
        [namespace, ""]
            .iter()
            .any(|&namespace| self.events.contains(&(namespace.into(), name.into())))
    }

    /// The last sign of life from any kubelet, which dates a dump that does not date itself.
    pub fn newest_heartbeat(&self) -> Option<Time> {
        self.nodes.values().filter_map(|node| node.heartbeat).max()
    }
}

impl Record {
    pub fn listed_kind(&self) -> Option<Kind> {
        if let Self::Page(page) = self {
            page.kind
        } else {
            None
        }
    }

    pub fn identity(&self) -> Option<(Kind, &str)> {
        match self {
            Self::NodeGroup(group) => Some((Kind::NodeGroup, &group.name)),
            Self::Node(node) => Some((Kind::Node, &node.name)),
            Self::Pool(kind, pool) => Some((*kind, &pool.name)),
            Self::Machine(kind, machine) => Some((*kind, &machine.name)),
            Self::Zones(_) => Some((Kind::ZoneSecret, crate::kind::ZONE_SECRET.1)),
            Self::Checksums(_) => Some((Kind::ChecksumSecret, crate::kind::CHECKSUM_SECRET.1)),
            Self::Kops(document) => document.identity(),
            Self::Vsphere(document) => document.identity(),
            _ => None,
        }
    }
}
