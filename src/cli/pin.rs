//! Makes sure that a command which polls keeps reading the cluster that it started with.

use std::fmt;

use anyhow::Result;

use super::poll::Poll;
use crate::apis::collection::Destination;
use crate::collect::{self, CollectArgs, Target};
use crate::input::Catalog;

pub struct PinnedCluster<'a> {
    args: &'a CollectArgs,
    groups: &'a [String],
    destination: Destination,
    uid: Option<String>,
}

/// The context now leads to a different cluster. This happens if the kubeconfig is overwritten with another cluster's,
/// which has the same context name.
#[derive(Debug)]
struct OtherCluster;

impl fmt::Display for OtherCluster {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            "kubectl now reaches a different cluster than it did at the start; \
             check whether the kubeconfig has changed",
        )
    }
}

impl std::error::Error for OtherCluster {}

/// Whether the error is permanent, so that polling again cannot help.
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

    pub fn poll(&mut self, catalog: &Catalog) -> Result<Poll> {
        let target = Target {
            context: self.destination.context.as_deref(),
            groups: self.groups,
        };
        let poll = Poll::take(self.args, catalog, target)?;
        let is_same = match (&self.uid, &poll.cluster_uid) {
            (Some(first), Some(uid)) => first == uid,
            _ => {
                poll.server.is_empty()
                    || self.destination.server.is_empty()
                    || poll.server == self.destination.server
            }
        };
        if !is_same {
            return Err(OtherCluster.into());
        }
        self.uid = self.uid.take().or(poll.cluster_uid.clone());
        Ok(poll)
    }
}
