//! A machine that a plan removes, and why.

use std::fmt;

use serde::Serialize;

use crate::model::MachineRow;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// `--delete`.
    Named,
    /// `--delete-group`.
    GroupDeleted,
    /// A smaller `--size`.
    Shrink,
    /// The group is above its maximum.
    AboveMaximum,
    /// The object that asked for the machine was deleted.
    OwnerDeleted,
    /// It had a Node once, and has none now.
    NodeGone,
    /// It has not finished creating, and the target is lowered.
    NotRunning,
    /// It has no machine yet.
    Pending,
}

#[derive(Debug, Serialize)]
pub struct Removal {
    pub id: String,
    pub name: String,
    pub index: Option<u32>,
    pub node: Option<String>,
    pub reason: Reason,
    /// It waits for replacements that only the upstream tool can create, so a script leaves it to do.
    #[serde(skip)]
    pub is_deferred: bool,
    /// What its source knows beyond its Node's labels.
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

    pub fn of(instance: MachineRow, reason: Reason) -> Self {
        Self {
            id: instance.id.to_string(),
            name: instance.name.to_string(),
            index: instance.index,
            node: instance.node.map(|node| node.name.clone()),
            reason,
            is_deferred: false,
            is_control_plane: instance.node.is_some_and(|node| node.is_control_plane()),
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
