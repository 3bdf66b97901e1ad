//! Streaming XML parsing into one small tree per unit, whose nodes keep their byte ranges.

mod container;
mod editing;
mod scanner;
mod tree;

pub(crate) use self::{
    container::{append_children, find_start_tag, restore_if_empty},
    scanner::{RootElement, XmlChunk, XmlScanner},
    tree::XmlNode,
};

/// Returns the local name. Elements are matched by local name only, since real files omit or
/// misspell namespaces.
fn strip_namespace_prefix(name: &str) -> &str {
    name.bytes()
        .position(|byte| byte == b':')
        .map_or(name, |colon_offset| &name[colon_offset + 1..])
}
