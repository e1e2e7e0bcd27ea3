//! Shortens long names that have much in common, such as the contexts of EKS and GKE, so that they stay distinct.

use textwrap::core::display_width;

use super::page::shorten_middle;

const SEPARATORS: [char; 4] = [':', '/', '_', '@'];

/// Returns `name` in about `width` columns. `all` are the names that it must differ from, and may include `name`. The result
/// is wider only if it could not be told from another otherwise.
pub fn distinguishing_part(name: &str, all: &[&str], width: usize) -> String {
    let short = shortened(name, all, width);
    let is_ambiguous = all
        .iter()
        .any(|other| *other != name && shortened(other, all, width) == short);
    if is_ambiguous { name.into() } else { short }
}

/// Keeps the last part, which is the cluster's own name. If other clusters have that name too, it also keeps the parts
/// that differ from theirs, such as the region or the account.
fn shortened(name: &str, all: &[&str], width: usize) -> String {
    let parts = Vec::from_iter(name.split(SEPARATORS));
    let Some((own, qualifiers)) = parts.split_last().filter(|_| display_width(name) > width) else {
        return name.into();
    };
    let others = all
        .iter()
        .map(|other| Vec::from_iter(other.split(SEPARATORS)));
    let namesakes = Vec::from_iter(others.filter(|other| other.last() == Some(own)));
    let mut kept = Vec::new();
    for (position, part) in qualifiers.iter().enumerate() {
        // A namesake that an earlier part has already ruled out needs no other part.
        let alike = namesakes
            .iter()
            .filter(|other| other.get(..position) == parts.get(..position));
        let rivals = Vec::from_iter(
            alike
                .filter_map(|other| other.get(position).copied())
                .filter(|rival| rival != part),
        );
        if !rivals.is_empty() {
            kept.push(differing_words(part, &rivals, width / 2));
        }
    }
    kept.push(shorten_middle(own, width - 1));
    let start = if qualifiers.is_empty() { "" } else { "…" };
    format!("{start}{}", kept.join("…"))
}

/// Leaves out the words of a long part that every rival has too.
fn differing_words(part: &str, rivals: &[&str], width: usize) -> String {
    let is_shared = |word: &&str| {
        rivals
            .iter()
            .all(|rival| rival.split('-').any(|other| other == *word))
    };
    let own = Vec::from_iter(part.split('-').filter(|word| !is_shared(word)));
    if display_width(part) <= width || own.is_empty() {
        return part.into();
    }
    own.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_part_that_differs_is_kept() {
        let names = [
            (
                "arn:aws:eks:eu-west-1:111122223333:cluster/pay-prod",
                "…eu-west-1…111122223333…pay-prod",
            ),
            (
                "arn:aws:eks:eu-west-1:444455556666:cluster/pay-prod",
                "…eu-west-1…444455556666…pay-prod",
            ),
            (
                "arn:aws:eks:us-east-2:111122223333:cluster/pay-prod",
                "…us-east-2…pay-prod",
            ),
            (
                "arn:aws:eks:eu-west-1:111122223333:cluster/pay-staging",
                "…pay-staging",
            ),
            (
                "gke_acme-production-4821_europe-west1-b_checkout",
                "…production…checkout",
            ),
            (
                "gke_acme-staging-4821_europe-west1-b_checkout",
                "…staging…checkout",
            ),
            ("kind-dev", "kind-dev"),
            (
                "a-very-long-name-that-stands-alone",
                "a-very-long…tands-alone",
            ),
            (
                "company-production-a-kubernetes-cluster",
                "company-production-a-kubernetes-cluster",
            ),
            (
                "company-production-b-kubernetes-cluster",
                "company-production-b-kubernetes-cluster",
            ),
        ];
        let all = names.map(|(name, _)| name);
        for (name, expected) in names {
            assert_eq!(distinguishing_part(name, &all, 24), expected);
        }
    }
}
