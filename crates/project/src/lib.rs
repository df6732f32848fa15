//! Finds Solidity files, reads project layouts and resolves imports.
