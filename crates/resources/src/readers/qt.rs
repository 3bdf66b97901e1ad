//! Qt Linguist's `.ts`, which holds the source and one translation.

use roxmltree::Node;

use super::xml::{XmlDocument, collect_text, find_child_text, list_children};
use crate::{
    ResourceError, ResourceFile, TranslationState,
    content::{Branch, BranchKey, Content, SelectKind},
    error::check_parent_key,
    file::{Catalog, Message, Role},
    locale::parse_locale,
};

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let document = XmlDocument::parse(text, file.format, "TS")?;
    let root = document.get_root();
    file.catalog.language = root.attribute("sourcelanguage").and_then(parse_locale);
    let mut translations = Catalog {
        language: root.attribute("language").and_then(parse_locale),
        language_line: document.find_line(root),
        ..Catalog::default()
    };
    for context in list_children(root, "context") {
        let context_name = find_child_text(context, "name").unwrap_or_default();
        check_parent_key(&context_name, document.find_line(context))?;
        for element in list_children(context, "message") {
            let mut source = read_source(&document, element, &context_name);
            if let Some(translation) = list_children(element, "translation").next() {
                let content = read_translation(&document, translation);
                let mut target = Message::new(&source.id, document.find_line(translation), content);
                target.state = Some(TranslationState::Translated);
                match translation.attribute("type") {
                    Some("unfinished") => target.state = Some(TranslationState::NeedsReview),
                    Some("vanished" | "obsolete") => {
                        // A namespace of its own, since a current message may have the same key.
                        source.namespace = "vanished";
                        target.namespace = source.namespace;
                        source.role = Role::Obsolete;
                        source.content = Content::Opaque;
                    }
                    _ => {}
                }
                translations.messages.push(target);
            }
            file.push_message(source);
        }
    }
    file.translations.push(translations);
    Ok(())
}

/// Reads a message's source. Without an `id`, its key is `context/source/disambiguation`.
fn read_source(document: &XmlDocument, element: Node, context_name: &str) -> Message {
    let source = list_children(element, "source").next();
    let text = source.map(collect_text).unwrap_or_default();
    let disambiguation = find_child_text(element, "comment").filter(|text| !text.is_empty());
    let key = match (element.attribute("id"), &disambiguation) {
        (Some(id), _) => id.into(),
        (None, Some(disambiguation)) => format!("{context_name}/{text}/{disambiguation}"),
        (None, None) => format!("{context_name}/{text}"),
    };
    let comment = find_child_text(element, "extracomment").or(disambiguation);
    Message::new(key, document.find_line(source.unwrap_or(element)), Content::Text(text))
        .with_comment(comment.as_deref())
}

/// Reads a `<translation>`, or one of its numerus forms.
fn read_translation(document: &XmlDocument, element: Node) -> Content {
    let forms = list_children(element, "numerusform").enumerate().map(|(index, form)| {
        Branch::new(
            BranchKey::Index(index),
            document.find_line(form),
            read_variants(document, form),
        )
    });
    let forms = Vec::from_iter(forms);
    if forms.is_empty() {
        return read_variants(document, element);
    }
    Content::from_branches("", SelectKind::Cardinal, forms)
}

fn read_variants(document: &XmlDocument, element: Node) -> Content {
    let variants = list_children(element, "lengthvariant").enumerate().map(|(index, variant)| {
        let key = BranchKey::Name(format!("variant{index}"));
        Branch::new(key, document.find_line(variant), Content::Text(collect_text(variant)))
    });
    let variants = Vec::from_iter(variants);
    if variants.is_empty() {
        return Content::Text(collect_text(element));
    }
    Content::from_branches("length", SelectKind::Keyword, variants)
}
