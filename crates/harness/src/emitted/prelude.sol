interface Cheats {
    function chainId(uint256) external;
    function deal(address, uint256) external;
    function etch(address, bytes calldata) external;
    function getCode(string calldata) external view returns (bytes memory);
    function label(address, string calldata) external;
    function load(address, bytes32) external view returns (bytes32);
    function mockCall(address, bytes calldata, bytes calldata) external;
    function prank(address, address) external;
    function roll(uint256) external;
    function setEnv(string calldata, string calldata) external;
    function setNonceUnsafe(address, uint64) external;
    function stopPrank() external;
    function store(address, bytes32, bytes32) external;
    function warp(uint256) external;
}

Cheats constant CHEATS = Cheats(address(uint160(uint256(keccak256("hevm cheat code")))));

/// The clock, and the ways to make a call as somebody.
abstract contract Stage {
    Cheats internal constant vm = CHEATS;
    address internal constant ETHER = address(0);

    uint256 private constant SECONDS_PER_BLOCK = 12;
    uint256 private startTime;
    uint256 private startBlock;
    uint256 private elapsed;

    /// What the last call gave, and whether it used all of its gas, as an `assert` did before Solidity 0.8.
    bytes internal output;
    bool internal burntAllGas;
    uint256 internal gasLimit = 100_000_000;

    function begin(uint256 time, uint256 number) internal {
        (startTime, startBlock) = (time, number);
        pass(0);
        vm.label(OUTSIDER, "attacker");
        vm.label(ACCOMPLICE, "attacker's contract");
        vm.label(REFUSER, "attacker's refusing contract");
        vm.label(LENDER, "attacker's lender");
        vm.etch(ACCOMPLICE, type(Outsider).runtimeCode);
        vm.etch(REFUSER, type(Outsider).runtimeCode);
    }

    function pass(uint256 time) internal {
        elapsed += time;
        vm.warp(startTime + elapsed);
        vm.roll(startBlock + (elapsed + SECONDS_PER_BLOCK - 1) / SECONDS_PER_BLOCK);
    }

    /// The next call is a transaction of this account.
    function by(address sender) internal {
        vm.prank(sender, sender);
    }

    function deploy(address deployer, uint64 nonce, string memory artifact, uint256 value, bytes memory args)
        internal returns (address made)
    {
        bytes memory code = bytes.concat(vm.getCode(artifact), args);
        vm.setNonceUnsafe(deployer, nonce);
        by(deployer);
        assembly { made := create(value, add(code, 32), mload(code)) }
        require(made != address(0), "the set-up failed: a constructor reverted");
    }

    function call(address from, address to, uint256 value, bytes memory data) internal returns (bool ok) {
        uint256 limit = gasLimit;
        bytes memory answer;
        by(from);
        uint256 gasBefore = gasleft();
        (ok, answer) = to.call{value: value, gas: limit}(data);
        burntAllGas = gasBefore - gasleft() > limit / 10 * 9;
        output = answer;
    }

    function mustCall(address from, address to, uint256 value, bytes memory data) internal {
        require(call(from, to, value, data), "the set-up failed: an honest call reverted");
    }

    /// `origin` has the outsider's code at `agent` make the call `first`, and `again` when it is called back.
    /// If the two are one account, that has the code for this transaction, as EIP-7702 allows.
    function act(address origin, address agent, Outsider.Call memory first, Outsider.Call[] memory again, uint256 times)
        internal returns (bool ok)
    {
        if (agent == origin) vm.etch(agent, type(Outsider).runtimeCode);
        ok = call(origin, agent, 0, abi.encodeCall(Outsider.miescAct, (first, again, times)));
        if (agent == origin) vm.etch(agent, "");
    }

    function act(address origin, address agent, Outsider.Call memory first) internal returns (bool) {
        return act(origin, agent, first, new Outsider.Call[](0), 0);
    }

    function only(Outsider.Call memory first) internal pure returns (Outsider.Call[] memory) {
        return then(new Outsider.Call[](0), first);
    }

    function then(Outsider.Call[] memory earlier, Outsider.Call memory next)
        internal pure returns (Outsider.Call[] memory calls)
    {
        calls = new Outsider.Call[](earlier.length + 1);
        for (uint256 i = 0; i < earlier.length; i++) calls[i] = earlier[i];
        calls[earlier.length] = next;
    }

    /// What the outsider and their contracts have together. A loan is no gain, so their lender counts too.
    function loot(address asset) internal view returns (uint256 total) {
        address[4] memory holders = [OUTSIDER, ACCOMPLICE, REFUSER, LENDER];
        for (uint256 i = 0; i < holders.length; i++) total += held(asset, holders[i]);
    }

    function held(address asset, address holder) internal view returns (uint256) {
        if (asset == ETHER) return holder.balance;
        (bool ok, bytes memory answer) = asset.staticcall(abi.encodeWithSignature("balanceOf(address)", holder));
        return ok ? abi.decode(answer, (uint256)) : 0;
    }
}
