// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC20, IERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";
import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

contract Coin is ERC20("Coin", "COIN"), Ownable(msg.sender) {
    function mint(address to, uint256 amount) external onlyOwner {
        _mint(to, amount);
    }
}

contract Deed is ERC721("Deed", "DEED"), Ownable(msg.sender) {
    function mint(address to, uint256 id) external onlyOwner {
        _safeMint(to, id);
    }
}

contract Vault is ERC4626 {
    constructor(IERC20 asset_) ERC20("Vault", "VLT") ERC4626(asset_) {}
}

/// The largest number means "all that I have", which its preview cannot know.
contract WholeVault is Vault {
    constructor(IERC20 asset_) Vault(asset_) {}

    function deposit(uint256 assets, address receiver) public override returns (uint256) {
        return super.deposit(assets == type(uint256).max ? IERC20(asset()).balanceOf(msg.sender) : assets, receiver);
    }
}
