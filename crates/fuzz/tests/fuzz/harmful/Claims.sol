// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.19;

library Steps {
    function next(uint256 step) external pure returns (uint256) {
        return step + 1;
    }
}

contract Ladder {
    uint256 private step;

    function climb() external {
        step = Steps.next(step);
    }

    function rest(uint256 word) external view {
        if (step != 5 || word + 11 != 7_777_777_781) return;
        assert(word == 0); //- //~ Low assert-failed
    }
}

contract Tickets {
    uint256 private immutable cap;
    uint256 private sold;

    constructor(uint256 seats) {
        require(seats > 4321 && seats < 4400, "an odd hall");
        cap = seats;
    }

    function reserve(uint16 count) external {
        require(sold < cap); //-
        //+ require(sold + count <= cap);
        sold += count;
    }

    function echidna_never_oversold() external view returns (bool) { //~ High property-failed
        return sold <= cap;
    }
}
