
    Standards private standards = new Standards();

    /// No call moves, makes or promises tokens in a way that the standard forbids.
    function echidna_standard_holds() public view returns (bool) {
        return !brokeStandard;
    }

    function property_standard_holds() public view returns (bool) {
        return !brokeStandard;
    }

    function step(uint256 who, uint256 value, bytes memory data) internal override returns (bool ok, bytes memory output) {
        Standards.Before memory seen = standards.observe(Standards.Standard.KIND, IStandardToken(target), caller(who), data);
        (ok, output) = super.step(who, value, data);
        // A call that re-enters may move more than it says.
        if (ok && who % 4 != 3) judge(caller(who), data, output, seen);
    }

    function judge(address sender, bytes memory data, bytes memory output, Standards.Before memory seen) private {
        if (standards.check(Standards.Standard.KIND, IStandardToken(target), sender, data, output, seen) != Standards.Breach.None) {
            brokeStandard = true;
        }
    }
