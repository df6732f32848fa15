//! A local security auditor for Solidity.

fn main() {}
