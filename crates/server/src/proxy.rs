//! Recognizes a request that a proxy has forwarded.

use axum::http::HeaderMap;

/// Words in the names of the headers that proxies, CDNs and tunnels add. A list of whole names would
/// miss variants such as `X-Forwarded-Scheme` and `True-Client-IP`.
const PROXY_HEADER_WORDS: [&str; 25] = [
    "amzn",
    "arr",
    "azure",
    "cdn",
    "cf",
    "clientip",
    "cloudfront",
    "envoy",
    "fastly",
    "fly",
    "forward",
    "forwarded",
    "forwards",
    "ip",
    "ngrok",
    "original",
    "originating",
    "proxied",
    "proxy",
    "real",
    "remote",
    "scheme",
    "tailscale",
    "varnish",
    "via",
];

/// The name of the first header that indicates a proxy.
pub fn find_proxy_header(headers: &HeaderMap) -> Option<&str> {
    let is_proxy_header =
        |name: &&str| name.split(['-', '_']).any(|word| PROXY_HEADER_WORDS.contains(&word));
    headers.keys().map(|name| name.as_str()).find(is_proxy_header)
}
