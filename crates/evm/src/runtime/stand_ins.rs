//! What takes the place of a contract whose code the project does not have.

use std::sync::LazyLock;

use alloy_primitives::{B256, Selector, keccak256};

use super::helpers::{Code, Helper, helper};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandIn {
    Token,
    SixDecimalsToken,
    OddToken(Oddity),
    Nft,
    Pool,
    Feed,
    /// It has no functions of its own, so all of its answers are made up.
    Blank,
}

/// How some real tokens differ from a plain ERC-20.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    TakesFee,
    CallsBack,
    ReturnsNothing,
}

static TOKEN: Helper = helper!("StandInToken");
static SIX_DECIMALS_TOKEN: Helper = helper!("SixDecimalsToken" in "StandInToken");
static FEE_TOKEN: Helper = helper!("FeeToken" in "StandInToken");
static HOOK_TOKEN: Helper = helper!("HookToken" in "StandInToken");
static SILENT_TOKEN: Helper = helper!("SilentToken" in "StandInToken");
static NFT: Helper = helper!("StandInNft");
static POOL: Helper = helper!("StandInPool");
static FEED: Helper = helper!("StandInFeed");

const TOKEN_FUNCTIONS: &str = "name() symbol() decimals() totalSupply() balanceOf(address) allowance(address,address)
    approve(address,uint256) transfer(address,uint256) transferFrom(address,address,uint256) deposit() withdraw(uint256)";
const NFT_FUNCTIONS: &str = "ownerOf(uint256) balanceOf(address) getApproved(uint256) isApprovedForAll(address,address)
    setApprovalForAll(address,bool) approve(address,uint256) transferFrom(address,address,uint256)
    safeTransferFrom(address,address,uint256) safeTransferFrom(address,address,uint256,bytes)";
const POOL_FUNCTIONS: &str = "token0() token1() open(address,address) getReserves() sync() swap(uint256,uint256,address,bytes) sell(bool,uint256)";
const FEED_FUNCTIONS: &str = "decimals() latestAnswer() latestRoundData() setPrice(uint256)";

impl StandIn {
    pub const ALL: [Self; 9] = [
        Self::Token,
        Self::SixDecimalsToken,
        Self::OddToken(Oddity::TakesFee),
        Self::OddToken(Oddity::CallsBack),
        Self::OddToken(Oddity::ReturnsNothing),
        Self::Nft,
        Self::Pool,
        Self::Feed,
        Self::Blank,
    ];

    pub fn helper(self) -> Option<&'static Helper> {
        Some(match self {
            Self::Token => &TOKEN,
            Self::SixDecimalsToken => &SIX_DECIMALS_TOKEN,
            Self::OddToken(Oddity::TakesFee) => &FEE_TOKEN,
            Self::OddToken(Oddity::CallsBack) => &HOOK_TOKEN,
            Self::OddToken(Oddity::ReturnsNothing) => &SILENT_TOKEN,
            Self::Nft => &NFT,
            Self::Pool => &POOL,
            Self::Feed => &FEED,
            Self::Blank => return None,
        })
    }

    /// An ERC-20, which also wraps ether.
    pub fn is_token(self) -> bool {
        matches!(self, Self::Token | Self::SixDecimalsToken | Self::OddToken(_))
    }

    pub(crate) fn code(self) -> &'static Code {
        static STOP: LazyLock<Code> = LazyLock::new(|| Code::new("00"));
        self.helper().map_or(&STOP, |helper| &helper.code)
    }

    pub(crate) fn with_code(hash: B256) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.code().hash == hash)
    }

    pub(crate) fn implements(self, selector: [u8; 4]) -> bool {
        static SELECTORS: LazyLock<[Vec<Selector>; 4]> = LazyLock::new(|| {
            let selector = |signature: &str| Selector::from_slice(&keccak256(signature)[..4]);
            [TOKEN_FUNCTIONS, NFT_FUNCTIONS, POOL_FUNCTIONS, FEED_FUNCTIONS]
                .map(|signatures| signatures.split_whitespace().map(selector).collect())
        });
        let [token, nft, pool, feed] = &*SELECTORS;
        let selectors = match self {
            Self::Token | Self::SixDecimalsToken | Self::OddToken(_) => token,
            Self::Nft => nft,
            Self::Pool => pool,
            Self::Feed => feed,
            Self::Blank => return false,
        };
        selectors.contains(&selector.into())
    }
}
