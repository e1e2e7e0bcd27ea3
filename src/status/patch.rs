//! Whether writing a status would change anything. Not writing is what keeps the hook fast.

use serde_json::{Value, json};

use super::Status;

/// Every field that we own. A null removes the field, so an unknown `upToDate` is left out instead.
pub fn merge_patch(status: &Status) -> Value {
    let mut patch = json!(status);
    if let (None, Some(fields)) = (status.up_to_date, patch.as_object_mut()) {
        fields.remove("upToDate");
    }
    patch
}

/// The fields of `stored` that `patch` would change.
pub fn differences(stored: &Status, patch: &Value) -> Vec<String> {
    let stored = json!(stored);
    let fields = patch.as_object().into_iter().flatten();
    fields
        .filter(|(field, value)| changes(&stored[field], value))
        .map(|(field, _)| field.clone())
        .collect()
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
