//! One of several parts of a batch.

use std::fmt;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// Written `I/N`, with `I` from 1 to `N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub(crate) index: u16,
    pub(crate) count: NonZeroU16,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: NonZeroU16::MIN };

    pub(crate) fn all(count: NonZeroU16) -> impl Iterator<Item = Self> {
        (1..=count.get()).map(move |index| Self { index, count })
    }

    pub(crate) fn owns(self, key: Digest) -> bool {
        key.number() % u128::from(self.count.get()) == u128::from(self.index - 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = || {
            let (index, count) = text.split_once('/')?;
            let shard = Self { index: index.parse().ok()?, count: count.parse().ok()? };
            (1..=shard.count.get()).contains(&shard.index).then_some(shard)
        };
        shard().ok_or("expected I/N with I from 1 to N, as in 3/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
