//! Follows the links from a node group to its minions.
//!
//! ```text
//! group stack ─ kube_minions ─ minions stack ─ "0", "1", … ─ a minion's stack ─ kube-minion
//! ```
//!
//! The API's documents have all these links. The client's lists have few of them, so a document that is not linked is
//! assigned to a group only if it could not belong to any other group.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use std::ops::Bound;

use super::documents::{
    Documents, MINIONS, NodeGroup, RefsMap, Resource, Resources, Stack, index_of,
};

/// The stack that holds one group's minions.
#[derive(Default)]
pub struct MinionsStack<'a> {
    pub id: &'a str,
    name: &'a str,
    pub root: Option<&'a Resource>,
    pub document: Option<&'a Stack>,
    pub refs_map: Option<&'a RefsMap>,
    /// None if the input does not list the minions.
    pub minions: Option<BTreeMap<u32, Resource>>,
}

pub fn resolve<'a>(documents: &Documents<'a>, groups: &[&'a NodeGroup]) -> Vec<MinionsStack<'a>> {
    let links = Links::new(documents);
    let mut stacks: Vec<_> = groups
        .iter()
        .map(|group| follow(&links, group, links.root_of(group)))
        .collect();

    let unresolved: Vec<usize> = (0..groups.len())
        .filter(|&position| stacks[position].minions.is_none())
        .collect();
    if let [position] = unresolved[..] {
        if stacks[position].id.is_empty() {
            stacks[position] = follow(
                &links,
                groups[position],
                only_unclaimed_root(documents, &stacks, groups[position]),
            );
        }
        if stacks[position].minions.is_none() {
            let mut expected = stacks[position]
                .refs_map
                .into_iter()
                .flat_map(RefsMap::keys)
                .filter_map(|key| index_of(key));
            let loose = loose_minions(documents, stacks[position].name);
            stacks[position].minions =
                loose.filter(|minions| expected.all(|index| minions.contains_key(&index)));
        }
    }
    if let ([stack], &[map]) = (&mut stacks[..], &documents.loose_refs_maps[..]) {
        stack.refs_map = stack.refs_map.or(Some(map));
    }
    stacks
}

struct Links<'a, 'd> {
    documents: &'d Documents<'a>,
    /// Both maps are keyed by the id of a group's stack.
    roots: HashMap<&'a str, Vec<&'a Resource>>,
    minions_stacks: HashMap<&'a str, Vec<&'a Stack>>,
}

impl<'a, 'd> Links<'a, 'd> {
    fn new(documents: &'d Documents<'a>) -> Self {
        let mut links = Self {
            documents,
            roots: HashMap::new(),
            minions_stacks: HashMap::new(),
        };
        let mut ids_by_name: HashMap<&str, Vec<&'a str>> = HashMap::new();
        for &stack in documents.stacks.values() {
            ids_by_name.entry(&stack.name).or_default().push(&stack.id);
            if stack.name.contains(MINIONS) && !stack.parent.is_empty() {
                links
                    .minions_stacks
                    .entry(&stack.parent)
                    .or_default()
                    .push(stack);
            }
        }
        for &root in &documents.roots {
            let mut parents = BTreeSet::from([root.stack_id.as_str()]);
            parents.extend(
                documents
                    .stacks
                    .get(root.physical_id.as_str())
                    .map(|child| child.parent.as_str()),
            );
            if root.stack_id.is_empty() {
                parents.extend(
                    ids_by_name
                        .get(root.stack_name.as_str())
                        .into_iter()
                        .flatten(),
                );
            }
            for parent in parents.into_iter().filter(|parent| !parent.is_empty()) {
                links.roots.entry(parent).or_default().push(root);
            }
        }
        links
    }

    fn root_of(&self, group: &NodeGroup) -> Option<&'a Resource> {
        only(self.roots.get(group.stack_id.as_str())?.iter().copied())
    }

    fn minions_stack_of(&self, group: &NodeGroup) -> Option<&'a Stack> {
        only(
            self.minions_stacks
                .get(group.stack_id.as_str())?
                .iter()
                .copied(),
        )
    }
}

fn only_unclaimed_root<'a>(
    documents: &Documents<'a>,
    stacks: &[MinionsStack],
    group: &NodeGroup,
) -> Option<&'a Resource> {
    let is_free = |root: &&Resource| {
        let named_elsewhere = documents
            .stacks
            .values()
            .any(|stack| stack.name == root.stack_name);
        let named_otherwise =
            documents.stacks.contains_key(group.stack_id.as_str()) && !root.stack_name.is_empty();
        root.stack_id.is_empty()
            && !documents.stacks.contains_key(root.physical_id.as_str())
            && !named_elsewhere
            && !named_otherwise
            && stacks.iter().all(|stack| stack.id != root.physical_id)
    };
    only(documents.roots.iter().copied().filter(is_free))
}

fn follow<'a>(
    links: &Links<'a, '_>,
    group: &NodeGroup,
    root: Option<&'a Resource>,
) -> MinionsStack<'a> {
    let documents = links.documents;
    let document = match root {
        Some(root) => documents.stacks.get(root.physical_id.as_str()).copied(),
        None => links.minions_stack_of(group),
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
        .filter(|rows| rows.values().any(|row| row.is_listed));
    let refs_map = document.and_then(|stack| stack.refs_map.as_ref());
    // An empty list does not name its stack. So a group counts as empty if its size is 0 and its last operation is
    // complete.
    let is_empty = group.node_count == Some(0)
        && (root.is_some() || refs_map.is_some_and(RefsMap::is_empty))
        && root
            .map_or(&group.status, |root| &root.status)
            .ends_with("_COMPLETE");
    let minions = rows
        .map(|rows| by_index(rows.values().copied().cloned()))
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

/// Returns the name of a resource's nested stack, which is `<parent stack>-<resource>-<12 random characters>`.
fn nested_name<'a>(documents: &Documents<'a>, resource: &'a Resource) -> Option<&'a str> {
    if !resource.nested_name.is_empty() {
        return Some(&resource.nested_name);
    }
    name_by_prefix(documents, &resource.stack_name, &resource.name)
}

fn name_by_prefix<'a>(
    documents: &Documents<'a>,
    stack_name: &str,
    resource_name: &str,
) -> Option<&'a str> {
    let prefix = format!("{stack_name}-{resource_name}-");
    let names = documents
        .resources
        .range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded))
        .map(|(&name, _)| name);
    only(
        names
            .take_while(|name| name.starts_with(&prefix))
            .filter(|name| !name[prefix.len()..].contains('-')),
    )
}

/// Returns the minions from lists that name no stack, except for those that another list has assigned to a stack.
fn loose_minions(documents: &Documents, stack_name: &str) -> Option<BTreeMap<u32, Resource>> {
    let placed = documents
        .resources
        .values()
        .flat_map(BTreeMap::values)
        .filter(|row| row.is_listed);
    let placed: BTreeSet<&str> = placed
        .map(|row| row.physical_id.as_str())
        .filter(|id| !id.is_empty())
        .collect();
    let mut rows: Vec<_> = documents
        .loose_minions
        .iter()
        .copied()
        .filter(|row| !placed.contains(&*row.physical_id))
        .cloned()
        .collect();
    for row in &mut rows {
        if let Some(shown) = documents
            .resources
            .get(stack_name)
            .and_then(|rows| rows.get(row.name.as_str()))
        {
            row.fill_in_from(shown);
        }
    }
    let listed = rows.len();
    // Two minions with the same index must come from two lists, and we cannot tell which list is this group's.
    Some(by_index(rows.into_iter())).filter(|minions| listed > 0 && minions.len() == listed)
}

impl<'a> MinionsStack<'a> {
    /// Returns the resources in one minion's stack, if the input has them.
    pub fn parts_of<'d>(
        &self,
        documents: &'d Documents<'a>,
        minion: &Resource,
    ) -> Option<&'d Resources<'a>> {
        let linked = documents.resources.get(minion.nested_name.as_str());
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
    match (candidates.next(), candidates.next()) {
        (first, None) => first,
        _ => None,
    }
}
