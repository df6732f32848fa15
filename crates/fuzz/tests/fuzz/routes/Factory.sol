// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

/// Its lockers exist only once somebody has asked for one, and its constructor spends ether.
contract Factory {
    Locker[] public lockers;

    constructor() payable {
        payable(address(0xfee)).transfer(3 ether);
    }

    function make(uint256 code) external {
        require(code == 4711);
        lockers.push(new Locker());
    }

    function echidna_none_is_jammed() external view returns (bool) {
        for (uint256 i; i < lockers.length; i++) if (lockers[i].jammed()) return false;
        return true;
    }
}

contract Locker {
    bool public jammed;

    function turn(uint256 notch) external {
        if (notch == 77) jammed = true;
    }
}
