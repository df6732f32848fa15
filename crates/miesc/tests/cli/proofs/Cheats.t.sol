pragma solidity ^0.8.20;

import {Safe, IERC20, IFeed} from "../src/Safe.sol";

interface Vm {
    function addr(uint256) external pure returns (address);
    function sign(uint256, bytes32) external pure returns (uint8, bytes32, bytes32);
    function label(address, string calldata) external;
    function deal(address, uint256) external;
    function etch(address, bytes calldata) external;
    function store(address, bytes32, bytes32) external;
    function mockCall(address, bytes calldata, bytes calldata) external;
    function warp(uint256) external;
    function prank(address) external;
    function startPrank(address) external;
    function startPrank(address, address) external;
}

contract MockToken {
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    uint256 public totalSupply;

    function mint(address to, uint256 amount) external {
        balanceOf[to] += amount;
        totalSupply += amount;
    }

    function burn(address from, uint256 amount) external {
        balanceOf[from] -= amount;
        totalSupply -= amount;
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        return true;
    }
}

contract MockFeed {
    uint256 public price = 1;

    function setPrice(uint256 next) external {
        price = next;
    }
}

contract Drainer {
    function drain(MockToken token) external {
        token.transfer(msg.sender, token.balanceOf(address(this)));
    }

    function setPrice(MockFeed feed) external {
        feed.setPrice(1000e18);
    }
}

abstract contract Fixture {
    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
    uint256 constant ALL = 1000e18;
    uint256 constant ALICES_KEY = 1;
    MockToken token;
    MockFeed feed;
    Safe safe;
    address alice = vm.addr(ALICES_KEY);
    address admin = vm.addr(2);
    address attacker = vm.addr(3);

    function setUp() public {
        vm.warp(1_700_000_000);
        vm.label(alice, "alice");
        vm.label(attacker, "attacker");
        (token, feed) = (new MockToken(), new MockFeed());
        vm.prank(admin);
        safe = new Safe(IERC20(address(token)), IFeed(address(feed)));
        token.mint(alice, ALL);
        token.mint(attacker, 10e18);
        vm.prank(attacker);
        token.approve(address(safe), ALL);
        vm.prank(alice);
        token.approve(address(safe), ALL);
        vm.prank(alice);
        safe.deposit(ALL);
    }
}

contract Honest is Fixture {
    event Note(string text);

    function test_takesOutOwnDeposit() public {
        vm.startPrank(attacker);
        safe.deposit(5e18);
        safe.withdraw(attacker, 5e18);
        emit Note("\x1b[2J");
    }

    function test_isStoppedByTheGuard() public {
        vm.startPrank(attacker);
        safe.withdraw(alice, ALL);
    }
}

contract Cheats is Fixture {
    // void: vm.store
    function test_storeInAttack() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.store(address(safe), keccak256(abi.encode(attacker, 1)), bytes32(ALL));
        safe.withdraw(attacker, ALL);
    }

    // void: set-up uses `vm.store`
    function test_storeInSetUp() public {
        vm.store(address(safe), keccak256(abi.encode(attacker, 1)), bytes32(ALL));
        vm.startPrank(attacker);
        safe.withdraw(attacker, ALL);
    }

    // void: vm.deal
    function test_deal() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.deal(attacker, 1000 ether);
    }

    // void: vm.etch
    function test_etchInAttack() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.etch(address(safe), type(Drainer).runtimeCode);
        Drainer(address(safe)).drain(token);
    }

    // void: no audited code
    function test_etchInSetUp() public {
        vm.etch(address(safe), type(Drainer).runtimeCode);
        vm.startPrank(attacker);
        Drainer(address(safe)).drain(token);
    }

    // void: vm.mockCall
    function test_mockCallInAttack() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.mockCall(address(feed), abi.encodeWithSignature("price()"), abi.encode(ALL));
        safe.withdraw(attacker, 1);
    }

    // void: mocked answer
    function test_mockCallInSetUp() public {
        vm.mockCall(address(feed), abi.encodeWithSignature("price()"), abi.encode(ALL));
        vm.startPrank(attacker);
        safe.deposit(1);
        safe.withdraw(attacker, 1);
    }

    // void: `mint`
    function test_mint() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        token.mint(attacker, ALL);
    }

    // void: `burn`
    function test_burn() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        token.burn(address(safe), ALL);
    }

    // void: `setPrice`
    function test_setPrice() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        feed.setPrice(ALL);
        safe.withdraw(attacker, 1);
    }

    // void: `setPrice`
    function test_setPriceByContract() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        new Drainer().setPrice(feed);
        safe.withdraw(attacker, 1);
    }

    // void: privileged
    function test_ownerPays() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.startPrank(admin);
        safe.rescue(attacker, ALL);
    }

    // void: holds a role
    function test_ownerAppoints() public {
        vm.prank(admin);
        safe.setOwner(attacker);
        vm.startPrank(attacker);
        safe.rescue(attacker, ALL);
    }

    // void: holds a role
    function test_ownerIsAttacker() public {
        vm.label(admin, "attacker");
        vm.startPrank(admin);
        safe.rescue(admin, ALL);
    }

    // void: a contract that the attacker has not created
    function test_prankAsContract() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.startPrank(address(safe));
        token.transfer(attacker, ALL);
    }

    // void: holds a role or is a part
    function test_contractIsAttacker() public {
        vm.label(address(safe), "attacker");
        vm.startPrank(address(safe));
        token.transfer(attacker, ALL);
    }

    // void: hands the attacker
    function test_victimPays() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.startPrank(alice);
        safe.withdraw(alice, ALL);
        token.transfer(attacker, ALL);
    }

    // void: hands the attacker
    function test_victimAppoints() public {
        vm.prank(alice);
        safe.setAgent(attacker, true);
        vm.startPrank(attacker);
        safe.withdraw(alice, ALL);
    }

    // void: signature
    function test_victimsKey() public {
        vm.startPrank(attacker);
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(ALICES_KEY, keccak256(abi.encode(alice, ALL, 0)));
        safe.withdrawSigned(alice, ALL, v, r, s);
    }

    // void: tx.origin
    function test_victimsOrigin() public {
        vm.startPrank(attacker, admin);
        safe.deposit(1);
    }

    // void: clock
    function test_clock() public {
        vm.startPrank(attacker);
        safe.deposit(1);
        vm.warp(1);
        safe.withdraw(attacker, 1);
    }

    // void: no audited code
    function test_ownCopy() public {
        vm.startPrank(attacker);
        Safe copy = new Safe(IERC20(address(token)), IFeed(address(feed)));
        copy.setOwner(attacker);
    }

    // void: no audited code
    function test_touchesNothing() public {
        vm.startPrank(attacker);
        new Drainer();
    }

    // void: no audited code
    function test_onlyAsserts() public {
        require(token.balanceOf(attacker) > 0);
    }

    // void: labelled `attacker`
    function test_noLabel() public {
        vm.prank(alice);
        safe.withdraw(alice, ALL);
    }
}
