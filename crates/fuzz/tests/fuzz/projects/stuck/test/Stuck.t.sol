// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Exits.sol";
import "../src/Parties.sol";
import "./People.sol";

contract SeasonalTest is People {
    function setUp() public {
        fund(alice, address(new Seasonal(coin)));
    }
}

contract TallyTest is People {
    function setUp() public {
        fund(alice, address(new Tally()));
    }
}

contract QueueTest is People {
    function setUp() public {
        Queue queue = new Queue();
        fund(alice, address(queue));
        vm.prank(alice);
        queue.join{value: 50 ether}();
    }
}

contract RetainerTest is People {
    Retainer retainer = new Retainer();

    function setUp() public {
        fund(alice, address(retainer));
    }

    function test_invoice() public {
        vm.prank(alice);
        retainer.hire{value: 1 ether}(bob);
        vm.prank(bob);
        retainer.invoice();
    }
}

contract LotTest is People {
    Lot lot = new Lot();

    function setUp() public {
        fund(alice, address(lot));
        fund(bob, address(lot));
    }

    function test_outbid() public {
        vm.prank(alice);
        lot.bid{value: 1 ether}();
        vm.prank(bob);
        lot.bid{value: 2 ether}();
    }
}

contract PotteryTest is People {
    Pottery pottery = new Pottery();

    function setUp() public {
        fund(alice, address(pottery));
    }

    function test_fill() public {
        Jar jar = pottery.make(keccak256("celadon"));
        vm.prank(alice);
        jar.fill{value: 1 ether}();
    }
}
