//! Who can call what, in the shapes that real protocols have.

use miesc_findings::threats::{Impact, ThreatModel};

use crate::threats::model_of;
use crate::*;

fn model(source: &str) -> ThreatModel {
    model_of(&Project::from_sources([("Protocol.sol", format!("pragma solidity 0.8.30;\n{source}"))]))
}

fn callers(model: &ThreatModel) -> Vec<String> {
    model.entry_points.iter().map(|it| format!("{}.{}: {}", it.contract, it.function, it.callers)).collect()
}

const MODULAR: &str = "
    interface IHub { function actingFor() external view returns (address); }
    abstract contract Store { address governor; uint fee; uint cap; uint pokes; IHub immutable hub; }
    contract Settings is Store {
        function setFee(uint next) external { require(msg.sender == governor); fee = next; }
        function setCap(uint next) external { require(msg.sender == address(hub) && hub.actingFor() == governor); cap = next; }
        function poke() external { require(msg.sender == address(hub)); pokes++; }
    }
    contract Front is Store {
        address immutable SETTINGS;
        constructor(address settings) { SETTINGS = settings; governor = msg.sender; }
        modifier throughHub() {
            if (msg.sender == address(hub)) { _; } else { (bool ok,) = address(hub).call(abi.encode(msg.sender, msg.data)); require(ok); }
        }
        function forward() private { (bool ok,) = SETTINGS.delegatecall(msg.data); require(ok); }
        function setFee(uint) external { forward(); }
        function setCap(uint) external throughHub { forward(); }
        function poke() external throughHub { forward(); }
        function lost() external { forward(); }
    }";

#[test]
fn a_delegatecall_is_followed_to_its_module_or_else_unknown() {
    let model = model(MODULAR);
    let expected = [
        "Front.setFee: `governor`",
        "Front.setCap: `governor`",
        "Front.poke: anyone",
        "Front.lost: unknown (the code at `SETTINGS` decides)",
    ];
    assert_eq!(callers(&model), expected);
    assert_eq!(model.entry_points[0].assumptions, ["`SETTINGS` holds `Settings`, which runs by `delegatecall`"]);
    assert_eq!(model.roles.iter().map(|role| role.id()).collect::<Vec<_>>(), ["Front.governor"]);
}

#[test]
fn a_timelock_is_a_wait_and_the_power_of_whoever_starts_it() {
    let model = model(
        "contract Timed {
            struct Pending { address value; uint validAt; }
            address owner; address guardian; mapping(bytes32 => Pending) pending; uint accruedAt; uint debt;
            function submit(uint key, address next) external {
                require(msg.sender == owner);
                Pending storage it = pending[keccak256(abi.encode(key))];
                (it.value, it.validAt) = (next, block.timestamp + 1 days);
            }
            function accept(uint key) external {
                Pending storage it = pending[keccak256(abi.encode(key))];
                require(it.validAt != 0 && block.timestamp >= it.validAt);
                guardian = it.value;
            }
            function veto(bytes32 key) external { require(msg.sender == guardian); delete pending[key]; }
            function accrue(uint least) external {
                debt += block.timestamp - accruedAt; accruedAt = block.timestamp;
                require(debt * 2 >= least);
            }
        }",
    );
    let expected = [
        "Timed.submit: `owner`",
        "Timed.accept: anyone, after the time in `pending.validAt`",
        "Timed.veto: `guardian`",
        "Timed.accrue: anyone",
    ];
    assert_eq!(callers(&model), expected);
    let (owner, guardian) = (&model.roles[0], &model.roles[1]);
    assert_eq!(
        owner.powers[0].delay.as_deref(),
        Some("starts the timelock `pending.validAt`, which `accept` waits for")
    );
    assert_eq!((&owner.can_take[..], &guardian.granted_by[0].roles[..]), (&[guardian.id()][..], &[owner.id()][..]));
}

#[test]
fn neither_the_zero_address_nor_a_hook_is_a_role() {
    let model = model(
        "interface IRegistry { function hookOf(address, bytes32) external view returns (address); }
        interface IHook { function sent() external; }
        contract Token {
            bytes32 constant SENDER_HASH = keccak256('Sender');
            IRegistry registry; uint supply; mapping(address => uint) held;
            function send(address to, uint amount) external {
                address hook = registry.hookOf(msg.sender, SENDER_HASH);
                if (hook != address(0)) IHook(hook).sent();
                if (msg.sender == address(0)) supply += amount;
                held[to] += amount;
            }
            function top(uint more) external { uint sum = held[msg.sender] + more; require(sum >= held[msg.sender]); held[msg.sender] = sum; }
        }",
    );
    assert_eq!((callers(&model), model.roles), (vec!["Token.send: anyone".into(), "Token.top: anyone".into()], vec![]));
}

#[test]
fn each_kind_of_guard_has_its_words() {
    let model = model(
        "interface IAcl { function check(address) external view; function isKeeper(address) external view returns (bool); }
        contract Kinds {
            IAcl acl; address a; address b; uint x; bool ready;
            mapping(address => mapping(address => bool)) approved; mapping(address => uint) bits;
            function both() external { require(msg.sender == a); require(acl.isKeeper(msg.sender)); x = 1; }
            function either() external { if (msg.sender != a && msg.sender != b) revert(); x = 2; }
            function asked() external { acl.check(msg.sender); x = 3; }
            function quiet() external { if (msg.sender == b) x = 4; }
            function flagged() external { require(bits[msg.sender] & 4 != 0); x = 5; }
            function approve(address who) external { approved[msg.sender][who] = true; }
            function act(address owner) external { require(msg.sender == owner || approved[owner][msg.sender]); x = 6; }
            function signed(bytes32 h, uint8 v, bytes32 r, bytes32 s) external { require(ecrecover(h, v, r, s) == a); x = 7; }
            function start() external { require(!ready); ready = true; }
            function hidden() external onlyGone { x = 8; }
        }",
    );
    let expected = [
        "both: `a` and also `IAcl.isKeeper()`",
        "either: `a`, or `b`",
        "asked: `IAcl.check()`",
        "quiet: `b`",
        "flagged: `bits & 4`",
        "approve: anyone",
        "act: the account `owner`, or whoever `approved` approves",
        "signed: anyone with a signature of `a`",
        "start: the first caller",
        "hidden: unknown (the source of `onlyGone` is missing)",
    ];
    assert_eq!(callers(&model), expected.map(|it| format!("Kinds.{it}")));
    let is_assumed: Vec<_> = model.entry_points[..3].iter().map(|it| !it.assumptions.is_empty()).collect();
    assert_eq!(is_assumed, [true, false, true]);
}

#[test]
fn a_contract_that_only_a_helper_inherits_is_still_modelled() {
    let model = model(
        "contract Owned { address owner; function give(address to) external { require(msg.sender == owner); owner = to; } }
        contract Core is Owned { uint x; function a() external { x = 1; } function b() external { x = 2; } }
        contract CoreSimulations is Core { function simulate() external { x = 3; } }",
    );
    let mut contracts: Vec<_> = model.entry_points.iter().map(|it| it.contract.as_str()).collect();
    contracts.dedup();
    assert_eq!(contracts, ["Core", "CoreSimulations"]);
}

#[test]
fn a_role_that_picks_what_a_proxy_runs_replaces_code() {
    let model = model(
        "contract Factory {
            address admin; address public logic;
            function setLogic(address next) external { require(msg.sender == admin); logic = next; }
        }
        contract Clone {
            Factory immutable factory;
            fallback() external { (bool ok,) = factory.logic().delegatecall(msg.data); require(ok); }
        }",
    );
    assert_eq!(model.roles[0].powers[0].impact, Impact::Code);
}

#[test]
fn aave_s_guards_are_followed_to_the_contracts_that_keep_them() {
    let model = model_of(&load(package("@aave/core-v3", "1.19.3"), &[]));
    let found = callers(&model);
    for expected in [
        "Pool.mintUnbacked: `ACLManager.BRIDGE_ROLE`",
        "Pool.dropReserve: `PoolAddressesProvider.POOL_CONFIGURATOR`",
        "Pool.finalizeTransfer: `_reserves.aTokenAddress`",
        "Pool.flashLoan: anyone",
        "Pool.flashLoanSimple: anyone",
        "AToken.mint: `POOL`",
        "AToken.permit: anyone with a signature of `owner`",
        "InitializableImmutableAdminUpgradeabilityProxy.upgradeTo: `_admin`",
    ] {
        assert!(found.iter().any(|it| it == expected), "{expected}: {found:#?}");
    }
    assert!(!found.iter().any(|it| it.contains("unknown") || it.contains("after the time")), "{found:#?}");
}

#[test]
fn bookkeeping_that_looks_like_a_guard_is_none() {
    let model = model(
        "interface IHub { function version() external view returns (uint); }
        bytes32 constant PROPOSER = keccak256('proposer') ^ bytes32(uint(1));
        contract Books {
            IHub hub; bool shutDown; uint factor;
            mapping(address => uint) deposits; mapping(bytes32 => mapping(address => bool)) members;
            function fetch() external { if (!shutDown && hub.version() == 0) shutDown = true; }
            function provide(uint more) external {
                uint left = deposits[msg.sender] * factor / 1e18;
                require(deposits[msg.sender] >= left);
                deposits[msg.sender] += more;
            }
            function propose() external { require(members[PROPOSER][msg.sender]); factor = 1; }
        }",
    );
    assert_eq!(callers(&model), ["Books.fetch: anyone", "Books.provide: anyone", "Books.propose: `PROPOSER`"]);
}

#[test]
fn an_open_setter_that_asks_a_vetted_contract_is_analysed() {
    let model = model(
        "interface IHub { function version() external view returns (uint); }
        contract Open {
            IHub hub; address owner;
            function setOwner(address next, IHub given) external { require(given == hub && given.version() > 1); owner = next; }
        }",
    );
    assert_eq!(callers(&model), ["Open.setOwner: anyone"]);
}
