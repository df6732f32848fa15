//! Why a rule does not report something that has the shape it looks for.

/// `miesc scan --why` shows its name and its reason, and a fixture's `//~ passes NAME` tests it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exception {
    pub(crate) name: &'static str,
    /// A clause that reads well after "because" and after "MIESC assumes that".
    pub(crate) reason: &'static str,
    pub(crate) is_proved: bool,
}

impl Exception {
    /// The code shows that this is not the rule's bug, so there is no finding.
    pub(crate) const fn proved(name: &'static str, reason: &'static str) -> Self {
        Self { name, reason, is_proved: true }
    }

    /// It is probably not a bug, but the code does not show that. The finding stays, as Low, and gives the reason.
    pub(crate) const fn assumed(name: &'static str, reason: &'static str) -> Self {
        Self { name, reason, is_proved: false }
    }
}
