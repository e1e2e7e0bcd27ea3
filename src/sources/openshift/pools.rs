//! Determines which MachineConfigPool a Node is in.

use std::collections::HashMap;

use super::config_pool::ConfigPool;
use super::daemon::{Daemon, OS_LABEL, ROLE_PREFIX};
use super::names::{MASTER, WORKER};
use super::release;
use crate::model::{Node, Snapshot};

pub struct Pools<'a> {
    snapshot: &'a Snapshot,
    all: Vec<&'a ConfigPool>,
    /// The pools whose selectors ask for a role label, by the first such label.
    by_role: HashMap<&'a str, Vec<&'a ConfigPool>>,
    /// Whether anything shows that the Nodes are OpenShift's.
    is_openshift: bool,
}

impl<'a> Pools<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let all: Vec<&ConfigPool> = snapshot.all().collect();
        let is_openshift = !all.is_empty()
            || snapshot
                .all::<Node>()
                .any(|node| Daemon(node).pool().is_some());
        let mut by_role: HashMap<&str, Vec<&ConfigPool>> = HashMap::new();
        for &pool in &all {
            let mut wanted = pool
                .selector
                .iter()
                .filter(|requirement| !requirement.is_met_by(None));
            if let Some(role) = wanted.find(|requirement| requirement.key.starts_with(ROLE_PREFIX))
            {
                by_role.entry(&role.key).or_default().push(pool);
            }
        }
        Self {
            by_role,
            snapshot,
            all,
            is_openshift,
        }
    }

    pub fn all(&self) -> &[&'a ConfigPool] {
        &self.all
    }

    pub fn get(&self, name: &str) -> Option<&'a ConfigPool> {
        self.snapshot.get(name)
    }

    /// Returns the name of the Node's pool, even if that pool is not in the input. The MCO does not manage Windows.
    pub fn name_for(&self, node: &'a Node) -> Option<&'a str> {
        if !self.is_openshift || node.labels.get(OS_LABEL) == Some("Windows") {
            return None;
        }
        let last_given = Daemon(node).pool();
        if last_given.is_some_and(|name| self.get(name).is_none()) {
            return last_given;
        }
        let selecting = self.selecting(node);
        if selecting.contains(&MASTER) {
            return Some(MASTER);
        }
        match custom_pools(&selecting)[..] {
            [custom] => Some(custom),
            [first, ..] => last_given.or(Some(first)),
            [] if selecting.contains(&WORKER) => Some(WORKER),
            [] => last_given.or_else(|| pool_of_role(node)),
        }
    }

    /// The MCO refuses to update a Node that is in more than one of these pools.
    pub fn custom_pools_of(&self, node: &'a Node) -> Vec<&'a str> {
        custom_pools(&self.selecting(node))
    }

    /// Returns the sorted names of the pools that select the Node.
    fn selecting(&self, node: &'a Node) -> Vec<&'a str> {
        let of_roles = node
            .labels
            .keys()
            .filter_map(|key| self.by_role.get(key))
            .flatten()
            .copied();
        let last_given = Daemon(node).pool().and_then(|name| self.get(name));
        let pools = of_roles
            .chain(last_given)
            .filter(|pool| selects(pool, node));
        let mut names: Vec<&str> = pools.map(|pool| pool.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn is_up_to_date(&self, node: &'a Node) -> Option<bool> {
        let pool = self
            .get(self.name_for(node)?)
            .filter(|pool| !pool.config.is_empty());
        if pool.is_some_and(|pool| release::awaited_by(self.snapshot, pool).is_some()) {
            return Some(false);
        }
        Daemon(node).is_up_to_date(pool.map(|pool| pool.config.as_str()))
    }
}

fn custom_pools<'a>(names: &[&'a str]) -> Vec<&'a str> {
    names
        .iter()
        .copied()
        .filter(|&name| name != MASTER && name != WORKER)
        .collect()
}

fn pool_of_role(node: &Node) -> Option<&'static str> {
    [MASTER, WORKER]
        .into_iter()
        .find(|role| node.labels.has(&format!("{ROLE_PREFIX}{role}")))
}

/// Of a Node's labels we keep only its roles, and an Insights archive masks most others. So a requirement on another
/// label counts as met if the MCO has given the Node this pool's configuration.
fn selects(pool: &ConfigPool, node: &Node) -> bool {
    let (mut tests_role, mut tests_other) = (false, false);
    for requirement in &pool.selector {
        if !requirement.key.starts_with(ROLE_PREFIX) {
            tests_other = true;
        } else if requirement.is_met_by(node.labels.get(&requirement.key)) {
            tests_role = true;
        } else {
            return false;
        }
    }
    if tests_other {
        Daemon(node).pool() == Some(&pool.name)
    } else {
        tests_role
    }
}

#[cfg(test)]
mod tests {
    use super::super::config_pool::POOL;
    use super::*;
    use crate::model::{LabelRequirement, Object, Record};

    #[test]
    fn master_outranks_a_custom_pool_which_outranks_worker() {
        let mut snapshot = Snapshot::default();
        for (name, key) in [
            ("master", ""),
            ("worker", ""),
            ("infra", ""),
            ("gpu", ""),
            ("rack", "example.com/rack"),
        ] {
            let key = if key.is_empty() {
                format!("{ROLE_PREFIX}{name}")
            } else {
                key.into()
            };
            let selector = LabelRequirement::of_labels([(key, String::new())].into());
            let pool = ConfigPool {
                name: name.into(),
                selector,
                ..ConfigPool::default()
            };
            snapshot.add(Record::Object(&POOL, Object::new(name, pool)));
        }
        for (roles, given, expected) in [
            ("worker", "worker", "worker"),
            ("worker master infra", "master", "master"),
            ("worker infra", "worker", "infra"),
            ("worker infra gpu", "infra", "infra"),
            ("worker", "rack", "rack"),
            ("worker", "not-in-the-input", "not-in-the-input"),
        ] {
            let node = Node {
                labels: roles
                    .split(' ')
                    .map(|role| (format!("{ROLE_PREFIX}{role}"), ""))
                    .collect(),
                annotations: [(
                    "machineconfiguration.openshift.io/desiredConfig",
                    format!("rendered-{given}-1"),
                )]
                .into_iter()
                .collect(),
                ..Node::default()
            };
            assert_eq!(
                Pools::of(&snapshot).name_for(&node),
                Some(expected),
                "{roles}"
            );
        }
    }
}
