//! Keeps a command that looks again and again on the cluster where it began.

use std::fmt;

use anyhow::Result;

use super::look::Look;
use crate::apis::collection::Destination;
use crate::collect::{self, CollectArgs, Target};
use crate::input::Catalog;

pub struct PinnedCluster<'a> {
    args: &'a CollectArgs,
    groups: &'a [String],
    destination: Destination,
    uid: Option<String>,
}

/// The context's name stays, but its kubeconfig may be overwritten with another cluster's.
#[derive(Debug)]
struct OtherCluster;

impl fmt::Display for OtherCluster {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            "kubectl reaches another cluster than it did at the start; has the kubeconfig changed?",
        )
    }
}

impl std::error::Error for OtherCluster {}

/// Whether looking again cannot help.
pub fn is_final(error: &anyhow::Error) -> bool {
    error.is::<OtherCluster>() || collect::is_fault_of_settings(error)
}

impl<'a> PinnedCluster<'a> {
    pub fn new(args: &'a CollectArgs, groups: &'a [String]) -> Result<Self> {
        let named = args.one_target(groups)?.context;
        let mut destination = collect::destination(args, named)?;
        destination.context = destination.context.or(named.map(String::from));
        Ok(Self {
            args,
            groups,
            destination,
            uid: None,
        })
    }

    pub fn look(&mut self, catalog: &Catalog) -> Result<Look> {
        let target = Target {
            context: self.destination.context.as_deref(),
            groups: self.groups,
        };
        let look = Look::take(self.args, catalog, target)?;
        let is_same = match (&self.uid, &look.cluster_uid) {
            (Some(first), Some(uid)) => first == uid,
            _ => {
                look.server.is_empty()
                    || self.destination.server.is_empty()
                    || look.server == self.destination.server
            }
        };
        if !is_same {
            return Err(OtherCluster.into());
        }
        self.uid = self.uid.take().or(look.cluster_uid.clone());
        Ok(look)
    }
}
