//! The Secrets that the user does not want us to read.

use crate::model::{Kind, Scope};
use crate::pipeline::catalog;
use crate::text::either;

#[derive(clap::Args, Clone, Default)]
pub struct Withheld {
    /// Do without the Secret of this name, and report what depends on it as unknown
    #[arg(long = "without-secret", value_name = "NAME", value_parser = kind_of_secret)]
    pub kinds: Vec<&'static Kind>,
}

fn kind_of_secret(wanted: &str) -> Result<&'static Kind, String> {
    let mut names = Vec::new();
    for &kind in catalog::all_inputs().flat_map(|inputs| inputs.cluster_kinds) {
        if let Some(resource) = kind.resource()
            && let (Scope::Named { name, .. }, "Secret") = (resource.scope, resource.kind)
        {
            if name == wanted {
                return Ok(kind);
            }
            names.push(name);
        }
    }
    Err(format!(
        "expected {}, because no other Secret is read",
        either(&names)
    ))
}
