//! The system clock. No other code reads it, and rules get the time as an argument.

use crate::time::Time;

pub fn now() -> Time {
    chrono::Utc::now()
}
