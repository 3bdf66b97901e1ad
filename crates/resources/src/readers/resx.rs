//! .NET's `.resx` and `.resw`.

use roxmltree::Node;

use super::xml::{XmlDocument, collect_text, find_child_text, list_children};
use crate::{
    ResourceError, ResourceFile,
    content::Content,
    file::{Message, Role},
};

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let document = XmlDocument::parse(text, file.format, "root")?;
    for element in list_children(document.get_root(), "data").filter(is_string) {
        let Some(name) = element.attribute("name") else {
            let line = document.find_line(element);
            return Err(ResourceError::syntax(file.format, line, "<data> has no `name` attribute"));
        };
        // The Windows Forms designer stores the names and types of controls under `>>`.
        if name.starts_with(">>") {
            continue;
        }
        let value = list_children(element, "value").next();
        let line = document.find_line(value.unwrap_or(element));
        let text =
            value.map_or_else(|| element.text().unwrap_or_default().trim().into(), collect_text);
        let comment = find_child_text(element, "comment").unwrap_or_default();
        let mut message =
            Message::new(name, line, Content::Text(text)).with_comment(Some(&comment));
        // The markers of Microsoft's localization tools and of ResX Resource Manager.
        if comment.contains("{Locked}") || comment.contains("@Invariant") {
            message.role = Role::Optional;
            message.content = Content::Opaque;
        }
        file.push_message(message);
    }
    Ok(())
}

/// Whether `element` holds text rather than an image, a size or another serialized object.
fn is_string(element: &Node) -> bool {
    !element.has_attribute("mimetype")
        && element
            .attribute("type")
            .is_none_or(|name| name.split(',').next() == Some("System.String"))
}
