//! Which of a group's machines work. Only those keep its minimum, and they are the last to go.

use super::Task;
use crate::model::{Group, Kind, MachineRow, MachineState, Snapshot};

/// What the input shows about a group's machines.
#[derive(Clone, Copy)]
pub struct FitnessRules {
    /// The fewest working machines that a shrink or a trim may leave.
    pub minimum: usize,
    /// Whether the group's machines have Nodes, and the input lists them.
    pub knows_nodes: bool,
    /// Whether Nodes or their owners came through a hook's filter, which may have dropped what protects them.
    pub is_filtered: bool,
}

/// In the order in which a shrink takes machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fitness {
    /// Something else is removing it already.
    Leaving,
    Broken,
    /// It may be running pods, but cannot be counted on: its Node is cordoned, or is missing from the input, or
    /// its provider reports a fault.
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

    pub fn fitness(self, instance: MachineRow) -> Fitness {
        let provider_is_content =
            instance.state == MachineState::Running && instance.error.is_none();
        match instance.node {
            _ if instance.state == MachineState::Deleting => Fitness::Leaving,
            Some(node) if node.is_leaving() => Fitness::Leaving,
            Some(node) if !node.ready || instance.state == MachineState::Stopped => Fitness::Broken,
            Some(node) if node.cordoned || !provider_is_content => Fitness::Doubtful,
            Some(_) => Fitness::Working,
            None if !provider_is_content => Fitness::Broken,
            None if self.knows_nodes => Fitness::Doubtful,
            None => Fitness::Working,
        }
    }
}

/// Counts a group's working machines down as a plan removes them.
pub struct WorkingMachines {
    fitness_rules: FitnessRules,
    left: usize,
}

impl WorkingMachines {
    pub fn of(group: &Group, fitness_rules: FitnessRules) -> Self {
        let left = group
            .machines()
            .filter(|&instance| fitness_rules.fitness(instance) == Fitness::Working)
            .count();
        Self {
            fitness_rules,
            left,
        }
    }

    pub fn fitness(&self, instance: MachineRow) -> Fitness {
        self.fitness_rules.fitness(instance)
    }

    /// Whether the minimum is as well kept without this machine.
    pub fn can_spare(&self, instance: MachineRow) -> bool {
        match self.fitness(instance) {
            Fitness::Leaving | Fitness::Broken => true,
            Fitness::Doubtful => self.left >= self.fitness_rules.minimum,
            Fitness::Working => self.left > self.fitness_rules.minimum,
        }
    }

    pub fn remove(&mut self, instance: MachineRow) {
        if self.fitness(instance) == Fitness::Working {
            self.left = self.left.saturating_sub(1);
        }
    }

    /// How many of the machines that stay must still work when a script removes one that does.
    pub fn counted_on(&self) -> usize {
        self.left.max(self.fitness_rules.minimum)
    }
}
