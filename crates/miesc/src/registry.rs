//! Every analyzer.

use miesc_engine::Registry;

pub(crate) fn built_in() -> Registry {
    Registry::new(vec![])
}
