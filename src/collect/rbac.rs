//! The least permissions that the live commands need, derived from the kinds that they read.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::rbac::v1::PolicyRule;

use super::withheld::Withheld;
use crate::apis::kubernetes::{NODE, STATUS_MAP};
use crate::cluster::is_limited_by_namespace;
use crate::model::{Kind, Scope};
use crate::pipeline::catalog;

/// Returns the rules of a ClusterRole, or with `is_for_namespace` the rules of a Role for use with `-n`.
pub fn rules(is_for_namespace: bool, withheld: &Withheld) -> Vec<PolicyRule> {
    let mut kinds: BTreeSet<&Kind> = BTreeSet::from([&NODE, &STATUS_MAP]);
    kinds.extend(catalog::SHARED_EVIDENCE);
    kinds.extend(catalog::VOLUME_KINDS);
    for inputs in catalog::all_inputs() {
        kinds.extend(inputs.cluster_kinds.iter().chain(inputs.evidence.kinds));
    }
    kinds.retain(|kind| !withheld.kinds.contains(kind));
    kinds.retain(|kind| !is_for_namespace || is_limited_by_namespace(kind));

    let mut whole: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut named: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
    let mut definitions = BTreeSet::new();
    for resource in kinds.iter().filter_map(|kind| kind.resource()) {
        let (group, plural) = (resource.group(), resource.plural);
        match resource.scope {
            Scope::Named { name, .. } | Scope::UsuallyNamed(name) => {
                _ = named.entry((group, plural)).or_default().insert(name)
            }
            // The resource stands for kinds whose names we learn only from the cluster.
            _ if plural.is_empty() => _ = whole.entry(group).or_default().insert("*"),
            _ => _ = whole.entry(group).or_default().insert(plural),
        }
        if !resource.is_built_in() && !plural.is_empty() {
            definitions.insert(resource.full_name());
        }
    }
    named.retain(|(group, plural), _| {
        !whole
            .get(group)
            .is_some_and(|plurals| plurals.contains(plural))
    });

    let mut rules = Vec::new();
    for (group, plurals) in whole {
        rules.push(rule(&["list", "watch"], group, plurals, []));
    }
    for ((group, plural), names) in named {
        rules.push(rule(&["get", "list", "watch"], group, [plural], names));
    }
    if !is_for_namespace {
        // A CRD shows which version needs no conversion webhook, and the uid of kube-system identifies the cluster.
        let names = definitions.iter().map(String::as_str);
        rules.push(rule(
            &["get"],
            "apiextensions.k8s.io",
            ["customresourcedefinitions"],
            names,
        ));
        rules.push(rule(&["get"], "", ["namespaces"], ["kube-system"]));
    }
    rules
}

fn rule<'a>(
    verbs: &[&str],
    group: &str,
    resources: impl IntoIterator<Item = &'a str>,
    names: impl IntoIterator<Item = &'a str>,
) -> PolicyRule {
    let names: Vec<String> = names.into_iter().map(String::from).collect();
    PolicyRule {
        verbs: verbs.iter().map(|&verb| verb.into()).collect(),
        api_groups: Some(vec![group.into()]),
        resources: Some(resources.into_iter().map(String::from).collect()),
        resource_names: (!names.is_empty()).then_some(names),
        non_resource_urls: None,
    }
}
