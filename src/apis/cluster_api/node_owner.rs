//! What the Nodes of a workload cluster say about the objects that own them.

use crate::model::Node;

const KIND: &str = "cluster.x-k8s.io/owner-kind";
const NAME: &str = "cluster.x-k8s.io/owner-name";
const NAMESPACE: &str = "cluster.x-k8s.io/cluster-namespace";
pub const ANNOTATIONS: [&str; 3] = [KIND, NAME, NAMESPACE];

pub struct NodeOwner<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> NodeOwner<'a> {
    pub fn of(node: &'a Node) -> Option<Self> {
        Some(Self {
            kind: node.annotations.get(KIND).unwrap_or_default(),
            namespace: node.annotations.get(NAMESPACE).unwrap_or_default(),
            name: node.annotations.non_empty(NAME)?,
        })
    }

    /// Returns the name of the Node's MachineDeployment. Each rollout makes a new MachineSet, which is named
    /// `<deployment>-<hash>`.
    pub fn deployment(&self) -> Option<&'a str> {
        let (deployment, _) = self.name.rsplit_once('-')?;
        (self.kind == "MachineSet").then_some(deployment)
    }
}
