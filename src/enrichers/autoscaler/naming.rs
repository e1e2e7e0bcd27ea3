//! The ids that have a pool's name between other words. Such an id shows its pool even if no Node does, but only once we
//! know those other words, such as the cluster's name. We learn them from the pools that have Nodes.

use std::collections::{HashMap, HashSet};

use super::status::GroupStatus;
use crate::model::Group;

const GKE_LABEL: &str = "cloud.google.com/gke-nodepool";
const KOPS_LABEL: &str = "kops.k8s.io/instancegroup";
const GARDENER_LABEL: &str = "worker.gardener.cloud/pool";
/// GKE cuts the names of the cluster and the pool to fit a stem of about this length.
const GKE_CUT_LENGTH: usize = 36;
/// kOps cuts a longer name to this length, and ends it with a hash.
const GCE_NAME_LENGTH: usize = 63;

/// A pool's name, and the label that has this name on the pool's Nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pool<'a> {
    pub label: &'static str,
    pub name: &'a str,
}

#[derive(Default)]
pub struct Naming {
    /// The position of each pool's group, by the pool's label and name.
    positions: HashMap<(&'static str, String), usize>,
    /// The kOps groups that come from a spec, which lists even those without Nodes.
    from_spec: HashSet<String>,
    /// `gke-<cluster>-`
    gke_prefix: Option<String>,
    /// The stems that two instance groups of one zone have, which shows that they stand for several pools.
    shared_gke_stems: HashSet<String>,
    /// `-<cluster>`
    kops_suffix: Option<String>,
    /// `shoot--<project>--<shoot>-`
    gardener_prefix: Option<String>,
}

impl Naming {
    pub fn new(groups: &[&Group], statuses: &[&GroupStatus]) -> Self {
        let mut naming = Self::default();
        for (position, group) in groups.iter().enumerate() {
            for (key, name) in &group.node_labels {
                if let Some(&label) = [GKE_LABEL, KOPS_LABEL, GARDENER_LABEL]
                    .iter()
                    .find(|label| *label == key)
                {
                    naming.add_pool(Pool { label, name }, group, position);
                }
            }
        }
        let mut stems_by_zone = HashSet::new();
        for status in statuses {
            if let Some((zone, name)) = instance_group(&status.id)
                && let Some(stem) = gke_stem(name)
                && !stems_by_zone.insert((zone, stem))
            {
                naming.shared_gke_stems.insert(stem.into());
            }
        }
        // An id that has Nodes belongs to one of our groups. If several names fit it, the longest is the right one.
        let with_nodes = || {
            statuses
                .iter()
                .filter(|status| status.health.registered > 0)
        };
        let kops_suffix = with_nodes().filter_map(|status| {
            let rest = kops_words(&status.id).filter(|_| !is_cut_by_kops(&status.id))?;
            rest.strip_prefix(naming.longest_kops_prefix(rest)?)
        });
        naming.kops_suffix = kops_suffix
            .min_by_key(|suffix| suffix.len())
            .map(String::from);
        let gardener_prefix = with_nodes().filter_map(|status| {
            let rest = gardener_words(&status.id)?;
            let mut splits = rest
                .match_indices('-')
                .map(|(hyphen, _)| rest.split_at(hyphen + 1));
            Some(splits.find(|(_, name)| naming.has(GARDENER_LABEL, name))?.0)
        });
        naming.gardener_prefix = gardener_prefix
            .max_by_key(|prefix| prefix.len())
            .map(String::from);
        naming
    }

    fn add_pool(&mut self, pool: Pool, group: &Group, position: usize) {
        self.positions
            .entry((pool.label, pool.name.into()))
            .or_insert(position);
        if pool.label == KOPS_LABEL && group.source == "kops" {
            self.from_spec.insert(pool.name.into());
        }
        if pool.label == GKE_LABEL && self.gke_prefix.is_none() {
            let stem = group.nodes().next().and_then(|node| gke_stem(&node.name));
            let whole = stem.filter(|stem| stem.len() < GKE_CUT_LENGTH);
            self.gke_prefix = whole
                .and_then(|stem| stem.strip_suffix(pool.name))
                .map(String::from);
        }
    }

    fn has(&self, label: &'static str, name: &str) -> bool {
        self.position_of(Pool { label, name }).is_some()
    }

    pub fn position_of(&self, pool: Pool) -> Option<usize> {
        self.positions.get(&(pool.label, pool.name.into())).copied()
    }

    /// Returns the pool that the id names, whether or not we have a group for it.
    pub fn pool_in<'a>(&self, id: &'a str) -> Option<Pool<'a>> {
        let pool = |label, name| Pool { label, name };
        if let Some(stem) = instance_group(id).and_then(|(_, name)| gke_stem(name)) {
            let name = self
                .gke_prefix
                .as_ref()
                .and_then(|prefix| stem.strip_prefix(prefix));
            return (stem.len() < GKE_CUT_LENGTH).then(|| pool(GKE_LABEL, name.unwrap_or(stem)));
        }
        if let Some(rest) = kops_words(id) {
            let name = match self.kops_suffix.as_ref().filter(|_| !is_cut_by_kops(id)) {
                Some(suffix) => rest.strip_suffix(suffix),
                None => self
                    .longest_kops_prefix(rest)
                    .filter(|name| is_cut_by_kops(id) || self.from_spec.contains(*name)),
            };
            return Some(pool(KOPS_LABEL, name?));
        }
        let name = gardener_words(id)?.strip_prefix(self.gardener_prefix.as_ref()?)?;
        Some(pool(GARDENER_LABEL, name))
    }

    /// Whether an instance group with this stem belongs to `pool`, whose Nodes in another zone have that stem. A stem
    /// that lacks the end of the pool's name may be any other pool's too.
    pub fn is_stem_of(&self, stem: &str, pool: &str) -> bool {
        stem.len() < GKE_CUT_LENGTH || stem.ends_with(pool) && !self.shared_gke_stems.contains(stem)
    }

    fn longest_kops_prefix<'a>(&self, words: &'a str) -> Option<&'a str> {
        let mut prefixes = words
            .rmatch_indices('-')
            .map(|(hyphen, _)| &words[..hyphen]);
        prefixes.find(|name| self.has(KOPS_LABEL, name))
    }
}

/// Returns the zone and the name in the URL of a managed instance group on Google Cloud.
pub fn instance_group(id: &str) -> Option<(&str, &str)> {
    let (location, name) = id.rsplit_once("/instanceGroups/")?;
    Some((location.rsplit('/').next()?, name))
}

/// GKE calls an instance group `gke-<cluster>-<pool>-<hash>-grp`, and its Nodes the same with other letters for `grp`.
/// Returns the stem before the hash, which is the same in all the zones of a pool.
pub fn gke_stem(name: &str) -> Option<&str> {
    let stem = name.rsplitn(3, '-').nth(2)?;
    (stem.starts_with("gke-") || stem.starts_with("gk3-")).then_some(stem)
}

/// kOps calls an instance group `<zone letter>-<group>-<cluster>`. Returns what follows the letter.
fn kops_words(id: &str) -> Option<&str> {
    let (zone, name) = instance_group(id)?;
    name.strip_prefix(zone.rsplit('-').next()?)?
        .strip_prefix('-')
}

fn is_cut_by_kops(id: &str) -> bool {
    instance_group(id).is_some_and(|(_, name)| name.len() >= GCE_NAME_LENGTH)
}

/// Gardener calls a MachineDeployment `shoot--<project>--<shoot>-<pool>-z<N>`. Returns what precedes the zone.
fn gardener_words(id: &str) -> Option<&str> {
    let (rest, zone) = id.rsplit_once("-z")?;
    (rest.starts_with("shoot-") && zone.parse::<u32>().is_ok()).then_some(rest)
}
