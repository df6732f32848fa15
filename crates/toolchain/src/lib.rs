//! Compilers, the tool store and confined processes.
