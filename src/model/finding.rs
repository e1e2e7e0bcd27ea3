//! One thing that `explain` has to say. The codes are stable, and docs/explain.md lists them.

use serde::Serialize;

use crate::failure::Class;
use crate::text::some_names;
use crate::time::{self, Time};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// In the order in which findings of one severity are shown: causes before their symptoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
pub enum Code {
    ClusterUnreachable,
    ZoneDown,
    AutoscalerUnhealthy,
    SharedFailure,
    ControlPlaneUnhealthy,
    GroupError,
    MachineFailure,
    ScaleUpBlocked,
    ErrorHeld,
    NodesUnhealthy,
    NotReady,
    Frozen,
    Paused,
    AutoscalerStale,
    RemediationBlocked,
    UpdateFailing,
    DrainBlocked,
    SpotReclaim,
    ScaleUpStuck,
    EmptyZone,
    RolloutBlocked,
    DeletionStuck,
    PodsPending,
    LeftBehind,
    AffinityExhausted,
    ServerGroupProblem,
    DuplicateIndex,
    OrphanNode,
    InputIncomplete,
    StackFailed,
    StackCheckFailed,
    NodesUnusable,
    NodesInGrace,
    ScalingUp,
    AtMax,
    Deleting,
    RolloutInProgress,
    NodesBehind,
    VersionSkew,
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
    ReadinessUnknown,
    EmptyGroupsUnseen,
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
    #[serde(skip)]
    pub is_command_a_change: bool,
    /// When it began, or at the latest.
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "time::serialize"
    )]
    pub since: Option<Time>,
    /// For a finding about no one group: the groups whose health it decides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// That of a machine's failure.
    #[serde(skip)]
    pub class: Option<Class>,
    /// The same for the findings of different groups that have one cause.
    #[serde(skip)]
    pub cause: Option<String>,
    /// Whether a finding about the whole cluster says the same.
    #[serde(skip)]
    pub is_told_above: bool,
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
            is_command_a_change: false,
            since: None,
            groups: Vec::new(),
            class: None,
            cause: None,
            is_told_above: false,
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

    /// Like `command`, for one that changes the cluster.
    pub fn change(self, command: String) -> Self {
        Self {
            command: Some(command),
            is_command_a_change: true,
            ..self
        }
    }

    pub fn since(self, since: Option<Time>) -> Self {
        Self { since, ..self }
    }

    /// Also names them in the details.
    pub fn concerning<'a>(mut self, groups: impl IntoIterator<Item = &'a str>) -> Self {
        self.groups = groups.into_iter().map(String::from).collect();
        if !self.groups.is_empty() {
            self.details.push(format!(
                "groups: {}",
                some_names(self.groups.iter().map(String::as_str))
            ));
        }
        self
    }

    /// For a finding that exists to list things.
    pub fn if_any(self) -> Option<Self> {
        (!self.details.is_empty()).then_some(self)
    }
}
