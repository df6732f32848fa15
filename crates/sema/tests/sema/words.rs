//! Values and places are named in the source's words.

use super::*;

const STATE: &str = "struct Account { uint debt; } struct Pool { mapping(address => Account) accounts; }
    mapping(bytes32 => mapping(address => Account)) accounts; mapping(uint => Pool) pools; uint x;
    bytes32 constant LOCK_SLOT = keccak256('lock'); uint constant SEED = 0x87a211a2; uint constant WAD = 1e18;";

/// The last write, as a message would name its place and its value.
fn last_write(body: &str) -> String {
    let run = format!("function run(address[] calldata users, bytes calldata data, uint n) external {{ {body} }}");
    with_facts(&[("Main.sol", &format!("{PRAGMA} contract Main {{ {STATE} {run} }}"))], |facts| {
        let (_, write) = facts.writes().last().unwrap();
        format!("{} <- {}", facts.show(write.place), facts.show(write.value))
    })
}

#[test]
fn places_are_named_by_their_variables_and_keys() {
    let nested = "bytes32 id = keccak256(data); for (uint i; i < n; i++) accounts[id][users[i]].debt = i;";
    assert_eq!(last_write(nested), "accounts[id][users[i]].debt <- i");
    let pointer = "Pool storage pool = pools[n + 1]; pool.accounts[msg.sender].debt = WAD;";
    assert_eq!(last_write(pointer), "pools[n + 1].accounts[msg.sender].debt <- WAD");
}

#[test]
fn values_are_named_as_they_are_written() {
    assert_eq!(last_write("(, uint amount) = abi.decode(data, (address, uint)); x = amount;"), "x <- amount");
    assert_eq!(last_write("x = abi.decode(data, (uint));"), "x <- abi.decode(data, (uint))");
    assert_eq!(last_write("x = n > 1\n    ? n * 1e18 : 0;"), "x <- n > 1 ? n * 1e18 : 0");
    assert_eq!(last_write("uint fee = 1; if (n > 1) fee = n; x = fee;"), "x <- fee");
    assert_eq!(last_write("uint[] memory all; assembly { all := mload(0x40) } x = all[n];"), "x <- all[n]");
}

#[test]
fn slots_are_named_by_their_constants() {
    assert_eq!(last_write("bytes32 at = LOCK_SLOT; assembly { sstore(at, 1) }"), "LOCK_SLOT <- 1");
    let hashed = "assembly { mstore(0x0c, SEED) mstore(0, caller()) sstore(keccak256(0x0c, 0x20), n) }";
    assert_eq!(last_write(hashed), "SEED <- n");
    assert_eq!(last_write("assembly { if sload(99) { revert(0, 0) } sstore(99, n) }"), "sload(99) <- n");
}

#[test]
fn quoted_text_is_short_and_cannot_end_its_quote() {
    let shown = last_write(&format!("x = uint(keccak256('`{}'));", "a".repeat(100)));
    assert_eq!(shown, format!("x <- keccak256(''{}…", "a".repeat(48)));
}
