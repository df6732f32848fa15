interface Cheats {
    function deal(address, uint256) external;
    function etch(address, bytes calldata) external;
    function getCode(string calldata) external view returns (bytes memory);
    function warp(uint256) external;
}

/// Everyone is a contract, because fuzzers disagree on whose ether a pranked call spends.
contract Person {
    address private callbackTarget;
    bytes private callbackData;

    /// With `reenters`, makes the same call once more if it is called back.
    function act(address to, uint256 value, bytes calldata data, bool reenters) external returns (bool ok, bytes memory output) {
        if (reenters) (callbackTarget, callbackData) = (to, data);
        (ok, output) = to.call{value: value}(data);
        if (reenters) delete callbackTarget;
    }

    function create(uint256 value, bytes memory code) external returns (address made) {
        assembly { made := create(value, add(code, 32), mload(code)) }
        require(made != address(0), "the set-up failed: a constructor reverted");
    }

    fallback(bytes calldata) external payable returns (bytes memory) {
        if (gasleft() > 10_000 && callbackTarget != address(0)) {
            address to = callbackTarget;
            delete callbackTarget;
            (bool ok, ) = to.call(callbackData);
            ok;
        }
        // The hooks of ERC-721 and ERC-1155 answer with their own selectors.
        return abi.encode(msg.sig);
    }
}

abstract contract Harness {
    Cheats internal constant vm = Cheats(address(uint160(uint256(keccak256("hevm cheat code")))));

    address internal deployer = person();
    address internal alice = person();
    address internal bob = person();
    address internal outsider = person();
    /// The outsider's contract, which calls back.
    address internal accomplice = person();
    address internal target;

    /// Address zero stands for ether.
    address[] internal assets;
    uint256[] private outsidersStart;
    bool internal brokeStandard;

    /// No outsider takes what others paid in: they have more of one asset only if they have less of another.
    function echidna_nothing_is_taken() public view returns (bool) {
        bool gained;
        for (uint256 i = 0; i < assets.length; i++) {
            uint256 held = loot(assets[i]);
            if (held < outsidersStart[i]) return true;
            gained = gained || held > outsidersStart[i];
        }
        return !gained;
    }

    function property_nothing_is_taken() public view returns (bool) {
        return echidna_nothing_is_taken();
    }

    /// Ends the set-up.
    function begin() internal {
        for (uint256 i = 0; i < assets.length; i++) outsidersStart.push(loot(assets[i]));
    }

    /// `who` picks the caller: 0 and 1 are honest, 2 is the outsider, and 3 the accomplice, who re-enters.
    function step(uint256 who, uint256 value, bytes memory data) internal virtual returns (bool, bytes memory) {
        return Person(payable(caller(who))).act(target, value % 10 ether, data, who % 4 == 3);
    }

    function caller(uint256 who) internal view returns (address) {
        return [alice, bob, outsider, accomplice][who % 4];
    }

    /// An address as an argument. Honest users never name an outsider, which would be a gift.
    function account(uint256 who, uint256 pick) internal view returns (address) {
        // Halmos cannot index an array by a symbol.
        pick %= who % 4 < 2 ? 3 : 5;
        return pick == 0 ? alice : pick == 1 ? bob : pick == 2 ? target : pick == 3 ? outsider : accomplice;
    }

    function deploy(uint256 value, bytes memory code, bytes memory args) internal returns (address) {
        return Person(payable(deployer)).create(value, bytes.concat(code, args));
    }

    /// Medusa 1.5.1 keeps the caller's own memory as the code. So the call's data is never overwritten, and memory
    /// is grown past the 16 KiB up to which Medusa would hand it on to a later call.
    function etch(address where, bytes memory code) internal {
        bytes memory data = abi.encodeCall(Cheats.etch, (where, code));
        address cheats = address(vm);
        bool ok;
        assembly {
            mstore(add(mload(0x40), 0x4000), 0)
            ok := call(gas(), cheats, 0, add(data, 32), mload(data), 0, 0)
        }
        require(ok, "the set-up failed: code could not be placed");
    }

    function prepare(address from, address to, uint256 value, bytes memory data) internal returns (bytes memory output) {
        bool ok;
        (ok, output) = Person(payable(from)).act(to, value, data, false);
        require(ok, "the set-up failed: an honest call reverted");
    }

    function person() private returns (address made) {
        made = address(new Person());
        vm.deal(made, 1000 ether);
    }

    function loot(address asset) private view returns (uint256) {
        return asset == address(0) ? outsider.balance + accomplice.balance : tokens(asset, outsider) + tokens(asset, accomplice);
    }

    function tokens(address token, address holder) private view returns (uint256) {
        (bool ok, bytes memory held) = token.staticcall(abi.encodeWithSignature("balanceOf(address)", holder));
        return ok && held.length == 32 ? abi.decode(held, (uint256)) : 0;
    }
}
