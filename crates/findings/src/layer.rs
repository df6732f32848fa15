use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A stage of analysis, from 1 to 7. Layers run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(into = "u8", try_from = "u8")]
pub enum Layer {
    Static = 1,
    Fuzzing,
    Symbolic,
    Invariant,
    Formal,
    Property,
    Review,
}

impl Layer {
    pub const ALL: [Self; 7] =
        [Self::Static, Self::Fuzzing, Self::Symbolic, Self::Invariant, Self::Formal, Self::Property, Self::Review];

    pub fn number(self) -> u8 {
        self as u8
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Static => "Static analysis",
            Self::Fuzzing => "Fuzzing",
            Self::Symbolic => "Symbolic execution",
            Self::Invariant => "Invariant testing",
            Self::Formal => "Formal verification",
            Self::Property => "Property testing",
            Self::Review => "AI and review",
        }
    }
}

impl From<Layer> for u8 {
    fn from(layer: Layer) -> Self {
        layer.number()
    }
}

impl TryFrom<u8> for Layer {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        Self::ALL.into_iter().find(|layer| layer.number() == number).ok_or("layers are numbered from 1 to 7")
    }
}
