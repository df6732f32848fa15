// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

import {Box} from "../src/Box.sol";

interface Vm {
    struct Log { bytes32[] topics; bytes data; address emitter; }

    function accesses(address) external returns (bytes32[] memory, bytes32[] memory);
    function addr(uint256) external returns (address);
    function assertApproxEqRel(uint256, uint256, uint256) external;
    function assertEq(address, address) external;
    function assertEq(string calldata, string calldata) external;
    function assertEq(uint256, uint256) external;
    function assume(bool) external;
    function clearMockedCalls() external;
    function deal(address, uint256) external;
    function deployCode(string calldata) external returns (address);
    function envOr(string calldata, uint256) external returns (uint256);
    function etch(address, bytes calldata) external;
    function expectCall(address, bytes calldata) external;
    function expectEmit(address) external;
    function expectRevert(bytes calldata) external;
    function getCode(string calldata) external returns (bytes memory);
    function getLabel(address) external returns (string memory);
    function getRecordedLogs() external returns (Log[] memory);
    function label(address, string calldata) external;
    function load(address, bytes32) external returns (bytes32);
    function mockCall(address, bytes calldata, bytes calldata) external;
    function parseJsonAddress(string calldata, string calldata) external returns (address);
    function parseJsonUintArray(string calldata, string calldata) external returns (uint256[] memory);
    function parseUint(string calldata) external returns (uint256);
    function prank(address) external;
    function readFile(string calldata) external returns (string memory);
    function record() external;
    function recordLogs() external;
    function revertToState(uint256) external returns (bool);
    function roll(uint256) external;
    function serializeUint(string calldata, string calldata, uint256) external returns (string memory);
    function sign(uint256, bytes32) external returns (uint8, bytes32, bytes32);
    function snapshotState() external returns (uint256);
    function startPrank(address, address) external;
    function stopPrank() external;
    function store(address, bytes32, bytes32) external;
    function toString(address) external returns (string memory);
    function warp(uint256) external;
}

/// Each `test_wrong*` must fail, and each other test pass, on both EVMs.
contract CheatcodesTest {
    event Put(address indexed sender, uint256 amount);

    Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
    address constant BOB = 0x70997970C51812dc3A010C7d01b50e0d17dc79C8;
    Box box;

    function setUp() public {
        box = new Box();
    }

    function test_pranks() public {
        vm.prank(BOB);
        (address sender, address origin) = box.callers();
        require(sender == BOB && origin == tx.origin);
        (sender,) = box.callers();
        vm.assertEq(sender, address(this));
        vm.startPrank(BOB, BOB);
        box.callers();
        (sender, origin) = box.callers();
        vm.stopPrank();
        require(sender == BOB && origin == BOB);
    }

    function test_accountsAndBlocks() public {
        require(block.timestamp == 1 && block.chainid == 31337);
        vm.deal(BOB, 5 ether);
        vm.warp(1000);
        vm.roll(7);
        vm.label(BOB, "bob");
        require(BOB.balance == 5 ether && block.timestamp == 1000 && block.number == 7);
        vm.assertEq(vm.getLabel(BOB), "bob");
    }

    function test_storage() public {
        vm.record();
        box.amount();
        (bytes32[] memory reads,) = vm.accesses(address(box));
        vm.store(address(box), reads[0], bytes32(uint256(9)));
        vm.assertEq(box.amount(), uint256(vm.load(address(box), 0)));
        vm.assertEq(box.amount(), 9);
    }

    function test_snapshots() public {
        box.put(1);
        uint256 snapshot = vm.snapshotState();
        box.put(2);
        vm.revertToState(snapshot);
        vm.assertEq(box.amount(), 1);
    }

    function test_signing(uint128 key) public {
        vm.assume(key != 0);
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(key, "digest");
        vm.assertEq(ecrecover("digest", v, r, s), vm.addr(key));
    }

    function test_code() public {
        require(keccak256(vm.getCode("Box.sol:Box")) == keccak256(type(Box).creationCode));
        vm.etch(BOB, vm.deployCode("src/Box.sol:Box").code);
        Box(BOB).put(3);
        vm.assertEq(Box(BOB).amount(), 3);
    }

    function test_mocks() public {
        vm.mockCall(address(box), abi.encodeCall(box.amount, ()), abi.encode(42));
        vm.assertEq(box.amount(), 42);
        vm.clearMockedCalls();
        vm.assertEq(box.amount(), 0);
    }

    function test_expectations() public {
        vm.expectRevert(abi.encodeWithSelector(Box.TooMuch.selector, 101));
        box.put(101);
        vm.recordLogs();
        vm.expectCall(address(box), abi.encodeCall(Box.put, (5)));
        vm.expectEmit(address(box));
        emit Put(address(this), 5);
        box.put(5);
        Vm.Log[] memory logs = vm.getRecordedLogs();
        vm.assertEq(logs[logs.length - 1].emitter, address(box));
    }

    function test_text() public {
        string memory json = vm.readFile("pool.json");
        vm.assertEq(vm.toString(vm.parseJsonAddress(json, ".owner")), "0x70997970C51812dc3A010C7d01b50e0d17dc79C8");
        vm.assertEq(vm.parseJsonUintArray(json, ".fees")[1], vm.parseUint("30"));
        vm.assertEq(vm.serializeUint("object", "fee", 5), '{"fee":5}');
        vm.assertEq(vm.envOr("NO_SUCH_VARIABLE", 8), 8);
        vm.assertApproxEqRel(101, 100, 0.01e18);
    }

    function test_wrongAssertion() public {
        vm.assertApproxEqRel(102, 100, 0.01e18);
    }

    function test_wrongError() public {
        vm.expectRevert(abi.encodeWithSelector(Box.TooMuch.selector, 102));
        box.put(101);
    }

    function test_wrongAboutReverting() public {
        vm.expectRevert(abi.encodeWithSelector(Box.TooMuch.selector, 1));
        box.put(1);
    }

    function test_wrongEvent() public {
        vm.expectEmit(address(box));
        emit Put(address(this), 6);
        box.put(5);
    }

    function test_wrongCall() public {
        vm.expectCall(address(box), abi.encodeCall(Box.put, (6)));
        box.put(5);
    }
}
