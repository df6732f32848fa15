// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

/// The outsider's code. At one address it can call back when it is called; at the other it refuses every call.
contract Outsider {
    uint160 private constant ACCOMPLICE = 0x00ca57000000000000000000000000000000000005;
    uint160 private constant REFUSER = 0x00ca57000000000000000000000000000000000006;

    struct Call {
        address to;
        uint256 value;
        bytes data;
    }

    /// An encoded `Call[]`.
    bytes private callback;
    uint256 private callbacksLeft;

    /// Makes the call `first`. Until that returns, makes the calls `again` whenever it is called, up to `times` times.
    function miescAct(Call calldata first, Call[] calldata again, uint256 times) external {
        if (times > 0) (callback, callbacksLeft) = (abi.encode(again), times);
        (bool ok, bytes memory output) = first.to.call{value: first.value}(first.data);
        if (times > 0) {
            delete callback;
            delete callbacksLeft;
        }
        assembly {
            if ok { return(add(output, 32), mload(output)) }
            revert(add(output, 32), mload(output))
        }
    }

    fallback(bytes calldata) external payable returns (bytes memory) {
        uint160 self = uint160(address(this));
        require(self != REFUSER);
        // By EIP-7702, the sender of the transaction may have this code at their own address.
        if (self != ACCOMPLICE && address(this) != tx.origin) {
            // Another contract runs this code as its own. Leave a mark in its storage.
            bytes32 slot = keccak256("miesc.delegated");
            assembly { sstore(slot, 1) }
        } else if (gasleft() > 10_000 && callbacksLeft > 0) {
            callbacksLeft--;
            Call[] memory calls = abi.decode(callback, (Call[]));
            for (uint256 i = 0; i < calls.length; i++) {
                (bool ok, ) = calls[i].to.call{value: calls[i].value}(calls[i].data);
                if (!ok) callbacksLeft = 0;
            }
        }
        // The hooks of ERC-721 and ERC-1155 answer with their own selectors, and that of ERC-3156 with a hash.
        if (msg.sig == 0x150b7a02 || msg.sig == 0xf23a6e61 || msg.sig == 0xbc197c81) return abi.encode(msg.sig);
        if (msg.sig == 0x23e30c8b) return abi.encode(keccak256("ERC3156FlashBorrower.onFlashLoan"));
        return abi.encode(true);
    }
}
