//! The compiler versions that a `pragma solidity` admits.
//!
//! solc's ranges resemble npm's and differ from Cargo's: a bare version is exact, and `^0.0.3` admits all of 0.0.

use std::fmt;

use semver::Version;

/// Major, minor and patch. Pre-release and build tags play no part.
type Release = [u64; 3];

const FIRST: Release = [0; 3];
const UNBOUNDED: Release = [u64::MAX; 3];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a version range such as `0.8.19`, `^0.8.0` or `>=0.6.2 <0.9.0`")]
pub struct InvalidVersionRange;

/// A set of compiler versions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VersionRange {
    /// Ascending, not empty, and with gaps between them, so that equal sets compare equal.
    intervals: Vec<Interval>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Interval {
    from: Release,
    below: Release,
}

impl VersionRange {
    pub fn any() -> Self {
        Self::union([Interval { from: FIRST, below: UNBOUNDED }])
    }

    pub fn exact(version: &Version) -> Self {
        let from = release(version);
        Self::union([Interval { from, below: successor(&from) }])
    }

    /// Reads what follows `pragma solidity`.
    pub fn parse(text: &str) -> Result<Self, InvalidVersionRange> {
        // solc reads a version between quotes as it reads a bare one.
        let text = text.replace(['"', '\''], " ");
        let alternatives: Option<Vec<_>> = text.split("||").map(conjunction).collect();
        alternatives.map(Self::union).ok_or(InvalidVersionRange)
    }

    #[must_use]
    pub fn intersect(&self, other: &Self) -> Self {
        let overlaps = self.intervals.iter().flat_map(|&ours| {
            let first = other.intervals.partition_point(|theirs| theirs.below <= ours.from);
            let overlapping = other.intervals[first..].iter().take_while(move |theirs| theirs.from < ours.below);
            overlapping.map(move |&theirs| ours.intersect(theirs))
        });
        Self { intervals: overlaps.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.intervals.is_empty()
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.intervals.iter().any(|interval| (interval.from..interval.below).contains(&release(version)))
    }

    /// The lowest version admitted, whether or not it was ever released.
    pub fn lowest(&self) -> Option<Version> {
        self.intervals.first().map(|&Interval { from: [major, minor, patch], .. }| Version::new(major, minor, patch))
    }

    /// The lowest version that is newer than all admitted ones.
    pub fn ceiling(&self) -> Option<Version> {
        let [major, minor, patch] = self.intervals.last().map(|last| last.below).filter(|&below| below != UNBOUNDED)?;
        Some(Version::new(major, minor, patch))
    }

    /// Whether some version older than `version` is admitted.
    pub fn allows_below(&self, version: &Version) -> bool {
        self.intervals.first().is_some_and(|interval| interval.from < release(version))
    }

    /// Whether exactly one version is admitted.
    pub fn is_pinned(&self) -> bool {
        matches!(self.intervals[..], [only] if only.below == successor(&only.from))
    }

    fn union(intervals: impl IntoIterator<Item = Interval>) -> Self {
        let mut intervals: Vec<_> = intervals.into_iter().filter(|interval| interval.from < interval.below).collect();
        intervals.sort_unstable();
        intervals.dedup_by(|next, kept| {
            let touches = next.from <= kept.below;
            if touches {
                kept.below = kept.below.max(next.below);
            }
            touches
        });
        Self { intervals }
    }
}

impl Default for VersionRange {
    fn default() -> Self {
        Self::any()
    }
}

impl Interval {
    fn intersect(self, other: Self) -> Self {
        Self { from: self.from.max(other.from), below: self.below.min(other.below) }
    }
}

fn release(version: &Version) -> Release {
    [version.major, version.minor, version.patch]
}

/// The first release that starts with these numbers.
fn first(prefix: &[u64]) -> Release {
    std::array::from_fn(|level| prefix.get(level).copied().unwrap_or(0))
}

/// The first release after all that start with these numbers.
fn successor(prefix: &[u64]) -> Release {
    let Some(level) = prefix.len().checked_sub(1) else { return UNBOUNDED };
    let mut next = first(prefix);
    next[level] = next[level].saturating_add(1);
    next
}

/// `A - B`, or comparisons that must all hold.
fn conjunction(mut text: &str) -> Option<Interval> {
    let (operator, prefix) = comparison(&mut text)?;
    if eat(&mut text, "-") {
        let (_, last) = comparison(&mut text)?;
        return text.trim().is_empty().then(|| Interval { from: first(&prefix), below: successor(&last) });
    }
    let mut interval = admitted(operator, &prefix);
    while !text.trim_start().is_empty() {
        let (operator, prefix) = comparison(&mut text)?;
        interval = interval.intersect(admitted(operator, &prefix));
    }
    Some(interval)
}

/// An operator, and the numbers of a version up to its first wildcard.
fn comparison(text: &mut &str) -> Option<(&'static str, Vec<u64>)> {
    let operator = [">=", "<=", ">", "<", "^", "~", "="].into_iter().find(|op| eat(text, op)).unwrap_or("=");
    let mut parts = vec![part(text)?];
    while parts.len() < 3 && eat(text, ".") {
        parts.push(part(text)?);
    }
    // solc reads `^0.8.24.0` as `^0.8.24 0`.
    if parts.len() == 3 {
        eat(text, ".");
    }
    Some((operator, parts.into_iter().map_while(|part| part).collect()))
}

/// A number, or `Some(None)` for a wildcard.
fn part(text: &mut &str) -> Option<Option<u64>> {
    if ["*", "x", "X"].into_iter().any(|wildcard| eat(text, wildcard)) {
        return Some(None);
    }
    let start = text.trim_start();
    *text = start.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: u32 = start[..start.len() - text.len()].parse().ok()?;
    Some(Some(number.into()))
}

fn eat(text: &mut &str, expected: &str) -> bool {
    text.trim_start().strip_prefix(expected).map(|rest| *text = rest).is_some()
}

fn admitted(operator: &str, prefix: &[u64]) -> Interval {
    let keeping = |levels: usize| successor(&prefix[..levels.min(prefix.len())]);
    let (from, below) = match operator {
        ">=" => (first(prefix), UNBOUNDED),
        ">" => (successor(prefix), UNBOUNDED),
        "<=" => (FIRST, successor(prefix)),
        "<" => (FIRST, first(prefix)),
        "^" if prefix.first() != Some(&0) => (first(prefix), keeping(1)),
        "^" | "~" => (first(prefix), keeping(2)),
        _ => (first(prefix), successor(prefix)),
    };
    Interval { from, below }
}

/// A pragma that admits the same versions.
impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((head, rest)) = self.intervals.split_first() else { return f.write_str("<0.0.0") };
        write!(f, "{head}")?;
        rest.iter().try_for_each(|interval| write!(f, " || {interval}"))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dotted = |[major, minor, patch]: Release| Version::new(major, minor, patch);
        match (self.from, self.below) {
            (FIRST, UNBOUNDED) => f.write_str("*"),
            (from, below) if below == successor(&from) => write!(f, "{}", dotted(from)),
            (from, UNBOUNDED) => write!(f, ">={}", dotted(from)),
            (FIRST, below) => write!(f, "<{}", dotted(below)),
            (from, _) if *self == admitted("^", &from) => write!(f, "^{}", dotted(from)),
            (from, below) => write!(f, ">={} <{}", dotted(from), dotted(below)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(text: &str) -> VersionRange {
        VersionRange::parse(text).unwrap()
    }

    #[test]
    fn every_form_of_pragma_has_a_normal_form() {
        for (written, normal) in [
            ("0.8.19", "0.8.19"),
            ("= 0.8.19", "0.8.19"),
            ("\"0.8.19\"", "0.8.19"),
            ("^ 0.4.24", "^0.4.24"),
            ("~0.4.24", "^0.4.24"),
            ("^0.8.24.0", "^0.8.24"),
            ("^0.8.24.1", "<0.0.0"),
            ("^0", "<1.0.0"),
            ("^1.2.3", "^1.2.3"),
            ("~1.2.3", ">=1.2.3 <1.3.0"),
            ("0.8", "^0.8.0"),
            ("0.8.x", "^0.8.0"),
            ("*", "*"),
            (">0.7", ">=0.8.0"),
            (">0.7.0", ">=0.7.1"),
            ("<=0.7", "<0.8.0"),
            (">=0.4.22<0.6.0", ">=0.4.22 <0.6.0"),
            ("0.5.1 - 0.7", ">=0.5.1 <0.8.0"),
            (">=0.6.2 <0.9.0 =0.7.6 >=0.7.0", "0.7.6"),
            ("^0.8.0 || ^0.5.0 || ^0.7.0", "^0.5.0 || >=0.7.0 <0.9.0"),
            (">0.8.0 <0.7.0", "<0.0.0"),
        ] {
            assert_eq!(range(written).to_string(), normal, "{written}");
            assert_eq!(range(normal), range(written));
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "latest", "^", "0.8.", "0.8.0 ||", "0.8.0,0.8.1", "0.5 - 0.6 0.7", "0.99999999999.0"] {
            assert_eq!(VersionRange::parse(text), Err(InvalidVersionRange), "{text}");
        }
    }

    #[test]
    fn ranges_intersect() {
        let common = range("^0.5.0 || ^0.8.0").intersect(&range(">=0.5.5 <0.8.3"));
        assert_eq!(common, range("^0.5.5 || 0.8.0 - 0.8.2"));
        assert_eq!(common.lowest(), Some(Version::new(0, 5, 5)));
        assert!(common.contains(&Version::new(0, 8, 2)) && !common.contains(&Version::new(0, 7, 0)));
        assert!(common.allows_below(&Version::new(0, 5, 6)) && !common.allows_below(&Version::new(0, 5, 5)));
        assert!(!common.is_pinned() && common.intersect(&range(">0.8.1")).is_pinned());
        assert!(common.intersect(&VersionRange::exact(&Version::new(0, 6, 0))).is_empty());
    }
}
