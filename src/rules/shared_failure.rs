//! A failure that several groups have. It is reported once, above the groups.

use std::collections::{BTreeMap, BTreeSet};

use crate::failure::Cause;
use crate::model::{Finding, Rank, Rule, Severity, Waiting};
use crate::status::Report;

pub static SHARED_FAILURE: Rule = Rule {
    code: "SharedFailure",
    rank: Rank::Outage,
    meaning: "Several groups fail with the same error, so the cause is probably outside all of them.",
    severities: &[(
        Severity::Error,
        "Two or more groups have a failure of one class whose texts are equal, apart from names and \
            numbers.",
    )],
    remedy: "Fix the error once for the whole cluster. Its failure class says how.",
    needs: &[],
    waiting: Waiting::DependsOnClass,
    time_limits: &[],
};

/// `of_groups` is what the checks of the single groups have found.
pub fn check(reports: &[Report], of_groups: &[Finding]) -> Vec<Finding> {
    let mut by_cause: BTreeMap<&Cause, Vec<&Finding>> = BTreeMap::new();
    for finding in of_groups {
        if let Some(cause) = &finding.cause {
            by_cause.entry(cause).or_default().push(finding);
        }
    }
    let mut shared = Vec::new();
    for (cause, alike) in by_cause {
        let positions: BTreeSet<usize> = alike
            .iter()
            .flat_map(|own| own.concerns.groups())
            .copied()
            .collect();
        if positions.len() < 2 {
            continue;
        }
        let message = format!(
            "{} groups fail{}, with the same error",
            positions.len(),
            cause.class.because()
        );
        let first_group = positions.first();
        let groups = positions
            .iter()
            .map(|&position| (position, reports[position].group.name.as_str()));
        let mut finding = SHARED_FAILURE
            .error(message)
            .caused_by(cause.clone())
            .quoting(
                alike
                    .iter()
                    .find_map(|own| own.quote.as_deref())
                    .unwrap_or_default(),
            )
            .concerning(groups)
            .since(alike.iter().filter_map(|own| own.since).min());
        // The texts may differ in an instance type or another word with a digit, so none of them may be hidden.
        let texts: BTreeSet<&String> = alike.iter().filter_map(|own| own.details.first()).collect();
        finding.details.extend(texts.into_iter().cloned());
        let of_source =
            first_group.and_then(|&position| (reports[position].group.failure_remedy)(cause.class));
        shared.push(finding.remedy(of_source.unwrap_or(cause.class.remedy_for(&cause.pattern))));
    }
    shared
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::classify;
    use crate::model::Concern;
    use crate::model::fixtures::{self, NOW, summary};
    use crate::rules::MACHINE_FAILURE;
    use crate::status::report;

    #[test]
    fn a_failure_is_shared_only_if_two_groups_have_its_text() {
        for (failures, expected, texts_shown) in [
            (
                [(0, "the host is off"), (1, "the host is off")],
                "error SharedFailure",
                1,
            ),
            (
                [(0, "no m5.large is left"), (1, "no p4d.24xlarge is left")],
                "error SharedFailure",
                2,
            ),
            ([(0, "the host is off"), (1, "the disk is full")], "", 0),
            ([(0, "the host is off"), (0, "the host is off")], "", 0),
        ] {
            let reports = [(); 2].map(|()| report(fixtures::group(&[]), NOW));
            let of_groups = failures.map(|(group, text)| Finding {
                concerns: Concern::Group(group),
                ..MACHINE_FAILURE
                    .error("")
                    .details([text])
                    .caused_by(Cause::new(classify(text), text, "m"))
            });
            let shared = check(&reports, &of_groups);
            assert_eq!(
                shared
                    .first()
                    .map_or(0, |finding| finding.details.len() - 1),
                texts_shown,
                "{failures:?}"
            );
            assert_eq!(summary(shared), expected, "{failures:?}");
        }
    }
}
