//! Making and changing ABI values.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::Param;
use alloy_primitives::{Address, B256, I256, U256};
use fastrand::Rng;

use crate::runtime::helpers::stand_in_address;
use crate::worlds::cast;

/// Decides the simple values of which any other is built. Each has the name of its parameter or field.
pub(crate) trait Source {
    fn number(&mut self, name: &str, bits: usize) -> U256;
    fn address(&mut self, name: &str) -> Address;
    fn flag(&mut self) -> bool;
    fn word(&mut self) -> B256;
    fn bytes(&mut self) -> Vec<u8>;
    fn text(&mut self, name: &str) -> String;
    fn length(&mut self) -> usize;
}

/// Whether values of the type are small enough to make.
pub(crate) fn is_small(ty: &DynSolType) -> bool {
    fn words(ty: &DynSolType) -> usize {
        match ty {
            DynSolType::Array(element) => words(element).saturating_mul(3),
            DynSolType::FixedArray(element, length) => words(element).saturating_mul(*length),
            DynSolType::Tuple(fields) => fields.iter().map(words).fold(0, usize::saturating_add),
            _ => 1,
        }
    }
    words(ty) <= 1024
}

pub(crate) fn arguments(params: &[(Param, DynSolType)], source: &mut impl Source) -> Vec<DynSolValue> {
    params.iter().map(|(param, ty)| make(ty, &param.name, &param.components, source)).collect()
}

pub(crate) fn make(ty: &DynSolType, name: &str, fields: &[Param], source: &mut impl Source) -> DynSolValue {
    match ty {
        DynSolType::Bool => DynSolValue::Bool(source.flag()),
        DynSolType::Address => DynSolValue::Address(source.address(name)),
        DynSolType::Function => DynSolValue::Function((source.address(name), [0; 4]).into()),
        &DynSolType::Uint(bits) => with_word(DynSolValue::Uint(U256::ZERO, bits), source.number(name, bits)),
        &DynSolType::Int(bits) => with_word(DynSolValue::Int(I256::ZERO, bits), source.number(name, bits)),
        &DynSolType::FixedBytes(size) => with_word(DynSolValue::FixedBytes(B256::ZERO, size), source.word().into()),
        DynSolType::Bytes => DynSolValue::Bytes(source.bytes()),
        DynSolType::String => DynSolValue::String(source.text(name)),
        DynSolType::Array(element) => {
            DynSolValue::Array((0..source.length()).map(|_| make(element, name, fields, source)).collect())
        }
        DynSolType::FixedArray(element, length) => {
            DynSolValue::FixedArray((0..*length).map(|_| make(element, name, fields, source)).collect())
        }
        DynSolType::Tuple(types) => {
            let field = |(index, ty)| match fields.get(index) {
                Some(Param { name, components, .. }) => make(ty, name, components, source),
                None => make(ty, name, &[], source),
            };
            DynSolValue::Tuple(types.iter().enumerate().map(field).collect())
        }
    }
}

/// A value of the same type as `like`, from as much of `word` as fits.
pub(crate) fn with_word(like: DynSolValue, word: U256) -> DynSolValue {
    match like {
        DynSolValue::Uint(_, bits) => DynSolValue::Uint(word & (U256::MAX >> (256 - bits)), bits),
        DynSolValue::Int(_, bits) => DynSolValue::Int(I256::from_raw(word << (256 - bits)).asr(256 - bits), bits),
        DynSolValue::FixedBytes(_, size) => {
            DynSolValue::FixedBytes((word & (U256::MAX << (256 - 8 * size))).into(), size)
        }
        other => other,
    }
}

/// The simple values within some others, in order.
pub(crate) fn leaves_mut(values: &mut [DynSolValue]) -> Vec<&mut DynSolValue> {
    let within = |value| match value {
        &mut (DynSolValue::Array(ref mut parts)
        | DynSolValue::FixedArray(ref mut parts)
        | DynSolValue::Tuple(ref mut parts)) => leaves_mut(parts),
        _ => vec![value],
    };
    values.iter_mut().flat_map(within).collect()
}

/// The numbers and hashes within some values.
pub(crate) fn words_mut(values: &mut [DynSolValue]) -> Vec<&mut DynSolValue> {
    let mut leaves = leaves_mut(values);
    leaves.retain(|leaf| matches!(leaf, DynSolValue::Uint(..) | DynSolValue::Int(..) | DynSolValue::FixedBytes(..)));
    leaves
}

pub(crate) fn words(values: &[DynSolValue]) -> Vec<U256> {
    words_mut(&mut values.to_vec()).into_iter().map(|word| word_of(word)).collect()
}

/// Changes the one of [`words`] that has this index.
pub(crate) fn edit_word(values: &mut [DynSolValue], place: usize, edit: impl FnOnce(U256) -> U256) {
    let word = words_mut(values).swap_remove(place);
    *word = with_word(word.clone(), edit(word_of(word)));
}

pub(crate) fn replace_address(values: &mut [DynSolValue], old: Address, new: Address) {
    for leaf in leaves_mut(values).into_iter().filter(|leaf| leaf.as_address() == Some(old)) {
        *leaf = new.into();
    }
}

pub(crate) fn word_of(value: &DynSolValue) -> U256 {
    value.as_word().unwrap_or_default().into()
}

/// Changes an input so that a comparison that it was seen in comes out the other way. Says whether it found one.
///
/// An input that is an operand becomes the other operand, or one more or less. Failing that, some input moves by
/// the operands' difference, which solves a sum.
pub(crate) fn solve(inputs: &mut [U256], comparisons: &[(U256, U256)], rng: &mut Rng) -> bool {
    let both_ways = || comparisons.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    let direct: Vec<_> = both_ways().filter(|(seen, _)| inputs.contains(seen)).collect();
    let offset = [U256::ZERO, U256::ZERO, U256::ONE, U256::MAX][rng.usize(..4)];
    let back = (rng.usize(..16) >> rng.u8(..4)).min((2 * comparisons.len()).saturating_sub(1));
    if !direct.is_empty() && rng.u8(..4) > 0 {
        // The comparison that ended the call is among the last.
        let (seen, wanted) = direct[rng.usize(..direct.len()).max(rng.usize(..direct.len()))];
        let input = rng.choice((0..inputs.len()).filter(|&index| inputs[index] == seen).collect::<Vec<_>>());
        inputs[input.unwrap_or_default()] = wanted.wrapping_add(offset);
    } else if let (Some((a, b)), Some(input)) = (both_ways().nth_back(back), rng.choice(inputs)) {
        *input = input.wrapping_add(b.wrapping_sub(a)).wrapping_add(offset);
    } else {
        return false;
    }
    true
}

/// If it is too large for an amount, and no mask.
pub(crate) fn as_address(word: U256) -> Option<Address> {
    ((140..=160).contains(&word.bit_len()) && word.count_ones() < 140).then(|| Address::from_word(word.into()))
}

/// Puts the address that one of the arguments was last compared with in its place. Says whether there was one.
pub(crate) fn solve_address(args: &mut [DynSolValue], comparisons: &[(U256, U256)]) -> bool {
    let mut leaves = leaves_mut(args);
    let mut pairs = comparisons.iter().rev().filter(|(a, b)| a != b).flat_map(|&(a, b)| [(a, b), (b, a)]);
    let found = pairs.find_map(|(seen, wanted)| {
        let place = leaves.iter().position(|leaf| leaf.as_address().is_some() && word_of(leaf) == seen)?;
        Some((place, as_address(wanted)?))
    });
    found.map(|(place, wanted)| *leaves[place] = wanted.into()).is_some()
}

/// An unremarkable value.
pub(crate) fn plain(ty: &DynSolType) -> DynSolValue {
    make(ty, "", &[], &mut Uniform { number: cast::ETHER, address: stand_in_address(0) })
}

/// Gives every parameter the same number and the same address.
pub(crate) struct Uniform {
    pub number: U256,
    pub address: Address,
}

impl Source for Uniform {
    fn number(&mut self, _: &str, bits: usize) -> U256 {
        if self.number.bit_len() < bits { self.number } else { U256::ONE }
    }

    fn address(&mut self, _: &str) -> Address {
        self.address
    }

    fn flag(&mut self) -> bool {
        true
    }

    fn word(&mut self) -> B256 {
        B256::repeat_byte(1)
    }

    fn bytes(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn text(&mut self, _: &str) -> String {
        "text".to_owned()
    }

    fn length(&mut self) -> usize {
        1
    }
}

/// Whether one of the words of a name, in camel or snake case, starts with one of `stems`.
pub(crate) fn mentions(name: &str, stems: &[&str]) -> bool {
    let bytes = name.as_bytes();
    let starts_word = |at: usize| {
        at == 0 || bytes[at - 1] == b'_' || bytes[at].is_ascii_uppercase() && !bytes[at - 1].is_ascii_uppercase()
    };
    let has_stem = |at: usize| {
        stems
            .iter()
            .any(|stem| bytes[at..].get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem.as_bytes())))
    };
    (0..bytes.len()).any(|at| starts_word(at) && has_stem(at))
}

/// What a number is for, by the name of its parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Amount,
    Id,
    Deadline,
    /// As `minAmountOut`.
    Floor,
    /// As `maxLoss`.
    Ceiling,
}

impl Purpose {
    /// For a field of a struct, which may as well be a part of what names a market. So it is an amount only if it says so.
    pub(crate) fn of_field(field: &Param) -> Option<Self> {
        let is_amount = || mentions(&field.name, &["amount", "assets", "shares", "liquidity", "size", "quantity"]);
        Some(Self::of(&field.name)).filter(|&it| field.ty.starts_with("uint") && (it != Self::Amount || is_amount()))
    }

    pub(crate) fn of(name: &str) -> Self {
        let stems: [(&[&str], _); 4] = [
            (&["deadline", "expir"], Self::Deadline),
            (&["id", "index", "pid", "epoch", "nonce", "round"], Self::Id),
            (&["min"], Self::Floor),
            (&["max"], Self::Ceiling),
        ];
        let is_amount = ["mint", "idle"].into_iter().any(|word| name.trim_start_matches('_').starts_with(word));
        stems
            .into_iter()
            .find(|(stems, _)| !is_amount && mentions(name, stems))
            .map_or(Self::Amount, |(_, purpose)| purpose)
    }
}
