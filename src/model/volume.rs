//! What we keep of a PersistentVolume and its claim: the nodes from which the volume can be reached.

use super::requirement::{LabelRequirement, Term};

#[derive(Debug)]
pub struct VolumeClaim {
    /// The name of the PersistentVolume. It is empty until the claim is bound.
    pub volume: String,
}

#[derive(Debug, Default)]
pub struct Volume {
    /// A node must meet at least one of these terms, if there are any.
    pub terms: Vec<Term>,
    /// The zones in the volume's own label. They bind only a node that has a zone.
    pub zones: Option<LabelRequirement>,
}
