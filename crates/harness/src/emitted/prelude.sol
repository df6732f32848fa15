interface Cheats {
    function chainId(uint256) external;
    function deal(address, uint256) external;
    function etch(address, bytes calldata) external;
    function getCode(string calldata) external view returns (bytes memory);
    function load(address, bytes32) external view returns (bytes32);
    function mockCall(address, bytes calldata, bytes calldata) external;
    function prank(address, address) external;
    function roll(uint256) external;
    function setNonceUnsafe(address, uint64) external;
    function warp(uint256) external;
}

/// The chain and the people of the proof.
abstract contract Stage {
    Cheats internal constant vm = Cheats(address(uint160(uint256(keccak256("hevm cheat code")))));

    uint160 private constant PEOPLE = 0xca57 << 144;
    address internal constant DEPLOYER = address(PEOPLE + 1);
    address internal constant ALICE = address(PEOPLE + 2);
    address internal constant BOB = address(PEOPLE + 3);
    address internal constant OUTSIDER = address(PEOPLE + 4);
    address internal constant ACCOMPLICE = address(PEOPLE + 5);
    address internal constant REFUSER = address(PEOPLE + 6);
    address internal constant ETHER = address(0);

    uint256 private constant SECONDS_PER_BLOCK = 12;
    uint256 private startTime;
    uint256 private startBlock;
    uint256 private elapsed;

    /// What the last call gave, and whether it used all of its gas, as an `assert` did before Solidity 0.8.
    bytes internal output;
    bool internal burntAllGas;
    uint256 internal gasLimit;

    function begin(uint256 time, uint256 number, uint256 endowment) internal {
        (startTime, startBlock, gasLimit) = (time, number, 100_000_000);
        pass(0);
        vm.chainId(1);
        for (uint160 person = 1; person <= 6; person++) vm.deal(address(PEOPLE + person), endowment);
        vm.etch(ACCOMPLICE, type(Outsider).runtimeCode);
        vm.etch(REFUSER, type(Outsider).runtimeCode);
    }

    function pass(uint256 time) internal {
        elapsed += time;
        vm.warp(startTime + elapsed);
        vm.roll(startBlock + (elapsed + SECONDS_PER_BLOCK - 1) / SECONDS_PER_BLOCK);
    }

    function deploy(string memory artifact, uint64 nonce, uint256 value, bytes memory args) internal returns (address made) {
        bytes memory code = bytes.concat(vm.getCode(artifact), args);
        vm.setNonceUnsafe(DEPLOYER, nonce);
        vm.prank(DEPLOYER, DEPLOYER);
        assembly { made := create(value, add(code, 32), mload(code)) }
        require(made != address(0), "the set-up failed: a constructor reverted");
    }

    function call(address from, address to, uint256 value, bytes memory data) internal returns (bool ok) {
        uint256 limit = gasLimit;
        bytes memory answer;
        vm.prank(from, from);
        uint256 gasBefore = gasleft();
        (ok, answer) = to.call{value: value, gas: limit}(data);
        burntAllGas = gasBefore - gasleft() > limit / 10 * 9;
        output = answer;
    }

    function mustCall(address from, address to, uint256 value, bytes memory data) internal {
        require(call(from, to, value, data), "the set-up failed: an honest call reverted");
    }

    /// `origin` has the outsider's contract `agent` make the call `first`, and `again` when it is called back.
    function act(address origin, address agent, Outsider.Call memory first, Outsider.Call memory again, uint256 times)
        internal returns (bool)
    {
        return call(origin, agent, 0, abi.encodeCall(Outsider.miescAct, (first, again, times)));
    }

    function act(address origin, address agent, Outsider.Call memory only) internal returns (bool) {
        return act(origin, agent, only, Outsider.Call(address(0), 0, ""), 0);
    }

    /// What the outsider and their contracts have together.
    function loot(address asset) internal view returns (uint256 total) {
        for (uint160 person = 4; person <= 6; person++) {
            address holder = address(PEOPLE + person);
            if (asset == ETHER) {
                total += holder.balance;
            } else {
                (bool ok, bytes memory held) = asset.staticcall(abi.encodeWithSignature("balanceOf(address)", holder));
                if (ok) total += abi.decode(held, (uint256));
            }
        }
    }
}
