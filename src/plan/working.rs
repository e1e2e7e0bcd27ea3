//! Decides which of a group's machines are working. Only working machines count towards the group's minimum, and a
//! shrink removes them last.

use super::Task;
use crate::model::{Group, Kind, MachineRow, MachineState, Snapshot};

/// What the input shows about a group's machines.
#[derive(Clone, Copy)]
pub struct FitnessRules {
    /// The fewest working machines that a shrink or a trim may leave.
    pub minimum: usize,
    /// Whether the group's machines have Nodes, and the input lists them.
    pub knows_nodes: bool,
    /// Whether the Nodes or their owners came through a hook's filter, which may have dropped the fields that protect
    /// them from removal.
    pub is_filtered: bool,
}

/// The variants are in the order in which a shrink removes machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fitness {
    /// Something else is already removing the machine.
    Leaving,
    Broken,
    /// The machine may be running pods, but does not count as working: its Node is cordoned or is missing from the
    /// input, or its provider reports a fault.
    Doubtful,
    Working,
}

impl FitnessRules {
    pub fn of_task(task: &Task, snapshot: &Snapshot, nodes: &'static Kind) -> Self {
        Self {
            minimum: task.min.max(0) as usize,
            knows_nodes: snapshot.coverage.is_listed(nodes),
            is_filtered: snapshot.has_filtered_objects,
        }
    }

    pub fn fitness(self, machine: MachineRow) -> Fitness {
        let is_healthy_at_provider =
            machine.state == MachineState::Running && machine.error.is_none();
        match machine.node {
            _ if machine.state == MachineState::Deleting => Fitness::Leaving,
            Some(node) if node.is_leaving() => Fitness::Leaving,
            Some(node) if !node.ready || machine.state == MachineState::Stopped => Fitness::Broken,
            Some(node) if node.cordoned || !is_healthy_at_provider => Fitness::Doubtful,
            Some(_) => Fitness::Working,
            None if !is_healthy_at_provider => Fitness::Broken,
            None if self.knows_nodes => Fitness::Doubtful,
            None => Fitness::Working,
        }
    }
}

/// Tracks how many working machines remain as a plan removes machines.
pub struct WorkingMachines {
    fitness_rules: FitnessRules,
    left: usize,
}

impl WorkingMachines {
    pub fn of(group: &Group, fitness_rules: FitnessRules) -> Self {
        let left = group
            .machines()
            .filter(|&machine| fitness_rules.fitness(machine) == Fitness::Working)
            .count();
        Self {
            fitness_rules,
            left,
        }
    }

    pub fn fitness(&self, machine: MachineRow) -> Fitness {
        self.fitness_rules.fitness(machine)
    }

    /// Returns true if removing this machine does not endanger the minimum. For example, with a minimum of 2 and two
    /// working machines, a broken or a cordoned machine can be removed, but a working one cannot.
    pub fn can_spare(&self, machine: MachineRow) -> bool {
        match self.fitness(machine) {
            Fitness::Leaving | Fitness::Broken => true,
            Fitness::Doubtful => self.left >= self.fitness_rules.minimum,
            Fitness::Working => self.left > self.fitness_rules.minimum,
        }
    }

    pub fn remove(&mut self, machine: MachineRow) {
        if self.fitness(machine) == Fitness::Working {
            self.left = self.left.saturating_sub(1);
        }
    }

    /// Returns how many of the remaining machines must still be working when a script removes a working machine.
    pub fn counted_on(&self) -> usize {
        self.left.max(self.fitness_rules.minimum)
    }
}
