//! Builds a snapshot map by running the user's own clients.

mod client;
mod kubernetes;
mod openstack;
mod prune;
mod vcenter;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cli::{CollectArgs, console};
use crate::input::{self, Loader};
use crate::kind::Kind;
use crate::snapshot::{FORMAT_VERSION, Record};
use crate::time::{self, Time};
use client::ClientError;

#[derive(Default)]
pub struct Collection {
    time: Option<Time>,
    /// Each object as one line of JSON.
    lists: BTreeMap<Kind, Vec<String>>,
    /// Those that have no kind, and say what they are by their keys.
    documents: Vec<String>,
    unknown: BTreeMap<Kind, String>,
}

pub fn by_hand(args: &CollectArgs, now: Time) -> Result<Collection> {
    let mut collection = Collection {
        time: Some(now),
        ..Collection::default()
    };
    for path in &args.vsphere_files {
        collection
            .documents
            .extend(vsphere_file(path).with_context(|| path.display().to_string())?);
    }
    let uses_openstack = args.magnum_cluster.is_some() || args.kops_cluster.is_some();
    match kubernetes::gather(
        &mut collection,
        &args.kubectl_flags,
        uses_openstack || !args.vsphere_files.is_empty(),
    ) {
        // OpenStack still has much to tell about a cluster whose API server is down.
        Err(error) if uses_openstack && collection.lists.is_empty() => {
            collection.fail(Kind::Node, &error)
        }
        outcome => outcome?,
    }
    if args.vcenter {
        vcenter::gather(&mut collection)?;
    }
    if let Some(cluster) = &args.magnum_cluster {
        openstack::gather_magnum(&mut collection, cluster);
    }
    if let Some(cluster) = &args.kops_cluster {
        openstack::gather_kops(&mut collection, cluster, args.kops_spec.as_deref());
    }
    ensure!(!collection.lists.is_empty(), "nothing could be collected");
    Ok(collection)
}

fn vsphere_file(path: &Path) -> Result<Vec<String>> {
    let documents = input::documents(&fs::read(path)?)?
        .into_iter()
        .map(|it| prune::keep(it, prune::VSPHERE));
    let documents: Vec<_> = documents
        .filter(|it| it.as_object().is_some_and(|members| !members.is_empty()))
        .collect();
    ensure!(
        !documents.is_empty(),
        "this is neither the autoscaler's config nor its state"
    );
    Ok(documents.iter().map(Value::to_string).collect())
}

pub fn magnum_for_hook(cluster: &str) -> Collection {
    let mut collection = Collection::default();
    openstack::gather_magnum(&mut collection, cluster);
    collection
}

pub fn kops_for_hook(cluster: &str, spec: Option<&Path>) -> Collection {
    let mut collection = Collection::default();
    openstack::gather_kops(&mut collection, cluster, spec);
    collection
}

impl Collection {
    fn list(&mut self, kind: Kind, objects: Vec<String>) {
        self.lists.entry(kind).or_default().extend(objects);
    }

    fn add<'a>(&mut self, kind: Kind, objects: impl IntoIterator<Item = &'a Value>) {
        self.list(kind, objects.into_iter().map(Value::to_string).collect());
    }

    fn fail(&mut self, kind: Kind, error: &ClientError) {
        console::tell(&format!("{} unknown: {error}", kind.label()));
        self.unknown.insert(kind, error.summary.clone());
    }

    pub fn is_complete(&self) -> bool {
        self.unknown.is_empty()
    }

    /// One object to a line: compact, and still fit for grep and diff.
    pub fn to_json(&self) -> Result<String> {
        let unknown: BTreeMap<_, _> = self
            .unknown
            .iter()
            .map(|(kind, reason)| (kind.binding(), reason))
            .collect();
        let mut members = vec![
            format!("\"formatVersion\": {FORMAT_VERSION}"),
            format!("\"collectedAt\": {}", json!(self.time.map(time::format))),
            format!("\"unknown\": {}", serde_json::to_string(&unknown)?),
        ];
        let documents =
            Some(("documents", &self.documents)).filter(|(_, documents)| !documents.is_empty());
        for (key, objects) in self
            .lists
            .iter()
            .map(|(kind, objects)| (kind.binding(), objects))
            .chain(documents)
        {
            let lines = if objects.is_empty() {
                String::new()
            } else {
                format!("\n    {}\n  ", objects.join(",\n    "))
            };
            members.push(format!("\"{key}\": [{lines}]"));
        }
        Ok(format!("{{\n  {}\n}}\n", members.join(",\n  ")))
    }

    /// For a hook, which must still exit 0 and report its groups as skipped if the client printed nonsense.
    pub fn load_into(&self, loader: &mut Loader) -> Result<()> {
        const NAME: &str = "the client's output";
        let json = self.to_json()?;
        let mut trial = Loader::default();
        let Err(error) = trial
            .read(NAME, json.as_bytes())
            .and_then(|()| trial.finish())
        else {
            return loader.read(NAME, json.as_bytes());
        };
        let kinds = self.lists.keys().chain(self.unknown.keys());
        kinds.for_each(|&kind| loader.add(Record::Unknown(kind, format!("{error:#}"))));
        Ok(())
    }
}
