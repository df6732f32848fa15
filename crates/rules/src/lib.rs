//! The built-in static analyzer.
