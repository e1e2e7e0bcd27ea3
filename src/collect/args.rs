//! What to collect, and from which cluster.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::question::Question;
use crate::cluster::Settings;
use crate::pipeline::SourceOptions;
use crate::sources::Collector;

#[derive(clap::Args)]
#[command(next_help_heading = "The live cluster")]
pub struct CollectArgs {
    /// Use this kubeconfig context; only `explain` takes more than one
    #[arg(long = "context", value_name = "NAME")]
    pub contexts: Vec<String>,
    /// The kubeconfig to use
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Read Cluster API's objects, Pods, Events and other namespaced kinds only in this namespace
    #[arg(short, long, value_name = "NAMESPACE", value_parser = parse_namespace)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub grouping: Grouping,
    /// Connect through `kubectl proxy`, and give it these flags
    #[arg(last = true, value_name = "KUBECTL_FLAGS")]
    pub kubectl_flags: Vec<OsString>,
    /// Log in to OpenStack with this cloud-config file, instead of the OS_* variables
    #[arg(
        long,
        value_name = "FILE",
        requires = "openstack",
        help_heading = "OpenStack"
    )]
    pub cloud_config: Option<PathBuf>,
    #[command(flatten)]
    collectors: SourceOptions<dyn Collector>,
}

#[derive(clap::Args)]
pub struct Grouping {
    /// Group the Nodes that no known system manages by this label
    #[arg(long = "group-label", value_name = "KEY", value_parser = parse_label_key, help_heading = None)]
    pub label: Option<String>,
}

fn parse_label_key(text: &str) -> Result<String, &'static str> {
    if text.is_empty()
        || !text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character))
    {
        return Err("expected a label key without a value, such as example.com/pool");
    }
    Ok(text.to_owned())
}

pub fn parse_namespace(text: &str) -> Result<String, &'static str> {
    let is_allowed = |character: char| {
        character.is_ascii_lowercase() || character.is_ascii_digit() || character == '-'
    };
    if text.is_empty() || text.len() > 63 || !text.chars().all(is_allowed) {
        return Err("expected the name of one namespace, such as team-a");
    }
    Ok(text.to_owned())
}

/// One cluster, and the groups to read from it. If `groups` is empty, all groups are read.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub context: Option<&'a str>,
    pub groups: &'a [String],
    /// With a question, the reading also has what decides where Pods can run.
    pub question: Option<Question<'a>>,
}

impl<'a> Target<'a> {
    pub fn asking(self, question: Question<'a>) -> Self {
        Self {
            question: Some(question),
            ..self
        }
    }
}

impl CollectArgs {
    /// Returns the collectors whose options the user has given.
    pub fn collectors(&self) -> Vec<&dyn Collector> {
        let all = self.collectors.0.iter().map(|(_, collector)| &**collector);
        all.filter(|collector| collector.is_requested()).collect()
    }

    pub fn names_a_cluster(&self) -> bool {
        !self.contexts.is_empty()
            || self.kubeconfig.is_some()
            || self.namespace.is_some()
            || !self.collectors().is_empty()
    }

    pub fn one_target<'a>(&'a self, groups: &'a [String]) -> Result<Target<'a>> {
        ensure!(
            self.contexts.len() < 2,
            "only explain takes several contexts; give --context once"
        );
        Ok(Target {
            context: self.contexts.first().map(String::as_str),
            groups,
            question: None,
        })
    }

    pub fn settings(&self, context: Option<&str>) -> Settings {
        Settings {
            kubeconfig: self.kubeconfig.clone(),
            context: context.map(String::from),
            kubectl_flags: self.kubectl_flags.clone(),
        }
    }
}
