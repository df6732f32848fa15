pragma solidity ^0.8.19;

// Semgrep needs no compiler, so names here are not declared. Each mark names the rule that must fire on its line.
contract Patterns {
    function pay() external {
        (bool ok, ) = msg.sender.call{value: credit[msg.sender]}(""); //~ write-after-ether-call
        require(ok);
        credit[msg.sender] = 0;
    }

    function origin() external {
        require(tx.origin == owner, "no"); //~ origin-as-authority
        require(tx.origin == msg.sender);
    }

    function trade() external {
        router.swapExactTokensForTokens(1, 0, path, to, deadline); //~ swap-without-minimum
        router.swapExactTokensForTokens(1, least, path, to, block.timestamp); //~ deadline-is-now
        router.swapExactTokensForTokens(1, least, path, to, deadline);
        feed.latestAnswer(); //~ price-without-age
        pool.slot0(); //~ pool-spot-price
    }

    function roll() external {
        uint256 die = uint256(keccak256(abi.encode(block.timestamp))) % 6; //~ chain-data-as-dice
        uint256 second = block.timestamp % 60;
        ecrecover(digest, v, r, s); //~ unchecked-signer
        forbidden(); //~ house-rule
    }

    function run(address target) external payable {
        target.delegatecall(""); //~ delegate-to-argument
        implementation.delegatecall("");
        for (uint256 i; i < 2; i++) {
            vault.deposit{value: msg.value}(); //~ value-in-loop
        }
    }
}
