//! One thing that a rule has found.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::acceptance::Acceptance;
use super::command::Command;
use super::node::Node;
use super::rule::{Rule, Severity, Waiting};
use crate::failure::{Cause, Class, classify, steady};
use crate::text::first_names;
use crate::time::Time;

/// The name under which the findings that belong to no group are listed and accepted. No group can have it.
pub const NO_GROUP: &str = "(cluster)";

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub concerns: Concern,
    pub message: String,
    /// The nodes, machines or quotations behind the message, one to a line.
    pub details: Vec<String>,
    pub remedy: Option<Cow<'static, str>>,
    /// A command that clears the problem, or shows more about it.
    pub command: Option<Box<Command>>,
    /// The problem began at this time, or earlier.
    pub since: Option<Time>,
    /// The class of the failure that the finding reports, even if that failure is over.
    pub class: Option<Class>,
    /// Set while a failure lasts. Findings that have equal causes report the same failure.
    pub cause: Option<Box<Cause>>,
    /// Whether an autoscaler has stopped growing the group after a failure.
    pub shows_backoff: bool,
    /// The cluster's own words for the cause, if it has any.
    pub quote: Option<Box<str>>,
    /// Whether the quote may be a cloud's error, although the finding is about something else, such as a delay.
    pub quotes_failure: bool,
    /// The Nodes that are the finding's whole cause, so that their maintenance accepts it. It is empty for any other cause.
    pub nodes: Vec<String>,
    /// The groups for which the finding is accepted. The group is None if the finding counts towards no group.
    pub accepted: Vec<(Option<usize>, Acceptance)>,
}

/// Which groups a finding is about. A group is named by its position in the assessment.
#[derive(Clone, Debug, PartialEq)]
pub enum Concern {
    Group(usize),
    /// The finding is about something outside the groups, such as a zone, and counts towards each group's health.
    Groups(Vec<usize>),
    /// The finding may affect any group, but we cannot say which.
    AnyGroup,
    /// The finding is about objects that belong to no group.
    NoGroup,
}

impl Concern {
    pub fn groups(&self) -> &[usize] {
        match self {
            Self::Group(position) => std::slice::from_ref(position),
            Self::Groups(positions) => positions,
            Self::AnyGroup | Self::NoGroup => &[],
        }
    }
}

impl Rule {
    pub fn error(&'static self, message: impl Into<String>) -> Finding {
        self.finding(Severity::Error, message)
    }

    pub fn warning(&'static self, message: impl Into<String>) -> Finding {
        self.finding(Severity::Warning, message)
    }

    pub fn info(&'static self, message: impl Into<String>) -> Finding {
        self.finding(Severity::Info, message)
    }

    /// The pipeline fills in `concerns` for a finding that comes from the check of one group.
    pub fn finding(&'static self, severity: Severity, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            severity,
            concerns: Concern::AnyGroup,
            message: message.into(),
            details: Vec::new(),
            remedy: (severity != Severity::Info).then_some(self.remedy.into()),
            command: None,
            since: None,
            class: None,
            cause: None,
            shows_backoff: false,
            quote: None,
            quotes_failure: false,
            nodes: Vec::new(),
            accepted: Vec::new(),
        }
    }
}

impl Finding {
    /// Returns true if only a person can clear the error, so that `wait --fail-fast` may give up.
    pub fn outlasts_waiting(&self) -> bool {
        match self.rule.waiting {
            Waiting::Clears | Waiting::MayClear => false,
            Waiting::DependsOnClass => self
                .cause
                .as_ref()
                .is_some_and(|cause| cause.class.needs_a_person()),
            Waiting::DoesNotClear => self.severity == Severity::Error,
        }
    }

    pub fn details(self, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            details: details.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Records the cluster's own words for the cause. An empty text is ignored.
    pub fn quoting(self, text: impl AsRef<str>) -> Self {
        let text = text.as_ref().trim();
        Self {
            quote: (!text.is_empty()).then(|| text.into()),
            ..self
        }
    }

    pub fn quoting_failure(self, text: impl AsRef<str>) -> Self {
        Self {
            quotes_failure: true,
            ..self.quoting(text)
        }
    }

    /// Returns the class of the failure that the finding reports or quotes.
    pub fn failure_class(&self) -> Option<Class> {
        let quote = self.quote.as_deref().filter(|_| self.quotes_failure);
        self.class
            .or(quote.map(classify).filter(|class| class.names_a_cause()))
    }

    /// Sets the details, the first of which gives the cause in the cluster's own words.
    pub fn quoted_details(self, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details(details).quoting_first_detail()
    }

    pub fn quoting_first_detail(self) -> Self {
        let first = self.details.first().cloned();
        self.quoting(first.unwrap_or_default())
    }

    /// Records the Nodes that are the finding's whole cause. A None stands for a cause that is not a Node of this cluster.
    pub fn due_to<'a>(self, nodes: impl IntoIterator<Item = impl Into<Option<&'a Node>>>) -> Self {
        let names: Option<BTreeSet<String>> = nodes
            .into_iter()
            .map(|node| Some(node.into()?.name.clone()))
            .collect();
        Self {
            nodes: Vec::from_iter(names.unwrap_or_default()),
            ..self
        }
    }

    /// `group` is None for a finding that counts towards no group.
    pub fn acceptance_for(&self, group: Option<usize>) -> Option<&Acceptance> {
        let (_, acceptance) = self.accepted.iter().find(|(own, _)| *own == group)?;
        Some(acceptance)
    }

    /// Returns the cause as a short text that stays the same while the problem lasts.
    pub fn steady_cause(&self) -> String {
        steady(self.quote.as_deref().unwrap_or(&self.message))
    }

    pub fn remedy(self, remedy: impl Into<Cow<'static, str>>) -> Self {
        Self {
            remedy: Some(remedy.into()),
            ..self
        }
    }

    /// A note has no remedy by default, because most notes ask for nothing.
    pub fn with_default_remedy(self) -> Self {
        let remedy = self.rule.remedy;
        self.remedy(remedy)
    }

    pub fn command(self, command: impl Into<Option<Command>>) -> Self {
        Self {
            command: command.into().map(Box::new),
            ..self
        }
    }

    pub fn since(self, since: Option<Time>) -> Self {
        Self { since, ..self }
    }

    /// Takes the position and the name of each group, and lists the names in the details.
    pub fn concerning<'a>(mut self, groups: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let (positions, names): (Vec<usize>, Vec<&str>) = groups.into_iter().unzip();
        if !positions.is_empty() {
            self.concerns = Concern::Groups(positions);
            self.details
                .push(format!("Groups: {}", first_names(20, names)));
        }
        self
    }

    pub fn concerning_no_group(self) -> Self {
        Self {
            concerns: Concern::NoGroup,
            ..self
        }
    }

    pub fn caused_by(self, cause: Cause) -> Self {
        Self {
            class: Some(cause.class),
            cause: Some(Box::new(cause)),
            ..self
        }
    }

    /// Returns None for a finding that exists to list things, and has nothing to list.
    pub fn if_any(self) -> Option<Self> {
        (!self.details.is_empty()).then_some(self)
    }
}
