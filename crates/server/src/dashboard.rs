//! The live dashboard: the report's own components, and the modules in `web/` around them. It holds no data.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use miesc_findings::Layer;
use miesc_render::html;

/// Each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../web/shell.mjs"),
    include_str!("../web/session.mjs"),
    include_str!("../web/api.mjs"),
    include_str!("../web/upload.mjs"),
    include_str!("../web/start.mjs"),
    include_str!("../web/audits.mjs"),
    include_str!("../web/home.mjs"),
    include_str!("../web/decide.mjs"),
    include_str!("../web/bulk.mjs"),
    include_str!("../web/result.mjs"),
    include_str!("../web/app.mjs"),
];

pub(crate) fn router() -> Router {
    let start = format!("await startApp({});\n", serde_json::json!(Layer::ALL.map(Layer::title)));
    let files = [
        ("/", "text/html; charset=utf-8", include_str!("../web/index.html").to_owned()),
        ("/dashboard.js", "text/javascript; charset=utf-8", html::script(MODULES) + &start),
        ("/dashboard.css", "text/css; charset=utf-8", html::style() + include_str!("../web/live.css")),
    ];
    files.into_iter().fold(Router::new(), |router, (path, media_type, text)| {
        router.route(path, get(([(CONTENT_TYPE, media_type)], axum::body::Bytes::from(text))))
    })
}
