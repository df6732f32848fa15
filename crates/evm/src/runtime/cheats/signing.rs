//! Cheatcodes for keys and signatures.

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{B256, U256, keccak256};

use super::{Answer, Cheat, Failure, UNKNOWN, accounts, one, word};
use crate::runtime::keys::{Key, Signed};

pub(super) const SIGNATURES: &str = "
    <addr|rememberKey>(uint256) <sign|signCompact>(<uint256|address|(address,uint256,uint256,uint256)>,bytes32)
    createWallet(<string|uint256|uint256,string>) getNonce((address,uint256,uint256,uint256))
    deriveKey(string,<|string,>uint32)";

/// Arithmetic on the curve takes as long as handling this many bytes.
const WORK_OF_A_KEY: usize = 32 << 10;
const WORK_OF_A_MNEMONIC: usize = 2 << 20;
const DEFAULT_PATH: &str = "m/44'/60'/0'/0/";

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    match (name, args) {
        ("addr", &[V::Uint(secret, _)]) => one(cheat.key(secret)?.address()),
        ("rememberKey", &[V::Uint(secret, _)]) => {
            let key = cheat.key(secret)?;
            let address = key.address();
            cheat.lasting_mut().remembered.insert(address, key);
            one(address)
        }
        ("sign" | "signCompact", [signer, V::FixedBytes(digest, _)]) => {
            let key = match (signer, signer.as_tuple()) {
                (&V::Uint(secret, _), _) | (_, Some(&[.., V::Uint(secret, _)])) => cheat.key(secret)?,
                (V::Address(signer), _) => cheat.lasting().remembered.get(signer).cloned().ok_or("it has no key")?,
                _ => return Err(UNKNOWN),
            };
            cheat.cheats.work += WORK_OF_A_KEY;
            let Signed { v, r, s } = key.sign(*digest);
            if name == "sign" {
                return Ok(vec![v.into(), word(r), word(s)]);
            }
            // EIP-2098 keeps the parity in the top bit of `s`.
            Ok(vec![word(r), word(s | B256::from(U256::from(v - 27) << 255_usize))])
        }
        ("createWallet", [first, ..]) => {
            let label = args.last().and_then(V::as_str);
            let key = cheat.key(first.as_word().unwrap_or_else(|| keccak256(label.unwrap_or_default())).into())?;
            if let Some(label) = label {
                cheat.lasting_mut().labels.insert(key.address(), label.to_owned());
            }
            let (x, y) = key.public();
            one(V::Tuple(vec![key.address().into(), x.into(), y.into(), key.secret().into()]))
        }
        ("getNonce", [V::Tuple(wallet)]) => {
            one(accounts::nonce(cheat.context, wallet.first().and_then(V::as_address).ok_or(UNKNOWN)?))
        }
        ("deriveKey", [V::String(mnemonic), path @ .., V::Uint(index, _)]) => {
            cheat.cheats.work += WORK_OF_A_MNEMONIC + 2048 * mnemonic.len();
            let path = path.first().and_then(V::as_str).unwrap_or(DEFAULT_PATH).trim_end_matches('/');
            let words = mnemonic.split_whitespace().take(24).collect::<Vec<_>>().join(" ");
            one(Key::derive(&words, &format!("{path}/{index}")).ok_or("the derivation path is malformed")?.secret())
        }
        _ => Err(UNKNOWN),
    }
}

impl Cheat<'_, '_> {
    /// The key is noted, so that its owner can sign in a search.
    pub(super) fn key(&mut self, secret: U256) -> Result<Key, Failure> {
        let cheats = &mut *self.cheats;
        let key = match cheats.known_keys.get(&secret) {
            Some(key) => key.clone(),
            None => {
                cheats.work += WORK_OF_A_KEY;
                let key = Key::new(secret).ok_or("a private key must be above zero and below the curve's order")?;
                cheats.known_keys.entry(secret).or_insert(key).clone()
            }
        };
        if let Some(notes) = &mut cheats.notes {
            notes.keys.insert(key.address(), key.clone());
        }
        Ok(key)
    }
}
