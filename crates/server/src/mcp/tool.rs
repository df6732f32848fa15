//! What a tool is: a type for its arguments, whose doc comment the model reads, and a type for its answer.

use futures_util::future::BoxFuture;
use rmcp::RoleServer;
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::service::RequestContext;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Assistant;
use crate::problem::Problem;
use crate::request::{Code, parse, without_null};

pub(super) trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// The list in the answer that is cut into pages.
    const PAGED: Option<&str>;
    /// Whether it may fetch a compiler, or reach a service that the operator has allowed.
    const USES_NETWORK: bool = false;
    const IS_READ_ONLY: bool = true;
    type Answer: Serialize + JsonSchema + 'static;

    fn run(self, call: &Call) -> impl Future<Output = Result<Self::Answer, Problem>> + Send;
}

pub(super) struct Call {
    pub assistant: Assistant,
    pub context: RequestContext<RoleServer>,
}

pub(super) struct Entry {
    pub tool: rmcp::model::Tool,
    pub call: fn(JsonObject, Call) -> BoxFuture<'static, Result<Value, Problem>>,
}

pub(super) fn entry<T: Tool>() -> Entry {
    let mut input = schema::<T>(SchemaSettings::draft2020_12().with_transform(RecursiveTransform(without_null)));
    let mut output = schema::<T::Answer>(SchemaSettings::draft2020_12().for_serialize());
    if let Some(list) = T::PAGED {
        let described = |kind, description: &str| json!({ "type": kind, "description": description });
        // A cursor stands in for all other arguments.
        input.remove("required");
        input.entry("properties").or_insert(json!({}))["cursor"] = described(
            "string",
            "An earlier answer's `next_cursor`, for its next page. No other argument is then needed.",
        );
        output["properties"]["total"] = described("integer", &format!("How many `{list}` all pages hold."));
        output["properties"]["next_cursor"] = described("string", "Present if there is another page.");
    }
    let description = input.remove("description").and_then(|text| Some(text.as_str()?.replace('\n', " ")));
    let tool = rmcp::model::Tool::new(T::NAME, description.unwrap_or_default(), input)
        .with_raw_output_schema(output.into())
        .annotate(ToolAnnotations::new().read_only(T::IS_READ_ONLY).destructive(false).open_world(T::USES_NETWORK));
    Entry { tool, call: |arguments, call| Box::pin(answer::<T>(arguments, call)) }
}

/// Clients warn of Rust's number formats, and some models follow no `$ref`.
fn schema<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let plain = RecursiveTransform(|schema: &mut Schema| {
        for key in ["format", "title", "default"] {
            schema.remove(key);
        }
    });
    let generator = settings.with(|it| it.inline_subschemas = true).with_transform(plain).into_generator();
    std::mem::take(generator.into_root_schema_for::<T>().ensure_object())
}

async fn answer<T: Tool>(mut arguments: JsonObject, call: Call) -> Result<Value, Problem> {
    let pages = &call.assistant.pages;
    // Some clients send every optional argument, as null or empty.
    arguments.retain(|_, value| !value.is_null() && *value != "" && *value != json!({}));
    if let Some(cursor) = arguments.get("cursor") {
        return pages.turn(T::NAME, cursor.as_str().unwrap_or_default());
    }
    let tool: T = parse(&arguments)?;
    let answer = serde_json::to_value(tool.run(&call).await?).map_err(Problem::internal)?;
    Ok(match T::PAGED {
        Some(list) => pages.first(T::NAME, list, answer),
        None => answer,
    })
}

/// The first root, if the assistant names no code.
pub(super) fn or_root(mut code: Code) -> Code {
    if code.sources.is_none() {
        code.path.get_or_insert_with(|| ".".to_owned());
    }
    code
}
