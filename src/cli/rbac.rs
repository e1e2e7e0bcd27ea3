//! The command `rbac`, which prints the role that the live commands need.

use anyhow::Result;
use serde_json::{Value, json};

use super::outcome::Outcome;
use crate::collect::{self, Withheld, parse_namespace};
use crate::console;
use crate::output::pretty;

/// The hook's own roles are called `nodegroup-status`, and applying this one must not replace them.
const ROLE_NAME: &str = "nodegroup-status-reader";
const API_VERSION: &str = "rbac.authorization.k8s.io/v1";

#[derive(clap::Args)]
pub struct RbacArgs {
    /// Print a Role for an account that reads only this namespace with -n, instead of a ClusterRole
    #[arg(short, long, value_name = "NAMESPACE", value_parser = parse_namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    withheld: Withheld,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: RbacFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RbacFormat {
    Yaml,
    Json,
}

pub fn run(args: &RbacArgs) -> Result<Outcome> {
    let (kind, metadata) = match &args.namespace {
        Some(namespace) => ("Role", json!({"name": ROLE_NAME, "namespace": namespace})),
        None => ("ClusterRole", json!({"name": ROLE_NAME})),
    };
    let rules = json!(collect::rbac::rules(
        args.namespace.is_some(),
        &args.withheld
    ));
    console::print(&match args.output {
        RbacFormat::Json => pretty(
            &json!({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "rules": rules}),
        )?,
        RbacFormat::Yaml => {
            let mut text = format!(
                "apiVersion: {API_VERSION}\nkind: {kind}\nmetadata:\n  {}\nrules:\n",
                as_yaml(&metadata)
            );
            for rule in rules.as_array().into_iter().flatten() {
                text += &format!("- {}\n", as_yaml(rule));
            }
            text
        }
    })?;
    Ok(Outcome::Clean)
}

/// Writes an object whose values are strings or lists of strings. Every line but the first is indented by two spaces.
fn as_yaml(object: &Value) -> String {
    let mut lines = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        match value.as_array() {
            Some(entries) if entries.len() > 3 => {
                lines.push(format!("{key}:"));
                lines.extend(entries.iter().map(|entry| format!("- {entry}")));
            }
            _ => lines.push(format!("{key}: {}", value.to_string().replace(',', ", "))),
        }
    }
    lines.join("\n  ")
}
