//! The form of an answer. It is the JSON schema that constrains the model, and the test of what comes back.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

/// Every answer is bounded, so that room for it can be kept in the context.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Flag,
    /// Of at most so many characters.
    Text(usize),
    OneOf(Vec<String>),
    List(Box<Shape>, usize),
    /// A model writes the fields in this order, so a reason comes before its verdict.
    Record(Vec<(&'static str, Shape)>),
}

impl Shape {
    pub(crate) fn record(fields: impl IntoIterator<Item = (&'static str, Shape)>) -> Self {
        Self::Record(fields.into_iter().collect())
    }

    /// About the most characters that an answer has.
    pub(super) fn longest(&self) -> usize {
        const PUNCTUATION: usize = 12;
        PUNCTUATION
            + match self {
                Self::Flag => 0,
                Self::Text(most) => *most,
                Self::OneOf(choices) => choices.iter().map(String::len).max().unwrap_or_default(),
                Self::List(item, most) => item.longest() * most,
                Self::Record(fields) => fields.iter().map(|(name, shape)| name.len() + shape.longest()).sum(),
            }
    }

    /// Says what is wrong with `value`, which goes by `name`.
    pub(super) fn check(&self, value: &Value, name: &str) -> Result<(), String> {
        match (self, value) {
            (Self::Flag, Value::Bool(_)) => Ok(()),
            (Self::Text(most), Value::String(text)) if text.chars().count() <= *most => Ok(()),
            (Self::OneOf(choices), Value::String(text)) if choices.contains(text) => Ok(()),
            (Self::List(item, most), Value::Array(items)) if items.len() <= *most => {
                items.iter().try_for_each(|value| item.check(value, name))
            }
            (Self::Record(fields), Value::Object(_)) => {
                fields.iter().try_for_each(|(name, shape)| shape.check(&value[name], &format!("`{name}`")))
            }
            (Self::Flag, _) => Err(format!("{name} is not true or false")),
            (Self::Text(most), _) => Err(format!("{name} is not a text of at most {most} characters")),
            (Self::OneOf(_), _) => Err(format!("{name} is none of the choices")),
            (Self::List(_, most), _) => Err(format!("{name} is not a list of at most {most}")),
            (Self::Record(_), _) => Err(format!("{name} is not a JSON object")),
        }
    }
}

/// By hand, since a `Value` would sort the fields.
impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut schema = serializer.serialize_map(None)?;
        match self {
            Self::Flag => schema.serialize_entry("type", "boolean")?,
            Self::Text(most) => {
                schema.serialize_entry("type", "string")?;
                schema.serialize_entry("maxLength", most)?;
            }
            Self::OneOf(choices) => {
                schema.serialize_entry("type", "string")?;
                schema.serialize_entry("enum", choices)?;
            }
            Self::List(item, most) => {
                schema.serialize_entry("type", "array")?;
                schema.serialize_entry("items", item)?;
                schema.serialize_entry("maxItems", most)?;
            }
            Self::Record(fields) => {
                schema.serialize_entry("type", "object")?;
                schema.serialize_entry("properties", &InOrder(fields))?;
                schema.serialize_entry("required", &fields.iter().map(|(name, _)| name).collect::<Vec<_>>())?;
                schema.serialize_entry("additionalProperties", &false)?;
            }
        }
        schema.end()
    }
}

struct InOrder<'a>(&'a [(&'static str, Shape)]);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, shape)| (name, shape)))
    }
}
