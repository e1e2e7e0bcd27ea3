//! Gathers the Kubernetes objects with kubectl.

use std::ffi::OsString;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{CollectArgs, client};
use crate::console;
use crate::fields::Fields;
use crate::input::Catalog;
use crate::model::Kind;
use crate::sources::SOURCES;
use crate::sources::collection::{ClientError, Collection};
use crate::sources::kubernetes::{NODE, STATUS_MAP};

pub fn gather(
    collection: &mut Collection,
    catalog: &Catalog,
    args: &CollectArgs,
) -> Result<(), ClientError> {
    let mut get = |kind| get(collection, catalog, kind, &args.kubectl_flags);
    get(&NODE)?;
    let mut stores_status_in_objects = false;
    for source in SOURCES {
        let Some((&first, others)) = source.cluster_kinds.split_first() else {
            continue;
        };
        if get(first)? {
            stores_status_in_objects |= source.hook.is_some() && !source.watches(&STATUS_MAP);
            for &kind in others {
                get(kind)?;
            }
        }
    }
    if args.uses_openstack() || !args.vsphere_files.is_empty() || !stores_status_in_objects {
        get(&STATUS_MAP)?;
    }
    Ok(())
}

/// Adds one kind, and tells whether the cluster serves it.
fn get(
    collection: &mut Collection,
    catalog: &Catalog,
    kind: &'static Kind,
    flags: &[OsString],
) -> Result<bool, ClientError> {
    console::progress(&format!(
        "Collecting {}…",
        kind.resource()
            .map_or(kind.plural, |resource| resource.plural)
    ));
    let mut arguments = flags.to_vec();
    arguments.extend(kind.command().split(' ').skip(1).map(OsString::from));
    let says = |error: &ClientError, text| error.detail.contains(text);
    match client::run("kubectl", &arguments) {
        Ok(output) => {
            let fields = catalog.by_binding(kind.binding).map(|entry| &entry.fields);
            let objects = fields.and_then(|fields| objects(fields, &output).ok());
            let not_json = || {
                ClientError::new(format!(
                    "kubectl printed something other than the JSON of the {}",
                    kind.plural
                ))
            };
            collection.lists.insert(kind, objects.ok_or_else(not_json)?);
        }
        Err(error) if says(&error, "(Forbidden)") || says(&error, " is forbidden") => {
            collection.mark_unknown(
                kind,
                ClientError {
                    summary: "listing is forbidden".into(),
                    ..error
                },
            );
        }
        // Every cluster serves Nodes, so there such an answer is a fault.
        Err(error)
            if *kind != NODE
                && (says(&error, "doesn't have a resource type") || says(&error, "(NotFound)")) =>
        {
            collection.add(kind, []);
            return Ok(false);
        }
        Err(error) => return Err(error),
    }
    Ok(true)
}

fn objects(fields: &Fields, output: &[u8]) -> serde_json::Result<Vec<String>> {
    #[derive(Deserialize)]
    struct List<'a> {
        #[serde(borrow)]
        items: Option<Vec<&'a RawValue>>,
    }
    let pruned = |object: &[u8]| Ok(fields.prune_text(object)?.to_string());
    match serde_json::from_slice::<List>(output)?.items {
        Some(items) => items
            .iter()
            .map(|item| pruned(item.get().as_bytes()))
            .collect(),
        None => Ok(vec![pruned(output)?]),
    }
}
