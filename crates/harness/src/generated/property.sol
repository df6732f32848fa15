
    function echidna_PROPERTY() public view returns (bool) {
        return NAMEProperties.PROPERTY(NAMEViews(target), users());
    }

    function property_PROPERTY() public view returns (bool) {
        return echidna_PROPERTY();
    }
