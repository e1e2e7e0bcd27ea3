//! Finds the groups that a person means by a name.

use crate::model::Group;
use crate::status::Report;

/// Returns the positions of the groups whose `preferred_name` is `name`. If there are none, other names count too.
pub fn groups_called(
    reports: &[Report],
    name: &str,
    preferred_name: for<'g> fn(&'g Group) -> &'g str,
) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..reports.len()).collect();
    positions.retain(|&position| reports[position].group.is_called(name));
    let is_preferred = |position: &usize| preferred_name(&reports[*position].group) == name;
    if positions.iter().any(is_preferred) {
        positions.retain(is_preferred);
    }
    positions
}
