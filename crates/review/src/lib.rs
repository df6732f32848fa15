//! What an audit reviews besides bugs: storage layouts, upgrades, roles and threats.

pub mod abi;
pub mod constant;
pub mod effects;
pub mod layout;
pub mod natspec;
pub mod outline;
pub mod proxy;
pub mod roles;
pub mod threats;
pub mod upgrade;
