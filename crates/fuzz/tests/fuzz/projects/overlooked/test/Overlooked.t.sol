// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Farms.sol";
import "../src/Ledgers.sol";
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
