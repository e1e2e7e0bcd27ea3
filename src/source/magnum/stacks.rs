//! Follows the links from a node group to its minions.
//!
//! ```text
//! group stack ─ kube_minions ─ minions stack ─ "0", "1", … ─ a minion's stack ─ kube-minion
//! ```
//!
//! The API's documents carry these links. The client's lists carry few of them, so what is left over is
//! given to a group only when no other group could claim it.

use std::collections::{BTreeMap, BTreeSet};

use super::documents::{Documents, MINIONS, NodeGroup, RefsMap, Resource, Stack, index_of};

/// The stack that holds one group's minions.
#[derive(Default)]
pub struct MinionsStack<'a> {
    pub id: &'a str,
    name: &'a str,
    pub root: Option<&'a Resource>,
    pub document: Option<&'a Stack>,
    pub refs_map: Option<&'a RefsMap>,
    /// None unless the input lists them.
    pub minions: Option<BTreeMap<u32, Resource>>,
}

pub fn resolve<'a>(documents: &'a Documents, groups: &[&'a NodeGroup]) -> Vec<MinionsStack<'a>> {
    let mut stacks: Vec<_> = groups
        .iter()
        .map(|group| follow(documents, group, linked_root(documents, group)))
        .collect();

    let unresolved: Vec<usize> = (0..groups.len())
        .filter(|&at| stacks[at].minions.is_none())
        .collect();
    if let [at] = unresolved[..] {
        if stacks[at].id.is_empty() {
            stacks[at] = follow(
                documents,
                groups[at],
                only_unclaimed_root(documents, &stacks, groups[at]),
            );
        }
        if stacks[at].minions.is_none() {
            let mut expected = stacks[at]
                .refs_map
                .into_iter()
                .flat_map(RefsMap::keys)
                .filter_map(|key| index_of(key));
            let loose = loose_minions(documents, stacks[at].name);
            stacks[at].minions =
                loose.filter(|minions| expected.all(|index| minions.contains_key(&index)));
        }
    }
    if let ([stack], [map]) = (&mut stacks[..], &documents.loose_refs_maps[..]) {
        stack.refs_map = stack.refs_map.or(Some(map));
    }
    stacks
}

fn linked_root<'a>(documents: &'a Documents, group: &NodeGroup) -> Option<&'a Resource> {
    let stack = documents.stacks.get(&group.stack_id);
    let by_name = |root: &Resource| {
        root.stack_id.is_empty() && stack.is_some_and(|it| it.name == root.stack_name)
    };
    let by_id = |root: &Resource| {
        root.stack_id == group.stack_id
            || documents
                .stacks
                .get(&root.physical_id)
                .is_some_and(|child| child.parent == group.stack_id)
    };
    only(
        documents
            .roots
            .values()
            .filter(|root| !group.stack_id.is_empty() && (by_id(root) || by_name(root))),
    )
}

fn only_unclaimed_root<'a>(
    documents: &'a Documents,
    stacks: &[MinionsStack],
    group: &NodeGroup,
) -> Option<&'a Resource> {
    let is_free = |root: &&Resource| {
        let named_elsewhere = documents
            .stacks
            .values()
            .any(|stack| stack.name == root.stack_name);
        let named_otherwise =
            documents.stacks.contains_key(&group.stack_id) && !root.stack_name.is_empty();
        root.stack_id.is_empty()
            && !documents.stacks.contains_key(&root.physical_id)
            && !named_elsewhere
            && !named_otherwise
            && stacks.iter().all(|stack| stack.id != root.physical_id)
    };
    only(documents.roots.values().filter(is_free))
}

fn follow<'a>(
    documents: &'a Documents,
    group: &NodeGroup,
    root: Option<&'a Resource>,
) -> MinionsStack<'a> {
    let is_child = |stack: &&Stack| stack.parent == group.stack_id && stack.name.contains(MINIONS);
    let document = match root {
        Some(root) => documents.stacks.get(&root.physical_id),
        None => {
            only(documents.stacks.values().filter(is_child)).filter(|_| !group.stack_id.is_empty())
        }
    };
    let id = root
        .map(|root| &root.physical_id)
        .or(document.map(|stack| &stack.id))
        .map_or("", String::as_str);
    let name = document
        .map(|stack| stack.name.as_str())
        .or(root.and_then(|root| nested_name(documents, root)));
    let name = name.unwrap_or_default();

    let rows = documents
        .resources
        .get(name)
        .filter(|rows| rows.values().any(|row| row.listed));
    let refs_map = document.and_then(|stack| stack.refs_map.as_ref());
    // An empty list names no stack, so an empty group is known by having finished at size 0.
    let is_empty = group.node_count == Some(0)
        && (root.is_some() || refs_map.is_some_and(RefsMap::is_empty))
        && root
            .map_or(&group.status, |root| &root.status)
            .ends_with("_COMPLETE");
    let minions = rows
        .map(|rows| by_index(rows.values().cloned()))
        .or(is_empty.then(BTreeMap::new));
    MinionsStack {
        id,
        name,
        root,
        document,
        refs_map,
        minions,
    }
}

/// The name of the stack that a resource stands for: `<its own stack>-<resource>-<12 random characters>`.
fn nested_name<'a>(documents: &'a Documents, resource: &'a Resource) -> Option<&'a str> {
    if !resource.nested_name.is_empty() {
        return Some(&resource.nested_name);
    }
    name_by_prefix(documents, &resource.stack_name, &resource.name)
}

fn name_by_prefix<'a>(
    documents: &'a Documents,
    stack_name: &str,
    resource_name: &str,
) -> Option<&'a str> {
    let prefix = format!("{stack_name}-{resource_name}-");
    let names = documents
        .resources
        .range(prefix.clone()..)
        .map(|(name, _)| name.as_str());
    only(
        names
            .take_while(|name| name.starts_with(&prefix))
            .filter(|name| !name[prefix.len()..].contains('-')),
    )
}

/// The minions of a list that names no stack, less those that a fuller list has placed already.
fn loose_minions(documents: &Documents, stack_name: &str) -> Option<BTreeMap<u32, Resource>> {
    let placed = documents
        .resources
        .values()
        .flat_map(BTreeMap::values)
        .filter(|row| row.listed);
    let placed: BTreeSet<&str> = placed
        .map(|row| row.physical_id.as_str())
        .filter(|id| !id.is_empty())
        .collect();
    let mut rows: Vec<_> = documents
        .loose_minions
        .values()
        .filter(|row| !placed.contains(&*row.physical_id))
        .cloned()
        .collect();
    for row in &mut rows {
        let shown = documents
            .resources
            .get(stack_name)
            .and_then(|rows| rows.get(&row.name));
        shown.into_iter().for_each(|shown| row.complete_from(shown));
    }
    let listed = rows.len();
    // Two minions with one index come from two lists, and there is no telling which is whose.
    Some(by_index(rows.into_iter())).filter(|minions| listed > 0 && minions.len() == listed)
}

impl<'a> MinionsStack<'a> {
    /// The resources inside one minion, if the input has them.
    pub fn parts_of(
        &self,
        documents: &'a Documents,
        minion: &Resource,
    ) -> Option<&'a BTreeMap<String, Resource>> {
        let linked = documents.resources.get(&minion.nested_name);
        linked.or_else(|| {
            documents
                .resources
                .get(name_by_prefix(documents, self.name, &minion.name)?)
        })
    }
}

fn by_index(rows: impl Iterator<Item = Resource>) -> BTreeMap<u32, Resource> {
    rows.filter_map(|row| Some((index_of(&row.name)?, row)))
        .collect()
}

fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    candidates.next().filter(|_| candidates.next().is_none())
}
