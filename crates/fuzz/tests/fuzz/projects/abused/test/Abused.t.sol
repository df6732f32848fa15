// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Exits.sol";
import "../src/Repeats.sol";
import "../src/Takings.sol";
import "./People.sol";

contract Price is IPrice {
    uint256 public price = 1e18;

    function setPrice(uint256 newPrice) external {
        price = newPrice;
    }
}

contract DropTest is People {
    Drop drop;
    bytes32[] proof = [bytes32("sibling")];

    function setUp() public {
        drop = new Drop(coin, keccak256(abi.encode(alice, 10e18, proof)));
        token.mint(address(drop), 100e18);
    }

    function test_claim() public {
        vm.prank(alice);
        drop.claim(alice, 10e18, proof);
    }
}

contract DividendsTest is People {
    Dividends dividends;
    uint256[] ids = [1];

    function setUp() public {
        dividends = new Dividends{value: 100 ether}(alice, bob);
    }

    function test_claim() public {
        vm.prank(alice);
        dividends.claim(ids);
    }
}

contract RebatesTest is People {
    function setUp() public {
        token.mint(address(new Rebates(coin, alice)), 1000e18);
    }
}

contract BridgeTest is People {
    Bridge bridge;

    function setUp() public {
        bridge = new Bridge(coin, vm.addr(7));
        token.mint(address(bridge), 1000e18);
    }

    function test_arrive() public {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(7, keccak256(abi.encode(bridge, alice, 10e18)));
        vm.startPrank(alice);
        bridge.arrive(alice, 10e18, v, r, s);
        skip(1 days);
        bridge.release();
    }
}

contract DeskTest is People {
    Desk desk;

    function setUp() public {
        Token loaned = new Token("USD", 18);
        desk = new Desk(coin, IERC20(address(loaned)));
        loaned.mint(address(desk), 1_000_000e18);
        fund(alice, address(desk));
    }

    function test_borrow() public {
        vm.startPrank(alice);
        desk.pledge(10e18);
        desk.borrow(1e18);
    }
}

contract StallTest is People {
    Stall stall;

    function setUp() public {
        stall = new Stall(coin);
        fund(alice, address(stall));
    }

    function test_offer() public {
        vm.startPrank(alice);
        stall.offer(2e18);
        stall.retract();
    }
}

contract FarmTest is People {
    function setUp() public {
        token.mint(address(new Farm(coin)), 1_000_000e18);
    }
}

contract GrantsTest is People {
    Grants grants;

    function setUp() public {
        grants = new Grants(coin, alice);
        token.mint(address(grants), 100e18);
        vm.prank(alice);
        grants.setAgent(bob, false);
    }

    function test_release() public {
        skip(366 days);
        vm.prank(alice);
        grants.release();
    }
}

contract QueueTest is People {
    Queue queue;

    function setUp() public {
        queue = new Queue();
        fund(alice, address(queue));
    }

    function test_serve() public {
        vm.startPrank(alice);
        queue.request{value: 1 ether}();
        queue.serve();
    }
}

contract LockersTest {
    function setUp() public {
        new Lockers();
    }
}

contract PensionTest is People {
    Pension pension;

    function setUp() public {
        pension = new Pension(coin);
        fund(address(this), address(pension));
    }

    function test_fundEachMonth() public {
        for (uint256 month; month < 2; month++) {
            pension.fund(alice, 10e18);
            vm.prank(alice);
            pension.collect();
        }
    }
}

contract LenderTest is People {
    Lender lender;
    Price feed = new Price();
    address carol = makeAddr("carol");

    function setUp() public {
        lender = new Lender(coin, feed);
        fund(alice, address(lender));
        fund(bob, address(lender));
        fund(carol, address(lender));
        vm.prank(alice);
        lender.supply(50e18);
    }

    function test_withdraw() public {
        vm.startPrank(alice);
        lender.giveNotice();
        skip(3 days);
        lender.withdraw();
    }

    function test_liquidate() public {
        vm.prank(bob);
        lender.borrow{value: 40 ether}();
        feed.setPrice(0.25e18);
        vm.prank(carol);
        lender.liquidate(bob);
    }
}

contract TillTest {
    function setUp() public {
        new Till(new Treasury());
    }
}
