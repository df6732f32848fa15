// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.19;

import {Morpho, MarketParams, MarketParamsLib} from "morpho/Morpho.sol";
import {ERC20Mock} from "morpho/mocks/ERC20Mock.sol";
import {IrmMock} from "morpho/mocks/IrmMock.sol";
import {OracleMock} from "morpho/mocks/OracleMock.sol";

interface Vm {
    function warp(uint256 time) external;
}

/// One market of Morpho Blue. Both fuzzers call only these handlers, each of which goes through a whole operation.
abstract contract Lending {
    using MarketParamsLib for MarketParams;

    struct Selection {
        address target;
        bytes4[] selectors;
    }

    Vm private constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
    Morpho private morpho;
    MarketParams private market;

    function setUp() public {
        morpho = new Morpho(address(this));
        OracleMock oracle = new OracleMock();
        oracle.setPrice(1e36);
        market = MarketParams(token(), token(), address(oracle), address(new IrmMock()), 0.8e18);
        morpho.enableIrm(market.irm);
        morpho.enableLltv(market.lltv);
        morpho.createMarket(market);
        morpho.supply(market, 1e30, 0, address(this), "");
        morpho.supplyCollateral(market, 1e30, address(this), "");
        morpho.borrow(market, 1e28, 0, address(this), address(this));
    }

    function token() private returns (address) {
        ERC20Mock mock = new ERC20Mock();
        mock.setBalance(address(this), 1e33);
        mock.approve(address(morpho), type(uint256).max);
        return address(mock);
    }

    function supply(uint64 amount) external later {
        morpho.supply(market, uint256(amount) + 1, 0, address(this), "");
    }

    function withdraw(uint64 amount) external later {
        morpho.withdraw(market, uint256(amount) + 1, 0, address(this), address(this));
    }

    function borrow(uint64 amount) external later {
        morpho.borrow(market, uint256(amount) + 1, 0, address(this), address(this));
    }

    function repay(uint64 amount) external later {
        morpho.repay(market, uint256(amount) + 1, 0, address(this), "");
    }

    modifier later() {
        vm.warp(block.timestamp + 12);
        _;
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(this);
    }

    function targetSelectors() external view returns (Selection[] memory all) {
        bytes4[] memory selectors = new bytes4[](4);
        (selectors[0], selectors[1]) = (this.supply.selector, this.withdraw.selector);
        (selectors[2], selectors[3]) = (this.borrow.selector, this.repay.selector);
        all = new Selection[](1);
        all[0] = Selection(address(this), selectors);
    }

    function invariant_holds() public view {
        (uint256 supplied,, uint256 borrowed,,,) = morpho.market(market.id());
        require(ERC20Mock(market.loanToken).balanceOf(address(morpho)) + borrowed >= supplied);
    }
}
