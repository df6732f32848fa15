// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Hooks.sol";
import "../src/Prices.sol";
import "../src/Trust.sol";
import "./People.sol";

contract CounterTest is People {
    function setUp() public {
        token.mint(address(new Counter(coin)), 100e18);
    }
}

contract RefinancerTest is People {
    function setUp() public {
        Refinancer refinancer = new Refinancer(coin);
        fund(alice, address(refinancer));
        vm.prank(alice);
        refinancer.join();
    }
}

contract LockerTest is People {
    function setUp() public {
        Locker locker = new Locker(coin, address(new Relay()));
        fund(alice, address(locker));
        vm.prank(alice);
        locker.put(100e18);
    }
}

contract AshTest is People {
    function setUp() public {
        Exchange exchange = new Ash(coin).exchange();
        token.mint(address(exchange), 1000e18);
        token.mint(alice, 100e18);
        exchange.sync();
    }
}

contract PawnshopTest is People {
    function setUp() public {
        token.mint(address(new Pawnshop(coin)), 1_000_000e18);
    }
}

contract DeskTest is People {
    Desk desk;

    function setUp() public {
        desk = new Desk(coin);
        fund(address(this), address(desk));
    }

    function test_provide() public {
        desk.provide{value: 50 ether}(50e18);
    }
}

contract HookRegistry {
    mapping(address => mapping(bytes32 => address)) public getInterfaceImplementer;

    function setInterfaceImplementer(address account, bytes32 hook, address implementer) external {
        require(msg.sender == account);
        getInterfaceImplementer[account][hook] = implementer;
    }
}

/// As an ERC-777, it calls only those who have registered.
contract HookCoin {
    HookRegistry private immutable registry = new HookRegistry();
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    function mint(address to, uint256 amount) external {
        balanceOf[to] += amount;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool ok) {
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        address hook = registry.getInterfaceImplementer(to, keccak256("ERC777TokensRecipient"));
        ok = true;
        if (hook != address(0)) (ok,) = hook.call(abi.encodeWithSignature("tokensReceived()"));
    }
}

contract KioskTest is People {
    function setUp() public {
        HookCoin hooked = new HookCoin();
        Kiosk kiosk = new Kiosk(IERC20(address(hooked)));
        hooked.mint(alice, 200e18);
        vm.startPrank(alice);
        hooked.approve(address(kiosk), type(uint256).max);
        kiosk.load(100e18);
        vm.stopPrank();
    }
}
