//! What becomes of one evicted Pod.

use super::obstacle::Obstacle;

#[derive(Clone, Debug)]
pub enum Fate<'a> {
    /// Another node has room for the Pod, beside the other Pods that move.
    Moves,
    /// The Pod fits on another node only by preempting Pods of a lower priority.
    Preempts,
    /// The Pod tolerates the cordon, and a drained node is its only place.
    ComesBack,
    /// The only nodes that take the Pod are not Ready, or are being removed.
    LandsOnUnfitNode,
    /// No present node takes the Pod, but the group at this position would add one.
    WaitsForNode(usize),
    /// Whether the Pod finds room depends on where the scheduler puts the other Pods.
    Crowded,
    /// No node takes the Pod, whatever else moves. This is certain.
    Stuck(Obstacle<'a>),
    /// The Pod may fit on a node that the input lacks, or on these hosts, whose Pods it lacks.
    Unknown(Vec<usize>),
}
