//! External tools as analyzers.
