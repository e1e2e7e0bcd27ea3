//! Gathers the Kubernetes objects with kubectl.

use std::ffi::OsString;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::{self, ClientError};
use super::{Collection, prune};
use crate::cli::console;
use crate::kind::Kind;

const OF_DECKHOUSE: [Kind; 7] = [
    Kind::McmDeployment,
    Kind::McmMachine,
    Kind::CapiDeployment,
    Kind::CapiMachine,
    Kind::ZoneSecret,
    Kind::ChecksumSecret,
    Kind::Event,
];

pub fn gather(
    collection: &mut Collection,
    flags: &[OsString],
    has_other_source: bool,
) -> Result<(), ClientError> {
    let mut get = |kind| get(collection, kind, flags);
    get(Kind::Node)?;
    let is_deckhouse = get(Kind::NodeGroup)?;
    if is_deckhouse {
        OF_DECKHOUSE
            .into_iter()
            .try_for_each(|kind| get(kind).map(drop))?;
    }
    get(Kind::ManagedNode)?;
    if has_other_source || !is_deckhouse {
        get(Kind::StatusMap)?;
    }
    Ok(())
}

/// Adds one kind, and tells whether the cluster serves it.
fn get(collection: &mut Collection, kind: Kind, flags: &[OsString]) -> Result<bool, ClientError> {
    console::progress(&format!("Collecting {}…", kind.label()));
    let own = kind
        .listing()
        .iter()
        .skip(1)
        .chain(&["-o", "json"])
        .map(OsString::from);
    let outcome = client::run(
        "kubectl",
        &flags.iter().cloned().chain(own).collect::<Vec<_>>(),
    );
    let says = |error: &ClientError, text| error.detail.contains(text);
    match outcome {
        Ok(output) => collection.list(kind, objects(kind, &output)?),
        Err(error) if says(&error, "(Forbidden)") || says(&error, " is forbidden") => {
            collection.fail(
                kind,
                &ClientError {
                    summary: "listing is forbidden".into(),
                    ..error
                },
            );
        }
        // Every cluster serves Nodes, so there such an answer is a fault.
        Err(error)
            if kind != Kind::Node
                && (says(&error, "doesn't have a resource type") || says(&error, "(NotFound)")) =>
        {
            collection.list(kind, Vec::new());
            return Ok(false);
        }
        Err(error) => return Err(error),
    }
    Ok(true)
}

/// Holds one object at a time as a tree; 5,000 Nodes at once would take half a gigabyte.
fn objects(kind: Kind, output: &[u8]) -> Result<Vec<String>, ClientError> {
    #[derive(Deserialize)]
    struct List<'a> {
        #[serde(borrow)]
        items: Option<Vec<&'a RawValue>>,
    }
    let pruned = |object: &[u8]| {
        serde_json::from_slice::<Value>(object).map(|it| prune::kubernetes(kind, it).to_string())
    };
    let objects = serde_json::from_slice(output).and_then(|list: List| match list.items {
        Some(items) => items
            .iter()
            .map(|item| pruned(item.get().as_bytes()))
            .collect(),
        None => pruned(output).map(|object| vec![object]),
    });
    objects.map_err(|_| {
        ClientError::new(format!(
            "kubectl printed something other than the JSON of the {}",
            kind.label()
        ))
    })
}
