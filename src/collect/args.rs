//! What to collect, and from which cluster.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
#[command(next_help_heading = "The live cluster")]
pub struct CollectArgs {
    /// The kubeconfig's context; for explain, repeat for more
    #[arg(long = "context", value_name = "NAME")]
    pub contexts: Vec<String>,
    /// The kubeconfig to use
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Also gather this Magnum cluster's node groups
    #[arg(long, value_name = "NAME_OR_UUID", group = "openstack")]
    pub magnum_cluster: Option<String>,
    /// Also gather this kOps cluster's instance groups and servers
    #[arg(long, value_name = "NAME", group = "openstack")]
    pub kops_cluster: Option<String>,
    /// Log in to OpenStack with this cloud-config file, instead of the OS_* variables
    #[arg(long, value_name = "FILE", requires = "openstack")]
    pub cloud_config: Option<PathBuf>,
    /// Take the Cluster and InstanceGroups from this JSON or YAML file, instead of running kops
    #[arg(long, value_name = "FILE", requires = "kops_cluster")]
    pub kops_spec: Option<PathBuf>,
    /// Add the vSphere autoscaler's config or state file, less its secrets; repeat for both
    #[arg(long = "vsphere-file", value_name = "FILE")]
    pub vsphere_files: Vec<PathBuf>,
    /// Also ask govc for the power state and addresses of the vSphere groups' VMs
    #[arg(long)]
    pub vcenter: bool,
    #[command(flatten)]
    pub grouping: Grouping,
    /// Passed to kubectl
    #[arg(last = true, value_name = "KUBECTL_FLAGS")]
    pub kubectl_flags: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Grouping {
    /// Group Nodes by this label, where no system that we know has groups
    #[arg(long = "group-label", value_name = "KEY", value_parser = parse_label_key, help_heading = None)]
    pub label: Option<String>,
}

fn parse_label_key(text: &str) -> Result<String, &'static str> {
    if text.is_empty()
        || !text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character))
    {
        return Err("expected a label's key alone, such as example.com/pool");
    }
    Ok(text.to_owned())
}

/// One cluster, and the groups that matter in it. With none, all do.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub context: Option<&'a str>,
    pub groups: &'a [String],
}

impl CollectArgs {
    pub fn uses_openstack(&self) -> bool {
        self.magnum_cluster.is_some() || self.kops_cluster.is_some()
    }

    pub fn names_a_cluster(&self) -> bool {
        let has_other_source =
            self.uses_openstack() || self.vcenter || !self.vsphere_files.is_empty();
        !self.contexts.is_empty() || self.kubeconfig.is_some() || has_other_source
    }

    pub fn one_target<'a>(&'a self, groups: &'a [String]) -> Result<Target<'a>> {
        ensure!(
            self.contexts.len() < 2,
            "only explain takes several contexts"
        );
        Ok(Target {
            context: self.contexts.first().map(String::as_str),
            groups,
        })
    }

    pub fn all_kubectl_flags(&self, context: Option<&str>) -> Vec<OsString> {
        let mut flags = self.kubectl_flags.clone();
        if let Some(kubeconfig) = &self.kubeconfig {
            flags.extend(["--kubeconfig".into(), kubeconfig.into()]);
        }
        flags.extend(context.map(|context| format!("--context={context}").into()));
        flags
    }
}
