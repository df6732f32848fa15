//! Runs analyzers in layers, within budgets.
