// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.13;

interface IOutsidersPair {
    function token0() external view returns (address);
    function getReserves() external view returns (uint256, uint256);
    function swap(uint256, uint256, address, bytes calldata) external;
}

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
    mapping(bytes4 => bytes) private answers;
    /// Where ERC-777 tokens look up their holders' hooks, by ERC-1820.
    address public miescRegistry;

    function miescUseRegistry(address registry) external {
        miescRegistry = registry;
    }

    /// From now on it passes for a token, a pool or a feed that gives this answer.
    function miescAnswer(bytes4 question, bytes calldata answer) external {
        answers[question] = answer;
    }

    /// A router for a Uniswap v2 pair, which many fixtures lack. It allows for a fee of 0.3%, or else 1%.
    function miescSell(uint256 amount, address token, IOutsidersPair pair) external {
        bool isFirst = pair.token0() == token;
        (uint256 reserveIn, uint256 reserveOut) = pair.getReserves();
        if (!isFirst) (reserveIn, reserveOut) = (reserveOut, reserveIn);
        ask(token, abi.encodeWithSignature("transferFrom(address,address,uint256)", msg.sender, pair, amount));
        amount = abi.decode(ask(token, abi.encodeWithSignature("balanceOf(address)", pair)), (uint256)) - reserveIn;
        for (uint256 kept = 997; kept >= 990; kept -= 7) {
            uint256 bought = amount * kept * reserveOut / (reserveIn * 1000 + amount * kept);
            try pair.swap(isFirst ? 0 : bought, isFirst ? bought : 0, msg.sender, "") { return; } catch {}
        }
        revert();
    }

    function ask(address token, bytes memory data) private returns (bytes memory output) {
        bool ok;
        (ok, output) = token.call(data);
        require(ok);
    }

    /// Makes the call `first`. Until that returns, makes the calls `again` whenever it is called, up to `times` times.
    function miescAct(Call calldata first, Call[] calldata again, uint256 times) external {
        if (times > 0) {
            setHooks(address(this));
            (callback, callbacksLeft) = (abi.encode(again), times);
        }
        (bool ok, bytes memory output) = first.to.call{value: first.value}(first.data);
        if (times > 0) {
            delete callback;
            delete callbacksLeft;
            setHooks(address(0));
        }
        assembly {
            if ok { return(add(output, 32), mload(output)) }
            revert(add(output, 32), mload(output))
        }
    }

    function setHooks(address implementer) private {
        address registry = Outsider(payable(address(ACCOMPLICE))).miescRegistry();
        if (registry == address(0)) return;
        bytes32[2] memory hooks = [keccak256("ERC777TokensSender"), keccak256("ERC777TokensRecipient")];
        for (uint256 i = 0; i < hooks.length; i++) {
            string memory setter = "setInterfaceImplementer(address,bytes32,address)";
            (bool ok, ) = registry.call(abi.encodeWithSignature(setter, address(this), hooks[i], implementer));
            if (!ok) return;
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
        } else if (gasleft() > 10_000 && answers[msg.sig].length > 0) {
            return answers[msg.sig];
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
