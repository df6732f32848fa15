//! Signatures and hashes.

pub(crate) mod hash_collision;
pub(crate) mod recovery;
pub(crate) mod signature_malleability;
pub(crate) mod signature_replay;
pub(crate) mod type_hash_mismatch;
pub(crate) mod unsigned_argument;
pub(crate) mod zero_signer;
