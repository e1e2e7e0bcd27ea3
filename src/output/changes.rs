//! Changes as lines for a log, and as a table for a ticket.

use super::markdown::escaped;
use crate::live::changes::Change;
use crate::text::{cut, printable};
use crate::time;

const MAX_TEXT_BYTES: usize = 400;

pub fn line(change: &Change) -> String {
    format!(
        "{}  {}  {}\n",
        time::format(change.time),
        printable(&change.group),
        printable(cut(&change.text, MAX_TEXT_BYTES))
    )
}

pub fn markdown(changes: &[Change]) -> String {
    let mut table = "| Time | Group | Change |\n|---|---|---|\n".to_owned();
    for change in changes {
        table += &format!(
            "| {} | {} | {} |\n",
            time::format(change.time),
            escaped(&change.group),
            escaped(cut(&change.text, MAX_TEXT_BYTES))
        );
    }
    table
}
