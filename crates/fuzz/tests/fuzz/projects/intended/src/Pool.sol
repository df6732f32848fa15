// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";
import "./ERC20.sol";

using SafeTransfer for IERC20;

interface IBeacon {
    function deposit() external payable;
}

/// Ether waits in a buffer until anybody stakes 32 of it. Shares redeem at par while the buffer lasts; exits refill it.
contract Pool is ERC20("lsETH", 18), ReentrancyGuard {
    IBeacon public immutable beacon;
    uint256 public validators;

    constructor(IBeacon b) {
        beacon = b;
    }

    function submit() external payable nonReentrant {
        _mint(msg.sender, msg.value);
    }

    function redeem(uint256 shares) external nonReentrant {
        _burn(msg.sender, shares);
        SafeTransfer.sendValue(msg.sender, shares);
    }

    function depositBufferedEther() external nonReentrant {
        require(address(this).balance >= 32 ether, "buffer");
        validators++;
        beacon.deposit{value: 32 ether}();
    }

    function receiveExit() external payable {
        require(msg.sender == address(beacon) && msg.value == 32 ether, "beacon");
        validators--;
    }
}
