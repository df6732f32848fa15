// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "./Utils.sol";

using SafeTransfer for IERC20;

/// One pay cheque for each call. The employer tops the contract up as it goes; unpaid months stay owed.
contract Payroll {
    struct Employee {
        uint256 salary;
        uint256 paidUntil;
        uint256 leftAt;
    }
    IERC20 public immutable token;
    address public immutable employer = msg.sender;
    mapping(address => Employee) public employees;

    constructor(IERC20 t) {
        token = t;
    }

    function hire(address who, uint256 salary) external {
        require(msg.sender == employer && employees[who].salary == 0, "employer");
        employees[who] = Employee(salary, block.timestamp, type(uint256).max);
    }

    function dismiss(address who) external {
        require(msg.sender == employer, "employer");
        employees[who].leftAt = Math.min(employees[who].leftAt, block.timestamp);
    }

    function fund(uint256 amount) external {
        require(msg.sender == employer, "employer");
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    function payday() external {
        Employee storage e = employees[msg.sender];
        require(e.salary > 0 && e.paidUntil + 30 days <= Math.min(block.timestamp, e.leftAt), "not due");
        e.paidUntil += 30 days;
        token.safeTransfer(msg.sender, e.salary);
    }
}
