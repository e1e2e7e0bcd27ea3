//! Runs the user's `openstack`, and keeps only the fields that we read.

use serde_json::Value;

use crate::apis::collection::{ClientError, Host};
use crate::fields::{Field, Fields};

/// The most failure reasons that we fetch. The client's lists leave out why something failed, so each reason needs a
/// call of its own, which takes about a second.
pub const MAX_REASONS: usize = 20;

#[derive(Clone, Copy)]
pub struct OpenStack<'a>(pub &'a dyn Host);

impl OpenStack<'_> {
    pub fn show(
        self,
        command: &str,
        names: &[&str],
        fields: &[Field],
    ) -> Result<Value, ClientError> {
        self.0
            .show_progress(&format!("Running openstack {command}…"));
        if names
            .iter()
            .any(|name| name.is_empty() || name.starts_with('-'))
        {
            return Err(ClientError::new(format!(
                "a name for `openstack {command}` is empty or looks like a flag"
            )));
        }
        let mut arguments: Vec<&str> = command.split(' ').collect();
        arguments.extend(names);
        arguments.extend(["-f", "json"]);
        let output = match self.0.run("openstack", &arguments) {
            Ok(output) => output,
            Err(error) if error.detail.is_empty() => return Err(error),
            Err(error) => {
                return Err(ClientError {
                    summary: format!("`openstack {command}` failed"),
                    ..error
                });
            }
        };
        let pruned = Fields::of(fields).prune_text(&output);
        pruned.map_err(|_| {
            ClientError::new(format!(
                "`openstack {command}` printed something other than JSON"
            ))
        })
    }

    pub fn list(
        self,
        command: &str,
        names: &[&str],
        fields: &[Field],
    ) -> Result<Vec<Value>, ClientError> {
        match self.show(command, names, fields)? {
            Value::Array(rows) => Ok(rows),
            _ => Err(ClientError::new(format!(
                "`openstack {command}` printed something other than a list"
            ))),
        }
    }
}

pub fn text<'a>(document: &'a Value, key: &str) -> &'a str {
    document[key].as_str().unwrap_or_default()
}
