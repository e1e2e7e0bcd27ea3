//! Where Deckhouse keeps its machine objects. Two sources need this: Deckhouse takes the Cluster API objects that
//! are there, and plain Cluster API takes all the others.

use crate::apis::cluster_api::wire::Wire;
use crate::decode::{DecodeError, Json};

pub const NAMESPACE: &str = "d8-cloud-instance-manager";
/// The label by which a MachineDeployment or a Cluster API Machine names its NodeGroup.
pub const DEPLOYMENT_GROUP_LABEL: &str = "node-group";

/// An object that was written by hand may have no namespace. In that case its label decides.
pub fn belongs_to_deckhouse<'a, Spec: Default>(
    wire: &Wire<'a, Spec>,
    json: &Json<'a>,
) -> Result<bool, DecodeError> {
    if !wire.metadata.namespace.is_empty() {
        return Ok(wire.metadata.namespace == NAMESPACE);
    }
    let labels = wire.metadata.labels.as_labels(json);
    Ok(!labels.text(DEPLOYMENT_GROUP_LABEL)?.is_empty())
}
