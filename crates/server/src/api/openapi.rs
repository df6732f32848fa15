//! Adds each route to the router and to the OpenAPI document at once, with schemas made from the types.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::http::{Method, StatusCode};
use axum::routing::on;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::jobs::Jobs;
use crate::problem::{self, ProblemDetails};
use crate::request::without_null;

pub(super) const PREFIX: &str = "/api/v1";

pub(crate) type Routes = Router<Arc<Jobs>>;

pub(super) struct Api {
    open: Routes,
    closed: Routes,
    paths: Value,
    inputs: SchemaGenerator,
    outputs: SchemaGenerator,
}

#[must_use]
pub(super) struct Operation<'a> {
    api: &'a mut Api,
    method: Method,
    path: String,
    spec: Value,
}

impl Api {
    pub(super) fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        let (inputs, outputs) = (settings.clone().into_generator(), settings.for_serialize().into_generator());
        Self { open: Router::new(), closed: Router::new(), paths: json!({}), inputs, outputs }
    }

    pub(super) fn operation(&mut self, method: Method, path: &str, id: &str, summary: &str) -> Operation<'_> {
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } });
        let parameters: Vec<_> = names.map(parameter).collect();
        let refusals: &[_] = if parameters.is_empty() { &[403] } else { &[400, 403, 404] };
        let spec = json!({ "operationId": id, "summary": summary, "parameters": parameters });
        Operation { api: self, method, path: format!("{PREFIX}{path}"), spec }.refuses(refusals)
    }

    /// The routes that anyone may call, those that need the token, and the document.
    pub(super) fn finish(mut self) -> (Routes, Routes, Value) {
        let mut schemas = self.inputs.take_definitions(true);
        schemas.extend(self.outputs.take_definitions(true));
        let document = json!({
            "openapi": "3.1.0",
            "info": {
                "title": "MIESC",
                "summary": "A local security auditor for Solidity",
                "version": env!("CARGO_PKG_VERSION"),
                "license": { "name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE") },
            },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": { "schemas": schemas, "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
        });
        (self.open, self.closed, document)
    }
}

impl Operation<'_> {
    /// Each field of `T` is an optional parameter.
    pub(super) fn query<T: JsonSchema>(mut self) -> Self {
        let mut fields = T::json_schema(&mut self.api.inputs);
        transform_subschemas(&mut without_null, &mut fields);
        for (name, field) in fields.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let parameter =
                json!({ "name": name, "in": "query", "description": field["description"], "schema": field });
            self.spec["parameters"].as_array_mut().expect("it was made as a list").push(parameter);
        }
        self.refuses(&[400])
    }

    pub(super) fn body<T: JsonSchema>(mut self) -> Self {
        let schema = self.api.inputs.subschema_for::<T>();
        self.spec["requestBody"] = json!({ "required": true, "content": { "application/json": { "schema": schema } } });
        self.refuses(&[400, 408, 413, 422])
    }

    pub(super) fn gives<T: JsonSchema>(self, status: u16) -> Self {
        self.gives_as::<T>(status, "application/json")
    }

    pub(super) fn gives_as<T: JsonSchema>(mut self, status: u16, media_type: &str) -> Self {
        let schema = self.api.outputs.subschema_for::<T>();
        self.response(status)["content"][media_type] = json!({ "schema": schema });
        self
    }

    pub(super) fn gives_nothing(mut self) -> Self {
        self.response(204);
        self
    }

    pub(super) fn with_header(mut self, status: u16, name: &str, description: &str) -> Self {
        let header = json!({ "description": description, "required": true, "schema": { "type": "string" } });
        self.response(status)["headers"][name] = header;
        self
    }

    pub(super) fn refuses(self, statuses: &[u16]) -> Self {
        statuses.iter().fold(self, |this, &status| this.gives_as::<ProblemDetails>(status, problem::MEDIA_TYPE))
    }

    pub(super) fn may_be_busy(self) -> Self {
        self.refuses(&[429]).with_header(429, "Retry-After", "The seconds to wait.")
    }

    fn response(&mut self, status: u16) -> &mut Value {
        let response = &mut self.spec["responses"][status.to_string()];
        response["description"] = StatusCode::from_u16(status).ok().and_then(|it| it.canonical_reason()).into();
        response
    }

    pub(super) fn to<T: 'static>(self, handler: impl Handler<T, Arc<Jobs>>) {
        self.refuses(&[401]).add(handler, |api| &mut api.closed);
    }

    pub(super) fn open_to<T: 'static>(mut self, handler: impl Handler<T, Arc<Jobs>>) {
        self.spec["security"] = json!([]);
        self.add(handler, |api| &mut api.open);
    }

    fn add<T: 'static>(self, handler: impl Handler<T, Arc<Jobs>>, routes: fn(&mut Api) -> &mut Routes) {
        let Self { api, method, path, spec } = self;
        api.paths[&path][method.as_str().to_lowercase()] = spec;
        let (routes, method) = (routes(api), method.try_into().expect("it is a usual method"));
        *routes = std::mem::take(routes).route(&path, on(method, handler));
    }
}
