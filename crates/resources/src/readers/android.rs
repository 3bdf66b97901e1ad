//! Android's string resources: `<string>`, `<plurals>` and `<string-array>`.

use editcast_record::{Flag, PluralSelector};
use roxmltree::Node;

use super::{
    android_text::AndroidText,
    xml::{XmlDocument, list_children},
};
use crate::{
    FileFinding, ResourceError, ResourceFile,
    content::{Branch, BranchKey, Content, SelectKind},
    error::check_parent_key,
    file::{Message, Role},
    invariants::Invariants,
    locale::parse_locale,
};

const TOOLS_NAMESPACE: &str = "http://schemas.android.com/tools";

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let document = XmlDocument::parse(text, file.format, "resources")?;
    let root = document.get_root();
    file.catalog.language = root.attribute((TOOLS_NAMESPACE, "locale")).and_then(parse_locale);
    let mut reader = AndroidReader { document: &document, file, root_role: get_role(root) };
    for element in root.children().filter(Node::is_element) {
        let resource_type = match element.tag_name().name() {
            "item" => element.attribute("type").unwrap_or_default(),
            name => name,
        };
        match resource_type {
            "string" => reader.read_string(element)?,
            "plurals" => reader.read_plurals(element)?,
            "string-array" => reader.read_array(element)?,
            _ => {}
        }
    }
    Ok(())
}

fn get_role(element: Node) -> Role {
    let ignored_checks = element.attribute((TOOLS_NAMESPACE, "ignore")).unwrap_or_default();
    if element.attribute("translatable") == Some("false") {
        Role::Untranslatable
    } else if ignored_checks.contains("MissingTranslation") {
        Role::Optional
    } else {
        Role::Required
    }
}

struct AndroidReader<'a> {
    document: &'a XmlDocument<'a>,
    file: &'a mut ResourceFile,
    root_role: Role,
}

impl AndroidReader<'_> {
    /// Returns the message that `element` declares, without its content.
    fn read_declaration(
        &self,
        element: Node,
        namespace: &'static str,
    ) -> Result<Message, ResourceError> {
        let line = self.document.find_line(element);
        let Some(name) = element.attribute("name") else {
            let message = format!("<{}> has no `name` attribute", element.tag_name().name());
            return Err(ResourceError::syntax(self.file.format, line, message));
        };
        check_parent_key(name, line)?;
        let comment = self.document.find_comment(element).or(element.attribute("description"));
        let mut message = Message::new(name, line, Content::EMPTY).with_comment(comment);
        if let Some(product) = element.attribute("product").filter(|name| *name != "default") {
            check_parent_key(product, line)?;
            message = message.create_part(&format!("[{product}]"), line, Content::EMPTY);
        }
        message.namespace = namespace;
        message.is_unformatted = element.attribute("formatted") == Some("false");
        message.role = match get_role(element) {
            Role::Required => self.root_role,
            role => role,
        };
        Ok(message)
    }

    /// Reads the text in `element`, and adds its protected texts to `message`.
    fn read_content(
        &mut self,
        element: Node,
        message: &mut Message,
    ) -> Result<Content, ResourceError> {
        let mut text = AndroidText::read(self.document, element)?;
        if message.invariants.is_none() && !text.protected_texts.is_empty() {
            let protected_texts = std::mem::take(&mut text.protected_texts);
            message.invariants = Some(Box::new(Invariants::ProtectedTexts(protected_texts)));
        }
        let key = message.key();
        for problem in &text.problems {
            let line = self.document.find_line(element);
            let finding = FileFinding::error(Flag::FileSyntax, key, line, problem.message);
            self.file.findings.push(finding.with_error_if(problem.fails_build));
        }
        Ok(text.into_content())
    }

    fn read_string(&mut self, element: Node) -> Result<(), ResourceError> {
        let mut message = self.read_declaration(element, "string")?;
        message.content = self.read_content(element, &mut message)?;
        self.file.push_message(message);
        Ok(())
    }

    fn read_plurals(&mut self, element: Node) -> Result<(), ResourceError> {
        let mut message = self.read_declaration(element, "plurals")?;
        let mut branches = Vec::new();
        for item in list_children(element, "item") {
            let quantity = item.attribute("quantity").unwrap_or_default();
            let key = match BranchKey::parse(quantity) {
                BranchKey::Plural(PluralSelector::Exact(_)) => BranchKey::Name(quantity.into()),
                key => key,
            };
            let content = self.read_content(item, &mut message)?;
            branches.push(Branch::new(key, self.document.find_line(item), content));
        }
        message.content = Content::from_branches("", SelectKind::Cardinal, branches);
        self.file.push_message(message);
        Ok(())
    }

    fn read_array(&mut self, element: Node) -> Result<(), ResourceError> {
        let array = self.read_declaration(element, "array")?;
        for (index, item) in list_children(element, "item").enumerate() {
            let line = self.document.find_line(item);
            let mut message = array.create_part(&format!("[{index}]"), line, Content::EMPTY);
            message.content = self.read_content(item, &mut message)?;
            self.file.push_message(message);
        }
        Ok(())
    }
}
