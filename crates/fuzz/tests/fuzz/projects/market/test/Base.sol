// SPDX-License-Identifier: MIT
pragma solidity ^0.8.19;

interface Vm {
    function addr(uint256 key) external pure returns (address);
    function deal(address account, uint256 amount) external;
    function envUint(string calldata name) external view returns (uint256);
    function label(address account, string calldata name) external;
    function prank(address sender) external;
    function sign(uint256 key, bytes32 digest) external pure returns (uint8 v, bytes32 r, bytes32 s);
    function startBroadcast(uint256 key) external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

function person(string memory name) returns (address account) {
    account = vm.addr(uint256(keccak256(bytes(name))));
    vm.label(account, name);
}

/// Anyone can mint it, and burn anyone's.
contract Token {
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    function mint(address to, uint256 amount) external {
        totalSupply += amount;
        balanceOf[to] += amount;
    }

    function burn(address from, uint256 amount) external {
        totalSupply -= amount;
        balanceOf[from] -= amount;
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

contract Feed {
    uint256 public price = 1e18;

    function setPrice(uint256 newPrice) external {
        price = newPrice;
    }
}

contract Proxy {
    address private immutable implementation;

    constructor(address target) {
        implementation = target;
    }

    fallback(bytes calldata data) external payable returns (bytes memory) {
        (bool ok, bytes memory output) = implementation.delegatecall(data);
        if (!ok) assembly { revert(add(output, 32), mload(output)) }
        return output;
    }
}
