//! Names, types, IR and the facts that rules share.
