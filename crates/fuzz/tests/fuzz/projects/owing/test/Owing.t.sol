// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Beneficiaries.sol";
import "../src/Books.sol";
import "../src/Calls.sol";
import "./People.sol";

contract Heir {
    receive() external payable {}
}

/// Stands for a user, as in tests that have no pranks.
contract Saver {
    function mint(Token token, Underpricing vault, uint256 count) external {
        token.approve(address(vault), type(uint256).max);
        vault.mint(count);
    }
}

contract TrustTest is People {
    function setUp() public {
        new Trust(address(new Heir()));
    }
}

contract RoyaltiesTest is People {
    Royalties royalties;

    function setUp() public {
        royalties = new Royalties(coin, makeAddr("author"));
        token.mint(alice, 100e18);
    }

    function test_payOut() public {
        vm.startPrank(alice);
        token.transfer(address(royalties), 1e18);
        royalties.allot();
        royalties.payOut();
    }
}

contract BonusesTest is People {
    Bonuses bonuses;
    bytes32[] proof = [bytes32("sibling")];

    function setUp() public {
        bonuses = new Bonuses(coin);
        token.mint(address(bonuses), 1000e18);
    }

    function test_claim() public {
        bonuses.setRoot(keccak256(abi.encode(vm.addr(9), 10e18, proof)));
        bonuses.claim(vm.addr(9), 10e18, proof);
    }
}

contract TicketsTest is People {
    function setUp() public {
        fund(alice, address(new Tickets(coin)));
    }
}

contract OverstatingTest is People {
    Overstating vault;

    function setUp() public {
        vault = new Overstating(coin);
        fund(alice, address(vault));
        fund(address(this), address(vault));
    }

    function test_yield() public {
        vm.prank(alice);
        vault.mint(10e18);
        vault.addYield(9e18);
    }
}

contract UnderpricingTest is People {
    Underpricing vault;

    function setUp() public {
        vault = new Underpricing(coin);
        fund(address(this), address(vault));
    }

    function test_yield() public {
        Saver saver = new Saver();
        token.mint(address(saver), 10e18);
        saver.mint(token, vault, 10e18);
        vault.addYield(9e18);
    }
}

contract FarmTest is People {
    Farm farm;

    function setUp() public {
        farm = new Farm(coin);
        token.mint(address(this), 1000e18);
    }

    function test_announce() public {
        farm.join();
        token.transfer(address(farm), 30e18);
        farm.announce(30e18);
        skip(10 days);
        farm.harvest();
    }
}

contract SeasonTest is People {
    function setUp() public {
        new Season();
    }
}

contract CloakroomTest is People {
    function setUp() public {
        fund(alice, address(new Cloakroom(coin)));
    }
}

contract SwitchTest is People {
    function setUp() public {
        new Switch();
    }
}

contract ZapTest is People {
    Zap zap;

    function setUp() public {
        Pair pair = new Pair{value: 100 ether}(coin);
        token.mint(address(pair), 100e18);
        zap = new Zap(coin, pair);
        fund(alice, address(pair));
    }

    function test_zap() public {
        vm.prank(alice);
        zap.zap{value: 5 ether}();
    }
}
