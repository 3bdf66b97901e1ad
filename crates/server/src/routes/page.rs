//! The page's static files, which are embedded in the binary. `npm run build` writes `page/dist`.

use axum::{Router, http::header, routing::get};

/// The route, content type and content of each file.
const STATIC_FILES: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("../../page/index.html")),
    ("/app.css", "text/css; charset=utf-8", include_str!("../../page/dist/app.css")),
    ("/app.js", "text/javascript; charset=utf-8", include_str!("../../page/dist/app.js")),
    ("/licenses.txt", "text/plain; charset=utf-8", include_str!("../../page/dist/licenses.txt")),
];

pub fn add_static_routes<S: Clone + Send + Sync + 'static>(router: Router<S>) -> Router<S> {
    STATIC_FILES.into_iter().fold(router, |router, (path, content_type, content)| {
        router.route(path, get(async move || ([(header::CONTENT_TYPE, content_type)], content)))
    })
}
