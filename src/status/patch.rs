//! Determines whether writing a status would change anything. Skipping needless writes is what keeps the hook fast.

use serde_json::{Value, json};

use crate::model::Status;

/// Returns a merge patch with every field that we own. An unknown `upToDate` is left out, because a null would remove
/// the stored value.
pub fn merge_patch(status: &Status) -> Value {
    let mut patch = json!(status);
    if status.up_to_date.is_none()
        && let Some(fields) = patch.as_object_mut()
    {
        fields.remove("upToDate");
    }
    patch
}

/// Returns the fields of `stored` that `patch` would change.
pub fn differences(stored: &Status, patch: &Value) -> Vec<String> {
    let stored = json!(stored);
    let mut differences = Vec::new();
    for (field, value) in patch.as_object().into_iter().flatten() {
        if changes(&stored[field], value) {
            differences.push(field.clone());
        }
    }
    differences
}

/// Whether the merge patch (RFC 7386) would change `target`. This does not build the patched value.
fn changes(target: &Value, patch: &Value) -> bool {
    match patch {
        Value::Object(fields) => {
            !target.is_object()
                || fields
                    .iter()
                    .any(|(key, value)| changes(&target[key], value))
        }
        _ => target != patch,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_merge_patch_changes() {
        for (target, patch, expected) in [
            (json!({"a": 1, "theirs": 2}), json!({"a": 1}), false),
            (json!({}), json!({"a": null}), false),
            (json!({"a": 0}), json!({"a": null}), true),
            (json!(null), json!({}), true),
            (json!([1, 2]), json!([1]), true),
        ] {
            assert_eq!(changes(&target, &patch), expected, "{target} and {patch}");
        }
    }
}
