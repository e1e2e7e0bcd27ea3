//! Running under shell-operator or addon-operator: the environment, the context and the two output files.

mod config;

use std::env;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::cli::read_file;
use crate::collect;
use crate::group::Source;
use crate::input::Loader;
use crate::kind::Kind;
use crate::snapshot::{Page, Record};
use crate::source::vsphere;

pub const SOURCES: &str = "NODEGROUP_STATUS_SOURCES";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Operator {
    /// shell-operator, which refuses a config that has `afterHelm`
    Shell,
    /// addon-operator
    Addon,
}

pub struct Hook {
    source: Source,
    namespace: String,
    pub is_enabled: bool,
    schedule: String,
    // With a binding for a kind that the cluster does not serve, the operator never runs the hook.
    has_mcm: bool,
    capi_version: Option<String>,
    has_managed_nodes: bool,
}

impl Hook {
    pub fn from_env(source: Source, namespace: String) -> Result<Self> {
        let sources = variable(SOURCES).unwrap_or_else(|| "deckhouse".into());
        let sources: Vec<&str> = sources.split(',').map(str::trim).collect();
        let known = Source::ALL.map(Source::name);
        ensure!(
            sources.iter().all(|it| known.contains(it)),
            "{SOURCES}: expected a list of {}",
            known.join(", ")
        );
        let capi_version = match variable("NODEGROUP_STATUS_CAPI").as_deref() {
            None | Some("on" | "true") => Some("v1beta1".into()),
            Some(version @ ("v1beta1" | "v1beta2")) => Some(version.into()),
            Some("off" | "false") => None,
            Some(_) => bail!("NODEGROUP_STATUS_CAPI: expected v1beta1, v1beta2 or off"),
        };
        Ok(Self {
            source,
            namespace,
            is_enabled: sources.contains(&source.name()),
            schedule: variable("NODEGROUP_STATUS_SCHEDULE").unwrap_or_else(|| "* * * * *".into()),
            has_mcm: switch("NODEGROUP_STATUS_MCM")?,
            capi_version,
            has_managed_nodes: switch("NODEGROUP_STATUS_MANAGED_NODES")?,
        })
    }

    /// The kinds that the hook reads from Kubernetes, and whether each is turned on.
    fn kinds(&self) -> Vec<(Kind, bool)> {
        let mut kinds = vec![(Kind::Node, true), (Kind::Event, true)];
        kinds.extend(match self.source {
            Source::Deckhouse => vec![
                (Kind::NodeGroup, true),
                (Kind::McmDeployment, self.has_mcm),
                (Kind::McmMachine, self.has_mcm),
                (Kind::CapiDeployment, self.capi_version.is_some()),
                (Kind::CapiMachine, self.capi_version.is_some()),
                (Kind::ZoneSecret, true),
                (Kind::ChecksumSecret, true),
            ],
            Source::Vsphere => vec![
                (Kind::StatusMap, true),
                (Kind::ManagedNode, self.has_managed_nodes),
            ],
            Source::Magnum | Source::Kops => vec![(Kind::StatusMap, true)],
        });
        kinds.sort();
        kinds
    }

    fn bound_kinds(&self) -> Vec<Kind> {
        self.kinds()
            .into_iter()
            .filter_map(|(kind, is_on)| is_on.then_some(kind))
            .collect()
    }

    /// Reads the binding context, and whatever this hook needs from outside the cluster.
    pub fn read(&self, context: &Path) -> Result<Loader> {
        let mut loader = Loader::default();
        read_file(&mut loader, context)?;
        for (kind, is_on) in self.kinds() {
            let is_there = loader.coverage().is_exhaustive(kind);
            ensure!(
                is_there || !is_on,
                "{}: the binding context has no snapshot `{}`",
                context.display(),
                kind.binding()
            );
            loader.add(Record::Page(Page::last(kind)));
        }
        match self.source {
            Source::Deckhouse => {}
            Source::Vsphere => read_vsphere_files(&mut loader),
            Source::Magnum => {
                collect::magnum_for_hook(&required("NODEGROUP_STATUS_MAGNUM_CLUSTER")?)
                    .load_into(&mut loader)?;
            }
            Source::Kops => {
                let spec = variable("NODEGROUP_STATUS_KOPS_SPEC").map(PathBuf::from);
                collect::kops_for_hook(
                    &required("NODEGROUP_STATUS_KOPS_CLUSTER")?,
                    spec.as_deref(),
                )
                .load_into(&mut loader)?;
            }
        }
        Ok(loader)
    }
}

/// The autoscaler may be in the middle of writing its state. Then the groups are skipped until the next run.
fn read_vsphere_files(loader: &mut Loader) {
    for path in [
        "NODEGROUP_STATUS_VSPHERE_CONFIG",
        "NODEGROUP_STATUS_VSPHERE_STATE",
    ]
    .into_iter()
    .filter_map(variable)
    {
        let mut trial = Loader::default();
        let documents = read_file(&mut trial, Path::new(&path))
            .and_then(|()| trial.finish())
            .and_then(|read| {
                let vsphere::Documents { config, state, .. } = read.vsphere;
                let document = config
                    .map(vsphere::Document::Config)
                    .or(state.map(vsphere::Document::State));
                document.ok_or_else(|| {
                    anyhow!("{path} is neither the autoscaler's config nor its state")
                })
            });
        let document =
            documents.unwrap_or_else(|error| vsphere::Document::Unreadable(format!("{error:#}")));
        loader.add(Record::Vsphere(Box::new(document)));
    }
}

/// Writes the operator's two files, or neither.
pub fn hand_over(operations: &str, metrics: &str) -> Result<()> {
    let files = [
        (required("KUBERNETES_PATCH_PATH")?, operations),
        (required("METRICS_PATH")?, metrics),
    ];
    for (path, _) in &files {
        OpenOptions::new()
            .append(true)
            .create(true)
            .open(path)
            .with_context(|| path.clone())?;
    }
    let outcome = files
        .iter()
        .try_for_each(|(path, text)| fs::write(path, text).with_context(|| path.clone()));
    if outcome.is_err() {
        files.iter().for_each(|(path, _)| _ = fs::write(path, ""));
    }
    outcome
}

/// An empty one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String> {
    variable(name).ok_or_else(|| anyhow!("{name} must be set for this hook"))
}

fn switch(name: &str) -> Result<bool> {
    match variable(name).as_deref() {
        None | Some("on" | "true") => Ok(true),
        Some("off" | "false") => Ok(false),
        Some(_) => bail!("{name}: expected on or off"),
    }
}
