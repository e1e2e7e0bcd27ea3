//! Whether writing a status would change anything. Not writing is what keeps the hook fast.

use serde_json::{Value, json};

use crate::model::Status;

/// Every field that we own. A null removes the field, so an unknown `upToDate` is left out instead.
pub fn merge_patch(status: &Status) -> Value {
    let mut patch = json!(status);
    if status.up_to_date.is_none()
        && let Some(fields) = patch.as_object_mut()
    {
        fields.remove("upToDate");
    }
    patch
}

/// The fields of `stored` that `patch` would change.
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

/// RFC 7386, without building the result.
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
