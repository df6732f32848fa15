// Each contract's `run` sets `reached` on the EVM, by a way that an evaluator could take for impossible.
// Those whose names start with `Gap` are not followed, and must say so.
pragma solidity ^0.8.24;

abstract contract Case {
    bool reached;
}

struct Item { uint256 amount; bool isSet; }
struct Box { Item item; uint256[] list; }

contract Hook {
    function poke() external { (bool ok,) = msg.sender.call(abi.encodeWithSignature("poke()")); require(ok); }
    function fail() external pure { revert("no"); }
    function seven() external pure returns (uint256) { return 7; }
}

contract Poker {
    constructor() { (bool ok,) = msg.sender.call(abi.encodeWithSignature("poke()")); require(ok); }
}

// Call backs

contract CallBack is Case {
    Hook hook = new Hook();
    uint256 flag;
    function poke() external { flag = 1; }
    function run() external { flag = 0; hook.poke(); if (flag == 1) reached = true; }
}

contract CallBackFromCreation is Case {
    uint256 flag;
    function poke() external { flag = 1; }
    function run() external { flag = 0; new Poker(); if (flag == 1) reached = true; }
}

contract CallBackFromCreationInTry is Case {
    uint256 flag;
    function poke() external { flag = 1; }
    function run() external { flag = 0; try new Poker() { if (flag == 1) reached = true; } catch {} }
}

contract CallBackFromCreationInAssembly is Case {
    uint256 flag;
    function poke() external { flag = 1; }
    function run() external {
        flag = 0;
        bytes memory code = type(Poker).creationCode;
        assembly { pop(create2(0, add(code, 32), mload(code), 0)) }
        if (flag == 1) reached = true;
    }
}

contract CallBackToFallback is Case {
    Hook hook = new Hook();
    uint256 flag;
    fallback() external { flag = 1; }
    function run() external { flag = 0; hook.poke(); if (flag == 1) reached = true; }
}

contract CallBackToNamedSlot is Case {
    uint256 constant FLAG = 1;
    uint256 flag;
    Hook hook = new Hook();
    function poke() external { assembly { sstore(FLAG, 1) } }
    function run() external { flag = 0; hook.poke(); if (flag == 1) reached = true; }
}

contract CallBackToSlotGivenToHelper is Case {
    uint256 flag;
    Hook hook = new Hook();
    function put(uint256 slot) internal { assembly { sstore(slot, 1) } }
    function poke() external { put(1); }
    function run() external { flag = 0; hook.poke(); if (flag == 1) reached = true; }
}

contract CallBackToHashedSlot is Case {
    mapping(uint256 => uint256) flags;
    Hook hook = new Hook();
    function poke() external { assembly { mstore(0, 5) mstore(32, 1) sstore(keccak256(0, 64), 1) } }
    function run() external { flags[5] = 0; hook.poke(); if (flags[5] == 1) reached = true; }
}

contract CallBackToTransientSlot is Case {
    Hook hook = new Hook();
    function poke() external { assembly { tstore(9, 1) } }
    function run() external {
        uint256 flag;
        assembly { tstore(9, 0) }
        hook.poke();
        assembly { flag := tload(9) }
        if (flag == 1) reached = true;
    }
}

contract CallBackThroughPointer is Case {
    Hook hook = new Hook();
    mapping(uint256 => Box) boxes;
    function add(uint256[] storage list) internal { list.push(1); }
    function poke() external { add(boxes[1].list); }
    function run() external { delete boxes[1]; hook.poke(); if (boxes[1].list.length == 1) reached = true; }
}

contract CallBackThatReplacesStruct is Case {
    Hook hook = new Hook();
    Box box;
    function poke() external { box.item = Item(1, true); }
    function run() external { box.item.isSet = false; hook.poke(); if (box.item.isSet) reached = true; }
}

contract CallBackInModifier is Case {
    Hook hook = new Hook();
    uint256 flag;
    modifier hooked() { flag = 0; _; if (flag == 1) reached = true; }
    function poke() external { flag = 1; }
    function run() external hooked { hook.poke(); }
}

// Loops

contract LoopThroughHelper is Case {
    uint256 flag;
    function set() internal { flag = 1; }
    function run() external { flag = 0; for (uint256 i; i < 2; i++) { if (flag == 1) reached = true; set(); } }
}

contract LoopAtLeastOnce is Case {
    function run() external { uint256 i; do { if (i == 1) reached = true; } while (++i < 2); }
}

contract LoopAroundPlaceholder is Case {
    modifier twice() { for (uint256 i; i < 2; i++) _; }
    function step(Item memory item) internal twice { if (item.isSet) reached = true; item.isSet = true; }
    function run() external { step(Item(0, false)); }
}

contract LoopThroughAlias is Case {
    function run() external {
        Item memory item = Item(0, false);
        for (uint256 i; i < 2; i++) {
            if (item.isSet) reached = true;
            Item memory same = item;
            same.isSet = true;
        }
    }
}

contract LoopThroughEarlierAlias is Case {
    function run() external {
        Item memory item = Item(0, false);
        Item memory same = item;
        for (uint256 i; i < 2; i++) { if (item.isSet) reached = true; same.isSet = true; }
    }
}

contract LoopThroughAliasOfPart is Case {
    function set(Item memory item) internal pure { item.isSet = true; }
    function run() external {
        Box memory box;
        for (uint256 i; i < 2; i++) { if (box.item.isSet) reached = true; set(box.item); }
    }
}

contract LoopWithAssemblyEdit is Case {
    function run() external {
        Item memory item = Item(0, false);
        for (uint256 i; i < 2; i++) { if (item.isSet) reached = true; assembly { mstore(add(item, 32), 1) } }
    }
}

contract LoopWithAssemblyEditOfList is Case {
    function run() external {
        uint256[] memory list = new uint256[](1);
        list[0] = 0;
        for (uint256 i; i < 2; i++) { if (list[0] == 1) reached = true; assembly { mstore(add(list, 32), 1) } }
    }
}

contract LoopThatShortensList is Case {
    function run() external {
        uint256[] memory list = new uint256[](2);
        for (uint256 i; i < 2; i++) { if (list.length == 1) reached = true; assembly { mstore(list, 1) } }
    }
}

contract LoopThroughFunctionValue is Case {
    function set(Item memory item) internal pure { item.isSet = true; }
    function each(Item memory item, function(Item memory) internal step) internal {
        for (uint256 i; i < 2; i++) { if (item.isSet) reached = true; step(item); }
    }
    function run() external { each(Item(0, false), set); }
}

contract RecursionThatEditsMemory is Case {
    function dive(Item memory item, uint256 left) internal { if (left == 0) item.isSet = true; else dive(item, left - 1); }
    function run() external { Item memory item; dive(item, 5); if (item.isSet) reached = true; }
}

// Memory that several names refer to

contract EditByHelper is Case {
    function set(Item memory item) internal pure { item.isSet = true; }
    function run() external { Item memory item; set(item); if (item.isSet) reached = true; }
}

contract EditByModifier is Case {
    modifier sets(Item memory item) { item.isSet = true; _; }
    function step(Item memory item) internal sets(item) { if (item.isSet) reached = true; }
    function run() external { step(Item(0, false)); }
}

contract EditByAssemblyInHelper is Case {
    function set(Item memory item) internal pure { assembly { mstore(add(item, 32), 1) } }
    function run() external { Item memory item; set(item); if (item.isSet) reached = true; }
}

contract EditWithOffsetFirst is Case {
    function run() external { Item memory item; assembly { mstore(add(32, item), 1) } if (item.isSet) reached = true; }
}

contract EditThroughAssemblyVariable is Case {
    function run() external {
        Item memory item;
        assembly { let field := add(item, 32) mstore(field, 1) }
        if (item.isSet) reached = true;
    }
}

contract EditOfElementByAssembly is Case {
    function run() external {
        uint256[] memory list = new uint256[](1);
        list[0] = 0;
        assembly { mstore(add(list, 32), 1) }
        if (list[0] == 1) reached = true;
    }
}

contract EditByCopy is Case {
    function run() external {
        Item memory item;
        Item memory other = Item(1, true);
        assembly { mcopy(item, other, 64) }
        if (item.isSet) reached = true;
    }
}

contract EditByCallsAnswer is Case {
    Hook hook = new Hook();
    function run() external {
        (Item memory item, Hook callee, bytes4 selector) = (Item(0, false), hook, Hook.seven.selector);
        assembly { mstore(0, selector) pop(staticcall(gas(), callee, 0, 4, item, 32)) }
        if (item.amount == 7) reached = true;
    }
}

contract AliasFromResult is Case {
    function same(Item memory item) internal pure returns (Item memory) { return item; }
    function run() external { Item memory item; Item memory other = same(item); other.isSet = true; if (item.isSet) reached = true; }
}

contract AliasFromTuple is Case {
    function run() external {
        Item memory item;
        (Item memory other, bool yes) = (item, true);
        other.isSet = yes;
        if (item.isSet) reached = true;
    }
}

contract AliasFromAssignment is Case {
    function run() external { Item memory item; Item memory other; other = item; other.isSet = true; if (item.isSet) reached = true; }
}

contract AliasInStruct is Case {
    function run() external {
        Item memory item;
        Box memory box = Box(item, new uint256[](0));
        box.item.isSet = true;
        if (item.isSet) reached = true;
    }
}

contract AliasPutInField is Case {
    function run() external { Item memory item; Box memory box; box.item = item; item.isSet = true; if (box.item.isSet) reached = true; }
}

contract AliasInArray is Case {
    function run() external { Item memory item; Item[1] memory items = [item]; items[0].isSet = true; if (item.isSet) reached = true; }
}

contract AliasThatWasCutOff is Case {
    function run() external {
        Box memory box;
        Item memory item = box.item;
        box.item = Item(1, false);
        box.item.isSet = true;
        if (!item.isSet) reached = true;
    }
}

contract AliasFromSearch is Case {
    function last(Item[] memory items) internal pure returns (bool, Item memory) { return (true, items[items.length - 1]); }
    function run() external {
        Item[] memory items = new Item[](1);
        items[0] = Item(0, false);
        (, Item memory item) = last(items);
        item.isSet = true;
        if (items[0].isSet) reached = true;
    }
}

contract EditSeenByModifier is Case {
    modifier checks(Item memory item) { _; if (item.isSet) reached = true; }
    function step(Item memory item) internal checks(item) { item.isSet = true; }
    function run() external { step(Item(0, false)); }
}

contract SameArgumentTwice is Case {
    function step(Item memory first, Item memory second) internal { first.isSet = true; if (second.isSet) reached = true; }
    function run() external { Item memory item; step(item, item); }
}

// Copies

contract CopyOutlivesWrite is Case {
    Item stored;
    function get() internal view returns (Item storage) { return stored; }
    function run() external { stored.isSet = true; Item memory copy = get(); stored.isSet = false; if (copy.isSet) reached = true; }
}

contract CopyFromConditional is Case {
    Item first;
    Item second;
    function run() external {
        first.isSet = true;
        Item memory copy = gasleft() > 0 ? first : second;
        copy.isSet = false;
        if (first.isSet) reached = true;
    }
}

contract SwapInStorage is Case {
    uint256 first;
    uint256 second;
    function run() external { (first, second) = (1, 2); (first, second) = (second, first); if (second == 1) reached = true; }
}

// Function values

contract ValueFromConditional is Case {
    function hit() internal { reached = true; }
    function miss() internal {}
    function run() external { (gasleft() == 0 ? miss : hit)(); }
}

contract ValueFromTuple is Case {
    function hit() internal { reached = true; }
    function miss() internal {}
    function pair() internal pure returns (function() internal, function() internal) { return (miss, hit); }
    function run() external { (, function() internal step) = pair(); step(); }
}

contract ValueFromTable is Case {
    function hit() internal { reached = true; }
    function miss() internal {}
    function run() external { function() internal[2] memory steps = [miss, hit]; for (uint256 i; i < 2; i++) steps[i](); }
}

contract ValueFromStorage is Case {
    struct Job { function() internal step; }
    Job[] jobs;
    constructor() { jobs.push(Job(hit)); }
    function hit() internal { reached = true; }
    function run() external { jobs[0].step(); }
}

contract ValueChangedInLoop is Case {
    function hit() internal { reached = true; }
    function miss() internal {}
    function run() external { function() internal step = miss; for (uint256 i; i < 2; i++) { step(); step = hit; } }
}

contract ValueOfLibraryFunction is Case {
    function set(Item memory item) internal pure { item.isSet = true; }
    function run() external { Item memory item; [set][0](item); if (item.isSet) reached = true; }
}

contract ExternalValue is Case {
    function hit() external { require(msg.sender == address(this)); reached = true; }
    function run() external { function() external step = this.hit; step(); }
}

contract ExternalValueFromStorage is Case {
    function() external step = new Hook().poke;
    uint256 flag;
    function poke() external { flag = 1; }
    function run() external { flag = 0; step(); if (flag == 1) reached = true; }
}

// Calls to `this`, and `try`

interface IHit { function hit() external; }

contract ThisThroughInterface is Case {
    function hit() external { reached = true; }
    function run() external { IHit(address(this)).hit(); }
}

contract ThisByLowLevelCall is Case {
    function hit() external { reached = true; }
    function run() external { (bool ok,) = address(this).call(abi.encodeCall(this.hit, ())); require(ok); }
}

contract GapAtOverloadsOfThis is Case {
    function hit(bool) external {}
    function hit(uint256) external { reached = true; }
    function run() external { (bool ok,) = address(this).call(abi.encodeWithSignature("hit(uint256)", 1)); require(ok); }
}

contract ThisCopiesItsArguments is Case {
    function clear(Item memory item) public pure { item.isSet = false; }
    function run() external { Item memory item = Item(0, true); this.clear(item); if (item.isSet) reached = true; }
}

contract CatchAfterOwnRevert is Case {
    uint256 flag;
    function fail() external { flag = 1; revert(); }
    function run() external { flag = 0; try this.fail() {} catch { if (flag == 0) reached = true; } }
}

contract CatchOfLaterClause is Case {
    Hook hook = new Hook();
    function run() external { try hook.fail() { return; } catch Panic(uint256) { revert(); } catch Error(string memory) { reached = true; } }
}

contract FailedCallToThis is Case {
    function fail() external pure { revert(); }
    function run() external { (bool ok,) = address(this).call(abi.encodeCall(this.fail, ())); if (!ok) reached = true; }
}

// Assembly's arithmetic and slots

contract WrapInAssembly is Case {
    function run() external { uint256 x; assembly { x := add(sub(0, 1), 2) } if (x == 1) reached = true; }
}

contract DivisionByZeroInAssembly is Case {
    function run() external { uint256 x; assembly { x := add(div(5, 0), mod(5, 0)) } if (x == 0) reached = true; }
}

contract SignsInAssembly is Case {
    function run() external {
        bool holds;
        assembly { holds := and(and(slt(not(0), 0), eq(sdiv(sub(0, 4), 2), sub(0, 2))), eq(sar(1, sub(0, 4)), signextend(0, 0xfe))) }
        if (holds) reached = true;
    }
}

contract SignsInSolidity is Case {
    function run() external { int8 x = -7; if (x < 0 && x / 2 == -3 && x % 2 == -1 && x >> 1 == -4 && uint8(x) == 249) reached = true; }
}

contract NarrowArithmetic is Case {
    function run() external { uint8 x = 200; uint8 sum; unchecked { sum = x + 100; } if (sum == 44 && x << 1 == 144 && ~x == 55) reached = true; }
}

contract BytesInAssembly is Case {
    function run() external { bytes4 tag = 0x01020304; uint256 x; assembly { x := shr(224, tag) } if (x == 0x01020304) reached = true; }
}

contract BytesConversions is Case {
    function run() external { bytes4 tag = 0x01020304; if (bytes2(tag) == 0x0102 && tag[0] == 0x01 && uint256(bytes32(tag)) > 2 ** 200) reached = true; }
}

contract DirtyBits is Case {
    function run() external { uint8 x; assembly { x := 0x101 } if (x == 1) reached = true; }
}

contract SharedSlot is Case {
    uint256 spacer;
    uint128 low;
    uint128 high;
    function run() external { high = 0; assembly { sstore(low.slot, shl(128, 1)) } if (high == 1) reached = true; }
}

contract SlotOfElement is Case {
    uint256[] list;
    function run() external {
        list.push(0);
        list[0] = 0;
        assembly { mstore(0, list.slot) sstore(keccak256(0, 32), 1) }
        if (list[0] == 1) reached = true;
    }
}

contract SlotHashedInSolidity is Case {
    mapping(uint256 => uint256) flags;
    function run() external {
        flags[5] = 0;
        bytes32 slot = keccak256(abi.encode(5, 1));
        assembly { sstore(slot, 1) }
        if (flags[5] == 1) reached = true;
    }
}

contract PointerToVariablesSlot is Case {
    uint256 flag;
    function run() external { flag = 0; Item storage item; assembly { item.slot := 1 } item.amount = 1; if (flag == 1) reached = true; }
}
