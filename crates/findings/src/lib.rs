//! The weakness catalog, findings, merging and ranking.
