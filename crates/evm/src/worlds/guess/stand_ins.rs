//! Which stand-in a contract gets for one that the project does not have, and what people can do with it.

use alloy_primitives::{Address, U256};

use super::{Deployer, arguments, funding};
use crate::runtime::helpers::stand_in_address;
use crate::runtime::program::Need;
use crate::step::{Call, Step};
use crate::values::mentions;
use crate::worlds::action::Action;
use crate::worlds::cast::{Actor, DEPLOYER, StandIn};
use crate::worlds::function::{Function, Role};
use crate::worlds::{Asset, World};

const MAX_STAND_INS: usize = 32;
/// Half of a feed's first price, and twice it.
const PRICES: [u64; 2] = [50_000_000, 200_000_000];

pub(super) fn stand_in_for(name: &str, need: Option<&Need>) -> StandIn {
    let calls = |names: &[&str]| need.is_some_and(|need| need.functions.iter().any(|it| names.contains(&it.as_str())));
    match () {
        () if calls(&["latestRoundData", "latestAnswer"]) => StandIn::Feed,
        () if calls(&["getReserves"]) && calls(&["token0", "swap", "sync"]) => StandIn::Pool,
        () if calls(&["safeBatchTransferFrom"]) => StandIn::Blank,
        () if calls(&["ownerOf", "setApprovalForAll"]) => StandIn::Nft,
        () if mentions(name, &["usdc", "usdt"]) => StandIn::SixDecimalsToken,
        () if calls(&["transfer", "transferFrom", "balanceOf", "approve", "decimals"]) => StandIn::Token,
        () if arguments::names_token(name) => StandIn::Token,
        () => StandIn::Blank,
    }
}

impl Deployer<'_, '_> {
    pub(super) fn stand_in(&mut self, name: &str, kind: StandIn) -> Address {
        let number = (self.stand_ins.len() + 1).min(MAX_STAND_INS) as u8;
        let key = format!("{kind:?} {}", name.trim_matches('_').to_lowercase());
        let address = *self.stand_ins.entry(key).or_insert_with(|| stand_in_address(number));
        self.place(address, kind);
        address
    }

    pub(super) fn place(&mut self, address: Address, stand_in: StandIn) {
        if self.machine.state().code(address).is_empty() {
            self.perform(Action::Place { address, stand_in });
            if stand_in == StandIn::Pool {
                self.open_pool(address);
            }
        }
    }

    /// With the tokens that the contracts have been given so far, since those are most likely the ones that it prices.
    fn open_pool(&mut self, pool: Address) {
        let placed = self.setup.iter().skip(1).filter_map(|action| match *action {
            Action::Place { address, stand_in } if stand_in.is_token() => Some(address),
            _ => None,
        });
        let mut tokens: Vec<_> = placed.take(2).collect();
        tokens.extend(["token0", "token1"][tokens.len()..].iter().map(|name| self.stand_in(name, StandIn::Token)));
        let function = Box::new(Function::declared(pool, "open(address first, address second)"));
        let args = tokens.into_iter().map(Into::into).collect();
        self.perform(Action::Call { from: DEPLOYER, function, args, value: U256::ZERO, made: None });
    }
}

/// Adds their assets and functions to a world.
pub(super) fn offer(world: &mut World) {
    for (address, stand_in) in world.stand_ins().collect::<Vec<_>>() {
        world.assets.extend((stand_in.is_token() || stand_in == StandIn::Nft).then_some(Asset::Token(address)));
        let index = world.functions.len();
        world.functions.extend(match stand_in {
            _ if stand_in.is_token() => Some(Function { role: Role::StandIn, ..funding::transfer(address) }),
            StandIn::Pool => Some(Function::declared(address, "sell(bool isFirst, uint256 amount)")),
            StandIn::Feed => {
                Some(Function { role: Role::Scenery, ..Function::declared(address, "setPrice(uint256 price)") })
            }
            _ => None,
        });
        for price in PRICES.into_iter().filter(|_| stand_in == StandIn::Feed) {
            let call = Call::new(index, vec![U256::from(price).into()], U256::ZERO);
            world.examples.push(Step::new(Actor::Admin(DEPLOYER), call));
        }
    }
}
