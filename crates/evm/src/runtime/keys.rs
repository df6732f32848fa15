//! Private keys and signatures on secp256k1.

use alloy_primitives::{Address, B256, U256, keccak256};
use hmac::{Hmac, Mac};
use k256::ecdsa::{RecoveryId, Signature, SigningKey, VerifyingKey};
use sha2::Sha512;

const HARDENED: u32 = 1 << 31;

/// A number between zero and the order of the curve.
#[derive(Clone, Debug)]
pub(crate) struct Key(SigningKey);

/// `v` is 27 or 28.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signed {
    pub v: u8,
    pub r: B256,
    pub s: B256,
}

impl Key {
    pub(crate) fn new(secret: U256) -> Option<Self> {
        SigningKey::from_slice(&secret.to_be_bytes::<32>()).ok().map(Self)
    }

    /// As forge-std's `makeAddr`.
    pub(crate) fn named(name: &str) -> Self {
        Self::new(keccak256(name).into()).expect("nobody can find a hash that is out of range")
    }

    /// By BIP-39 with no passphrase, and BIP-32 along a path such as `m/44'/60'/0'/0/0`.
    pub(crate) fn derive(mnemonic: &str, path: &str) -> Option<Self> {
        let mut round = hmac(mnemonic.as_bytes(), &[b"mnemonic", &1_u32.to_be_bytes()]);
        let mut seed = round;
        for _ in 1..2048 {
            round = hmac(mnemonic.as_bytes(), &[&round]);
            seed.iter_mut().zip(round).for_each(|(byte, other)| *byte ^= other);
        }
        let mut node = hmac(b"Bitcoin seed", &[&seed]);
        let mut key = SigningKey::from_slice(&node[..32]).ok()?;
        for part in path.strip_prefix("m/")?.split('/').take(256) {
            node = match part.strip_suffix('\'') {
                Some(index) => {
                    let index = index.parse::<u32>().ok()? | HARDENED;
                    hmac(&node[32..], &[&[0], &key.to_bytes(), &index.to_be_bytes()])
                }
                None => {
                    let public = key.verifying_key().to_encoded_point(true);
                    hmac(&node[32..], &[public.as_bytes(), &part.parse::<u32>().ok()?.to_be_bytes()])
                }
            };
            let tweak = SigningKey::from_slice(&node[..32]).ok()?;
            key = SigningKey::from_bytes(&(**tweak.as_nonzero_scalar() + **key.as_nonzero_scalar()).to_bytes()).ok()?;
        }
        Some(Self(key))
    }

    pub(crate) fn secret(&self) -> U256 {
        U256::from_be_slice(&self.0.to_bytes())
    }

    pub(crate) fn address(&self) -> Address {
        address_of(self.0.verifying_key())
    }

    pub(crate) fn public(&self) -> (U256, U256) {
        let point = self.0.verifying_key().to_encoded_point(false);
        (U256::from_be_slice(&point.as_bytes()[1..33]), U256::from_be_slice(&point.as_bytes()[33..]))
    }

    pub(crate) fn sign(&self, digest: B256) -> Signed {
        let (signature, recovery) = self.0.sign_prehash_recoverable(digest.as_slice()).expect("a digest has 32 bytes");
        let (r, s) = signature.split_bytes();
        Signed { v: 27 + u8::from(recovery.is_y_odd()), r: B256::from_slice(&r), s: B256::from_slice(&s) }
    }
}

impl Signed {
    pub(crate) fn signer(self, digest: B256) -> Option<Address> {
        let signature = Signature::from_scalars(self.r.0, self.s.0).ok()?;
        let recovery = RecoveryId::new(self.v == 28, false);
        VerifyingKey::recover_from_prehash(digest.as_slice(), &signature, recovery).ok().map(|key| address_of(&key))
    }

    /// `abi.encodePacked(r, s, v)`.
    pub(crate) fn packed(self) -> Vec<u8> {
        [&self.r[..], &self.s[..], &[self.v]].concat()
    }
}

fn address_of(key: &VerifyingKey) -> Address {
    Address::from_raw_public_key(&key.to_encoded_point(false).as_bytes()[1..])
}

fn hmac(key: &[u8], parts: &[&[u8]]) -> [u8; 64] {
    let mut mac = Hmac::<Sha512>::new_from_slice(key).expect("HMAC takes a key of any length");
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

#[cfg(test)]
mod tests {
    use alloy_primitives::address;

    use super::*;

    #[test]
    fn the_mnemonic_of_anvil_gives_its_second_account() {
        let key = Key::derive(&("test ".repeat(11) + "junk"), "m/44'/60'/0'/0/1").unwrap();
        assert_eq!(key.address(), address!("70997970C51812dc3A010C7d01b50e0d17dc79C8"));
        assert_eq!(key.sign(B256::repeat_byte(7)).signer(B256::repeat_byte(7)), Some(key.address()));
    }
}
