//! One step of a plan, and the checks that come before it. Each has two forms: JSON for a program, and commands for a
//! shell script.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Planned;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub description: String,
    #[serde(flatten)]
    work: Work,
    /// The step is skipped unless this condition is true just before the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_if: Option<Guard>,
    /// The machines of one batch are created in parallel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<usize>,
    /// The run stops unless these checks pass just before the step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// The machine whose creation this step is part of.
    #[serde(skip)]
    pub creates: Option<String>,
    #[serde(skip)]
    pub script: Script,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Work {
    Request(Request),
    /// An object with the key `action` and the action's parameters.
    Action(Value),
}

/// An exact API request.
#[derive(Serialize)]
pub struct Request {
    pub service: &'static str,
    pub method: &'static str,
    pub path: String,
    pub headers: Value,
    pub body: Value,
}

pub enum Script {
    Commands(Vec<String>),
    /// Only the upstream tool (kOps or the vSphere autoscaler) can do this step.
    LeftToDo,
}

impl Script {
    pub fn one(command: String) -> Self {
        Self::Commands(vec![command])
    }
}

#[derive(Clone)]
pub struct Guard {
    pub name: &'static str,
    /// A shell command that succeeds if the condition is true.
    pub test: String,
}

impl Guard {
    pub fn new(name: &'static str, test: &str) -> Self {
        Self {
            name,
            test: test.into(),
        }
    }
}

impl Serialize for Guard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl Step {
    pub fn request(description: impl Into<String>, request: Request, command: String) -> Self {
        Self::new(
            description.into(),
            Work::Request(request),
            Script::one(command),
        )
    }

    /// Builds a step that is not a single API request, such as a drain.
    pub fn action(description: impl Into<String>, action: Value, script: Script) -> Self {
        Self::new(description.into(), Work::Action(action), script)
    }

    fn new(description: String, work: Work, script: Script) -> Self {
        Self {
            description,
            work,
            only_if: None,
            batch: None,
            checks: Vec::new(),
            creates: None,
            script,
        }
    }

    pub fn only_if(self, guard: Guard) -> Self {
        Self {
            only_if: Some(guard),
            ..self
        }
    }

    pub fn left_to_do(self) -> Self {
        Self {
            script: Script::LeftToDo,
            ..self
        }
    }

    pub fn has_commands(&self) -> bool {
        matches!(self.script, Script::Commands(_))
    }

    pub fn after(self, checks: Vec<Check>) -> Self {
        Self { checks, ..self }
    }
}

/// A condition that is verified again when the plan runs, because the snapshot may be stale, incomplete or from another
/// cluster.
#[derive(Clone, Serialize)]
pub struct Check {
    #[serde(rename = "check")]
    pub kind: CheckKind,
    pub description: String,
    /// The `name` of the removal that depends on this check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    #[serde(flatten)]
    pub parameters: Value,
    #[serde(skip)]
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckKind {
    /// kubectl reaches the snapshot's cluster.
    SameCluster,
    /// The provider's client reaches the snapshot's project or vCenter.
    SameProvider,
    /// The group has the size and the members that the plan assumes.
    SameGroup,
    SameMachine,
    NoNode,
    OwnerGone,
    NotControlPlane,
    NotProtected,
    WorkingMinimum,
    AddressFree,
    ControlPlaneMajority,
    Drained,
    /// No Heat resource is CHECK_FAILED. Under Cluster API, Magnum is not updating the group.
    NothingReplaced,
    /// The script has what it needs to join a new machine.
    CanJoin,
}

impl Check {
    pub fn new(kind: CheckKind, description: impl Into<String>, command: String) -> Self {
        Self {
            kind,
            description: description.into(),
            machine: None,
            parameters: json!({}),
            command,
        }
    }

    pub fn about(self, machine: &str) -> Self {
        Self {
            machine: Some(machine.into()),
            ..self
        }
    }

    /// Makes the script run `command` just before the check.
    pub fn preceded_by(self, command: &str) -> Self {
        Self {
            command: format!("{command}\n{}", self.command),
            ..self
        }
    }

    pub fn with(self, parameters: Value) -> Self {
        Self { parameters, ..self }
    }
}

/// Refuses a name that a client could read as a flag, a path or a pattern. Quoting protects a name only from the shell.
pub fn plain_name(name: &str) -> Planned<&str> {
    let is_special = |c: char| c.is_control() || "/\\*?[|".contains(c);
    if name.is_empty() || name.starts_with(['-', '.']) || name.contains(is_special) {
        return Err(format!(
            "{name:?} is not safe to pass to a command as a name: it is empty, or could be \
             read as a flag, a path or a pattern"
        ));
    }
    Ok(name)
}
