//! A command that a finding suggests. It stays a list of arguments until it is printed.

use std::fmt;

use crate::text::shell_word;

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub program: Program,
    /// The arguments of each run of the program. A run starts only if the one before it succeeds.
    pub runs: Vec<Vec<String>>,
    pub effect: Effect,
    /// Set while nobody has judged whether the node can be drained. Such a command is printed behind `can-drain`.
    pub disruption: Option<Disruption>,
}

/// What a command takes out of service.
#[derive(Clone, Debug, PartialEq)]
pub struct Disruption {
    pub node: String,
    /// False for a restart after which the pods start again on the same node.
    pub evicts_pods: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Program {
    Kubectl,
    Openstack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Reads,
    /// Such a command is shown only if it is certain to reach the cluster that was examined.
    Changes,
}

impl Command {
    pub fn new(program: Program, effect: Effect, arguments: &[&str]) -> Self {
        Self {
            program,
            runs: Vec::with_capacity(1),
            effect,
            disruption: None,
        }
        .then(arguments)
    }

    /// Returns a kubectl command that changes nothing.
    pub fn kubectl(arguments: &[&str]) -> Self {
        Self::new(Program::Kubectl, Effect::Reads, arguments)
    }

    pub fn kubectl_change(arguments: &[&str]) -> Self {
        Self::new(Program::Kubectl, Effect::Changes, arguments)
    }

    /// `namespace` is empty for a cluster-scoped object, and for one that was written by hand without a namespace.
    pub fn describe(resource: &str, namespace: &str, name: &str) -> Self {
        if namespace.is_empty() {
            return Self::kubectl(&["describe", resource, name]);
        }
        Self::kubectl(&["describe", resource, "-n", namespace, name])
    }

    pub fn disrupting(self, node: &str, evicts_pods: bool) -> Self {
        let disruption = Some(Disruption {
            node: node.into(),
            evicts_pods,
        });
        Self { disruption, ..self }
    }

    pub fn then(mut self, arguments: &[&str]) -> Self {
        self.runs
            .push(arguments.iter().map(|&argument| argument.into()).collect());
        self
    }

    /// Returns the command for a POSIX shell. `program` is shell text that stands in place of the program's name.
    pub fn to_shell(&self, program: &str) -> String {
        let mut runs = Vec::new();
        for arguments in &self.runs {
            let words: Vec<_> = arguments
                .iter()
                .map(|argument| shell_word(argument))
                .collect();
            runs.push(format!("{program} {}", words.join(" ")));
        }
        runs.join(" && ")
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_shell(&self.program.to_string()))
    }
}
