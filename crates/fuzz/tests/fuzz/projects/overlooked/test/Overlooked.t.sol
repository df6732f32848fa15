// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Farms.sol";
import "../src/Ledgers.sol";
import "../src/Terms.sol";
import "./People.sol";

contract Fruit is IMintable {
    mapping(address => uint256) public balanceOf;

    function mint(address to, uint256 amount) external {
        balanceOf[to] += amount;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        return true;
    }
}

contract SignpostTest is People {
    function setUp() public {
        new Signpost(new Orchard(coin, new Fruit()));
    }
}

contract OrchardTest is People {
    Orchard orchard;

    function setUp() public {
        orchard = new Orchard(coin, new Fruit());
        fund(alice, address(orchard));
    }

    function test_pick() public {
        orchard.setRate(1e9);
        vm.startPrank(alice);
        orchard.plant(10e18, alice);
        skip(1 days);
        orchard.pick();
        orchard.uproot(10e18);
    }
}

contract PostTest is People {
    function setUp() public {
        Post post = new Post{value: 50 ether}(address(token));
        fund(alice, address(post));
        vm.prank(alice);
        post.send(address(token), 10e18, 8453);
    }
}

contract TabsTest is People {
    function setUp() public {
        Tabs tabs = new Tabs(coin);
        token.mint(address(tabs), 100e18);
        fund(alice, address(tabs));
    }
}

contract PawnshopTest is People {
    Pawnshop shop = new Pawnshop(coin);

    function setUp() public {
        token.mint(address(shop), 1000e18);
        fund(alice, address(shop));
        fund(bob, address(shop));
    }

    function test_repay() public {
        vm.startPrank(alice);
        shop.borrow{value: 20 ether}();
        shop.repay();
        shop.reclaim();
    }
}

contract DripTest is People {
    function setUp() public {
        Drip drip = new Drip();
        fund(alice, address(drip));
        vm.prank(alice);
        drip.open{value: 10 ether}();
        skip(30 days);
    }
}

contract BrokerageTest is People {
    Brokerage brokerage = new Brokerage(coin);

    function setUp() public {
        token.mint(address(brokerage), 1000e18);
        fund(alice, address(brokerage));
    }

    function test_withdraw() public {
        vm.startPrank(alice);
        brokerage.deposit(Brokerage.Order(keccak256("spot"), 10e18, bob, block.timestamp));
        brokerage.withdraw(Brokerage.Order(keccak256("spot"), 3e18, alice, block.timestamp));
    }
}
