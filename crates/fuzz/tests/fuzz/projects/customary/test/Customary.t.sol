// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import "../src/Bargains.sol";
import "../src/Commons.sol";
import "../src/Errands.sol";
import "../src/Waits.sol";
import "./People.sol";

contract DailySaleTest is People {
    DailySale sale = new DailySale(coin);

    function setUp() public {
        fund(alice, address(sale));
        fund(bob, address(sale));
        token.mint(address(sale), 1_000_000e18);
    }

    function test_withdraw() public {
        vm.prank(alice);
        sale.commit{value: 1 ether}();
        vm.prank(alice);
        sale.withdraw(1 ether);
    }

    function test_claim() public {
        vm.prank(alice);
        sale.commit{value: 1 ether}();
        skip(1 days);
        vm.prank(alice);
        sale.claim(0);
    }
}

contract BookingTest is People {
    Booking booking = new Booking();

    receive() external payable {}

    function setUp() public {
        fund(alice, address(booking));
        fund(bob, address(booking));
    }

    function test_cancel() public {
        vm.prank(alice);
        booking.book{value: 1 ether}();
        vm.prank(alice);
        booking.cancel();
    }
}

contract CourtTest is People {
    Court court = new Court();

    function setUp() public {
        fund(alice, address(court));
        fund(bob, address(court));
    }

    function test_withdraw() public {
        vm.prank(alice);
        court.submit{value: 10 ether}();
        vm.prank(alice);
        court.withdraw(0);
    }

    function test_dispute() public {
        vm.prank(alice);
        court.submit{value: 10 ether}();
        vm.prank(bob);
        court.challenge{value: 0.001 ether}(0);
        court.rule(0);
        skip(4 days);
        court.enforce(0);
    }
}

contract CoverTest is People {
    Cover cover = new Cover();

    function setUp() public {
        fund(alice, address(cover));
        fund(bob, address(cover));
    }

    function test_expire() public {
        vm.prank(alice);
        cover.deposit{value: 20 ether}();
        vm.prank(bob);
        cover.insure{value: 1 ether}();
        skip(91 days);
        cover.expire(bob);
        vm.prank(alice);
        cover.withdraw(20 ether);
    }
}

contract GrantsTest is People {
    Grants grants = new Grants{value: 100 ether}();

    function setUp() public {
        fund(alice, address(grants));
        fund(bob, address(grants));
    }

    function test_execute() public {
        vm.prank(alice);
        grants.request(1 ether);
        skip(14 days);
        vm.prank(alice);
        grants.execute();
    }
}

contract JobsTest is People {
    Jobs jobs = new Jobs(coin);

    function setUp() public {
        fund(alice, address(jobs));
        vm.prank(alice);
        jobs.schedule();
        vm.prank(alice);
        jobs.schedule();
    }
}

contract ReferralsTest is People {
    Referrals shop = new Referrals();

    function setUp() public {
        fund(alice, address(shop));
        fund(bob, address(shop));
    }

    function test_refer() public {
        vm.prank(bob);
        shop.register("BOB");
        vm.prank(alice);
        shop.buy{value: 1 ether}("BOB");
    }
}

contract BundlerTest is People {
    Bundler bundler = new Bundler(coin);

    function setUp() public {
        fund(alice, address(bundler));
        fund(bob, address(bundler));
    }

    function test_pass() public {
        vm.prank(alice);
        bundler.pull(10e18);
        vm.prank(alice);
        bundler.push(bob);
    }
}

contract CurveTest is People {
    Curve curve = new Curve();

    function setUp() public {
        fund(alice, address(curve));
        fund(bob, address(curve));
    }

    function test_trade() public {
        vm.prank(alice);
        curve.buy{value: 50 ether}(10e18);
        vm.prank(alice);
        curve.liquidate(1e18);
    }
}

contract FarmTest is People {
    Farm farm = new Farm(coin);

    function setUp() public {
        fund(alice, address(farm));
        fund(bob, address(farm));
    }

    function test_announce() public {
        farm.appoint(bob);
        vm.prank(alice);
        farm.stake{value: 1 ether}();
        vm.startPrank(bob);
        token.transfer(address(farm), 1e18);
        farm.announce(1e18);
        vm.stopPrank();
        vm.prank(alice);
        farm.claim();
    }
}

contract Feed is IFeed {
    uint256 public price = 1;
}

contract StallsTest is People {
    Stalls stalls = new Stalls(coin);
    Feed feed = new Feed();

    function setUp() public {
        fund(alice, address(stalls));
    }

    function test_withdraw() public {
        vm.startPrank(alice);
        stalls.open(feed);
        stalls.deposit(0, 10e18);
        stalls.withdraw(0, 10e18);
    }
}

contract BenchTest is People {
    Bench bench = new Bench{value: 1 ether}(coin);

    function setUp() public {
        fund(alice, address(bench));
    }

    function test_collect() public {
        vm.startPrank(alice);
        bench.sit(alice);
        skip(5 days);
        bench.collect();
        bench.rise(alice);
    }
}

contract ChoresTest is People {
    Chores chores = new Chores();

    function setUp() public {
        fund(alice, address(chores));
    }

    function test_cancel() public {
        vm.startPrank(alice);
        chores.post{value: 1 ether}();
        chores.cancel(0);
    }
}

contract RotaTest is People {
    function setUp() public {
        Rota rota = new Rota();
        fund(alice, address(rota));
        vm.prank(alice);
        rota.join{value: 1 ether}();
        for (uint256 i; i < 2; i++) {
            skip(1 days);
            rota.nextRound();
        }
    }
}

contract DiscountsTest is People {
    Discounts discounts = new Discounts(coin);

    function setUp() public {
        fund(alice, address(discounts));
        fund(bob, address(discounts));
    }

    function test_buy() public {
        vm.prank(alice);
        discounts.lock(100e18, true);
        vm.startPrank(bob);
        discounts.buy(0, 10e18);
        skip(14 days);
        discounts.redeem(1);
    }
}

contract OffersTest is People {
    Offers offers = new Offers(coin);

    function setUp() public {
        fund(alice, address(offers));
        fund(bob, address(offers));
    }

    function test_callOff() public {
        vm.startPrank(alice);
        offers.offer(10e18);
        offers.callOff(10e18);
        skip(1 days);
        offers.collect();
    }

    function test_take() public {
        vm.prank(alice);
        offers.offer(10e18);
        vm.prank(bob);
        offers.take{value: 10e18}(0);
    }
}

contract AdvancesTest is People {
    Advances advances = new Advances();

    function setUp() public {
        fund(alice, address(advances));
    }

    function test_borrow() public {
        vm.startPrank(alice);
        advances.pledge{value: 1 ether}();
        advances.borrow(300e6);
    }
}
