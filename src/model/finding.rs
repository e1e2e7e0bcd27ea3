//! One thing that `explain` has to say. The codes are stable, and docs/explain.md lists them.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// In the order in which findings of one severity are shown: causes before their symptoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
pub enum Code {
    GroupError,
    MachineFailure,
    ErrorHeld,
    NotReady,
    Frozen,
    EmptyZone,
    RolloutBlocked,
    ScaleUpStuck,
    DeletionStuck,
    AffinityExhausted,
    ServerGroupProblem,
    DuplicateIndex,
    OrphanNode,
    InputIncomplete,
    StackFailed,
    NodesUnusable,
    NodesInGrace,
    ScalingUp,
    AtMax,
    Deleting,
    NodesBehind,
    MachineWithoutNode,
    DesiredRaised,
    ZoneCount,
    ForeignServers,
    FormerMember,
    GroupNotCreated,
    MembershipUnknown,
    FutureTime,
    LimitsUnknown,
    UpToDateUnknown,
    StatusStale,
    NoSuchGroup,
}

impl Code {
    /// As in `-o json`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// The nodes, machines or texts behind the message, one to a line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// A shell command that clears the problem or shows more of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            message: message.into(),
            details: vec![],
            remedy: None,
            command: None,
        }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn info(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Info, code, message)
    }

    pub fn details(self, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            details: details.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self {
            remedy: Some(remedy.into()),
            ..self
        }
    }

    pub fn command(self, command: impl Into<Option<String>>) -> Self {
        Self {
            command: command.into(),
            ..self
        }
    }

    /// For a finding that exists to list things.
    pub fn if_any(self) -> Option<Self> {
        (!self.details.is_empty()).then_some(self)
    }
}
