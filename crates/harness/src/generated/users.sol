
    function users() internal view returns (address[] memory all) {
        all = new address[](5);
        (all[0], all[1], all[2], all[3], all[4]) = (deployer, alice, bob, outsider, accomplice);
    }
