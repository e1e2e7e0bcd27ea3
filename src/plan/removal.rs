//! A machine that a plan removes, and why.

use std::fmt;

use serde::Serialize;

use crate::model::MachineRow;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The user named the machine with `--delete`.
    Named,
    /// The user gave `--delete-group`.
    GroupDeleted,
    /// The user gave a smaller `--size`.
    Shrink,
    /// The group is above its maximum.
    AboveMaximum,
    /// The object that asked for the machine was deleted.
    OwnerDeleted,
    /// The machine had a Node once, and has none now.
    NodeGone,
    /// The machine is still being created, and the target size is lowered.
    NotRunning,
    /// The node was requested, but has no machine yet.
    Pending,
}

#[derive(Debug, Serialize)]
pub struct Removal {
    pub id: String,
    pub name: String,
    pub index: Option<u32>,
    pub node: Option<String>,
    pub reason: Reason,
    /// Whether the removal must wait for replacements that only the upstream tool can create. A script prints such a
    /// removal as LEFT TO DO.
    #[serde(skip)]
    pub is_deferred: bool,
    /// Whether this is a control plane machine, according to its Node's labels or to its source.
    #[serde(skip)]
    pub is_control_plane: bool,
}

impl Removal {
    pub fn without_node(id: String, name: String, index: Option<u32>, reason: Reason) -> Self {
        Self {
            id,
            name,
            index,
            node: None,
            reason,
            is_deferred: false,
            is_control_plane: false,
        }
    }

    pub fn of(machine: MachineRow, reason: Reason) -> Self {
        Self {
            id: machine.id.to_string(),
            name: machine.name.to_string(),
            index: machine.index,
            node: machine.node.map(|node| node.name.clone()),
            reason,
            is_deferred: false,
            is_control_plane: machine.node.is_some_and(|node| node.is_control_plane()),
        }
    }
}

impl fmt::Display for Removal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.id != self.name {
            write!(f, " ({})", self.id)?;
        }
        match &self.node {
            Some(node) if *node != self.name => write!(f, ", Node {node}"),
            _ => Ok(()),
        }
    }
}
