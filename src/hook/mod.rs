//! Running under shell-operator or addon-operator: the environment, the context and the two output files.

mod config;

use std::fs::{self, OpenOptions};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::apis::collection::{Collection, Host};
use crate::collect::{self, CLOUD_CONFIG_VARIABLE, LoggedIn, ThisMachine};
use crate::input::{Catalog, Loader};
use crate::model::{Kind, ListPage, Record, Resource, Snapshot};
use crate::sources::{self, Binding, HookSpec, Source};

pub const SOURCES_VARIABLE: &str = "NODEGROUP_STATUS_SOURCES";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Operator {
    /// shell-operator, which refuses a config that has `afterHelm`
    Shell,
    /// addon-operator
    Addon,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// Write each group's status
    // An empty variable counts as not set.
    #[value(alias = "")]
    Write,
    /// Leave the status to another writer
    Observe,
}

/// The name of the binding whose runs only export metrics, and write nothing.
const METRICS_BINDING: &str = "metrics";

/// Whether this run only exports metrics. Such runs exist because the operator drops the metrics of any run in which
/// the API server rejected an operation.
pub fn is_metrics_run(snapshot: &Snapshot) -> bool {
    snapshot.bindings.iter().eq([METRICS_BINDING])
}

pub struct Hook {
    pub source: &'static dyn Source,
    pub spec: &'static HookSpec,
    pub is_enabled: bool,
    namespace: String,
    schedule: String,
    /// None if the metrics-only runs are turned off.
    metrics_schedule: Option<String>,
    /// The bindings that are turned on.
    watches: Vec<Watch>,
}

struct Watch {
    kind: &'static Kind,
    resource: &'static Resource,
    version: &'static str,
}

/// Returns the names that `--hook` accepts.
pub fn names() -> Vec<&'static str> {
    sources::with_hook()
        .iter()
        .map(|source| source.name())
        .collect()
}

impl Hook {
    pub fn from_env(name: &str, namespace: String) -> Result<Self> {
        let source = sources::by_name(name).context("no such hook")?;
        let spec = source.hook().context("no such hook")?;
        let enabled = ThisMachine
            .variable(SOURCES_VARIABLE)
            .unwrap_or_else(|| "deckhouse".into());
        let enabled: Vec<&str> = enabled.split(',').map(str::trim).collect();
        ensure!(
            enabled.iter().all(|name| names().contains(name)),
            "{SOURCES_VARIABLE}: expected a list of {}",
            names().join(", ")
        );
        let mut watches = Vec::new();
        for binding in spec.bindings {
            let resource = binding
                .kind
                .resource()
                .context("a hook can watch only Kubernetes objects")?;
            let version = match binding.switch {
                Some(switch) => switched_version(switch, resource.versions)?,
                None => resource.versions.first().copied(),
            };
            watches.extend(version.map(|version| Watch {
                kind: binding.kind,
                resource,
                version,
            }));
        }
        let schedule = ThisMachine
            .variable("NODEGROUP_STATUS_SCHEDULE")
            .unwrap_or_else(|| "* * * * *".into());
        let default = if !spec.calls_openstack {
            "*/15 * * * * *"
        } else {
            &schedule
        };
        let metrics_schedule = ThisMachine
            .variable("NODEGROUP_STATUS_METRICS_SCHEDULE")
            .unwrap_or_else(|| default.into());
        Ok(Self {
            metrics_schedule: (metrics_schedule != "off").then_some(metrics_schedule),
            source,
            spec,
            is_enabled: enabled.contains(&name),
            namespace,
            schedule,
            watches,
        })
    }

    /// Reads the binding context, and whatever this hook needs from outside the cluster.
    pub fn read<'a>(&self, catalog: &'a Catalog, context: &Path) -> Result<Loader<'a>> {
        let mut loader = Loader::new(catalog);
        loader.read_file(context)?;
        for Watch { kind, .. } in &self.watches {
            ensure!(
                loader.snapshot().coverage.has_whole_list(kind),
                "{}: the binding context has no snapshot `{}`",
                context.display(),
                kind.binding
            );
        }
        for &Binding { kind, switch } in self.spec.bindings {
            let is_watched = self.watches.iter().any(|watch| watch.kind == kind);
            loader.add(match switch {
                Some(switch) if !is_watched => Record::SwitchedOff(kind, switch),
                _ => Record::Page(ListPage::complete(kind)),
            });
        }
        let mut collection = Collection::default();
        let cloud_config = ThisMachine
            .variable(CLOUD_CONFIG_VARIABLE)
            .filter(|_| self.spec.calls_openstack);
        let host =
            LoggedIn::new(cloud_config.as_deref().map(Path::new)).context(CLOUD_CONFIG_VARIABLE)?;
        (self.spec.collect)(&host, &mut collection)?;
        collect::load_into(&collection, catalog, &mut loader)?;
        Ok(loader)
    }
}

/// Returns the API version that the environment variable selects, or None if it turns the binding off.
fn switched_version(variable: &str, versions: &[&'static str]) -> Result<Option<&'static str>> {
    match ThisMachine.variable(variable).as_deref() {
        None | Some("on" | "true") => Ok(versions.first().copied()),
        Some("off" | "false") => Ok(None),
        Some(_) if versions.len() < 2 => bail!("{variable}: expected on or off"),
        Some(wanted) => match versions.iter().find(|&&version| version == wanted) {
            Some(version) => Ok(Some(version)),
            None => bail!("{variable}: expected {} or off", versions.join(", ")),
        },
    }
}

/// Writes the operator's two files, or neither.
pub fn write_outputs(operations: &str, metrics: &str) -> Result<()> {
    let patch_path = ThisMachine.required_variable("KUBERNETES_PATCH_PATH")?;
    let metrics_path = ThisMachine.required_variable("METRICS_PATH")?;
    for path in [&patch_path, &metrics_path] {
        OpenOptions::new()
            .append(true)
            .create(true)
            .open(path)
            .with_context(|| path.clone())?;
    }
    let write = |path: &String, text| fs::write(path, text).with_context(|| path.clone());
    let outcome = write(&patch_path, operations).and_then(|()| write(&metrics_path, metrics));
    if outcome.is_err() {
        _ = write(&patch_path, "");
        _ = write(&metrics_path, "");
    }
    outcome
}
