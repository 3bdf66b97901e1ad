//! Finds and compares URLs, email addresses and domain names.

use std::{collections::BTreeSet, ops::Range};

use editcast_record::{Finding, Flag, Language};
use linkify::{LinkFinder, LinkKind};

use super::mismatch::{
    Mismatch, Sides, contains_offset, impl_spanned, pair_unmatched, select_severity,
};

/// A name without a scheme is a domain only with one of these endings, which file names lack.
const GENERIC_DOMAIN_SUFFIXES: [&str; 6] = [".com", ".org", ".net", ".edu", ".gov", ".io"];

/// The local parts of sample addresses, which translators localize.
const SAMPLE_LOCAL_PARTS: [&str; 11] = [
    "email", "example", "jane", "john", "me", "name", "someone", "user", "username", "you", "your",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LinkType {
    Url,
    Email,
    /// A host name alone, which may be a brand or an example.
    Domain,
}

#[derive(Debug)]
pub(super) struct Link<'a> {
    pub span: Range<usize>,
    address: &'a str,
    link_type: LinkType,
}

impl_spanned!(Link<'_>);

/// Whether `character` ends a link. Chinese, Japanese, Korean and Thai text follows a link without a
/// space, so only the alphabets up to Arabic, and Latin's extensions, can continue one. An
/// apostrophe starts a Turkish suffix.
fn is_link_delimiter(character: char) -> bool {
    match character {
        '\0'..='\u{7f}' => character <= ' ' || "<>\"'`\\".contains(character),
        '\u{80}'..='\u{6ff}' | '\u{1e00}'..='\u{1eff}' => !character.is_alphanumeric(),
        _ => true,
    }
}

/// Returns the links in `text`, in order.
pub(super) fn find_links(text: &str) -> Vec<Link<'_>> {
    let has_inner_dot = |text: &str| {
        text.as_bytes()
            .array_windows()
            .any(|&[dot, next]| dot == b'.' && next.is_ascii_alphabetic())
    };
    if !has_inner_dot(text) && !text.contains("://") {
        return Vec::new();
    }
    let mut links = Vec::new();
    for chunk in text.split(is_link_delimiter) {
        let has_scheme = chunk.contains("://");
        if !has_scheme && !has_inner_dot(chunk) {
            continue;
        }
        let chunk_offset = chunk.as_ptr().addr() - text.as_ptr().addr();
        for link in LinkFinder::new().url_must_have_scheme(has_scheme).links(chunk) {
            let link_text = trim_attached_prefix(link.as_str());
            let address = trim_attached_word(link_text);
            let host = split_url(address).host;
            let link_type = match link.kind() {
                LinkKind::Email if address.contains(['%', '$', '{', '}']) => continue,
                LinkKind::Email => LinkType::Email,
                _ if has_scheme || address.starts_with("www.") => LinkType::Url,
                _ if !GENERIC_DOMAIN_SUFFIXES.iter().any(|suffix| host.ends_with(suffix)) => {
                    continue;
                }
                _ if host.len() + 1 < address.len() => LinkType::Url,
                _ => LinkType::Domain,
            };
            let start = chunk_offset + link.end() - link_text.len();
            links.push(Link { span: start..start + address.len(), address, link_type });
        }
    }
    links
}

/// A URL without its scheme.
struct UrlParts<'a> {
    host: &'a str,
    /// The path, the query and the fragment, without a trailing slash.
    path: &'a str,
}

fn split_url(url: &str) -> UrlParts<'_> {
    let remainder = url.split_once("://").map_or(url, |(_, remainder)| remainder);
    let (host, path) =
        remainder.split_at(remainder.find(['/', '?', '#']).unwrap_or(remainder.len()));
    UrlParts { host, path: path.trim_end_matches('/') }
}

/// Returns the form in which equivalent addresses are equal.
fn normalize_address(link: &Link) -> String {
    let UrlParts { host, path } = split_url(link.address);
    host.to_lowercase().trim_start_matches("www.").to_owned() + path
}

/// Removes a Hebrew or Arabic preposition from the start of a Latin address, as in "ל-help@…".
fn trim_attached_prefix(address: &str) -> &str {
    let remainder =
        address.trim_start_matches(|first| matches!(first, '\u{590}'..='\u{6ff}' | '-'));
    if remainder.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        remainder
    } else {
        address
    }
}

/// Removes a word that is attached to the top-level domain, as in German "example.org-Konto".
fn trim_attached_word(address: &str) -> &str {
    let Some((_, last_label)) = address.rsplit_once('.') else { return address };
    match last_label.find('-') {
        Some(index) if index >= 2 && split_url(address).path.is_empty() => {
            &address[..address.len() - last_label.len() + index]
        }
        _ => address,
    }
}

/// Returns the language of a URL component such as `de`, `pt-BR` or `zh_Hans`.
fn parse_locale_component(component: &str) -> Option<&str> {
    let (language, variant) = component.split_once(['-', '_']).unwrap_or((component, ""));
    let is_locale = language.len() == 2
        && language.bytes().all(|byte| byte.is_ascii_lowercase())
        && matches!(variant.len(), 0 | 2..=4);
    is_locale.then_some(language)
}

/// Whether the MT's URL is the source's page for another locale: it has a country's top-level domain,
/// or a subdomain, path segment or query value that names `language`.
pub(super) fn is_localized_url(urls: Sides<&str>, language: Option<&Language>) -> bool {
    let parts = urls.map(|url| split_url(url));
    let names_language = |component: &str| {
        parse_locale_component(component).is_some_and(|code| {
            language.is_none_or(|language| language.get_primary_subtag() == code)
        })
    };
    let labels = parts.map(|parts| Vec::from_iter(parts.host.split('.')));
    let sites = labels.map(|labels| {
        let is_generic = |label: &&&str| {
            parse_locale_component(label).is_some() || matches!(**label, "www" | "com" | "org")
        };
        Vec::from_iter(labels.iter().filter(|label| !is_generic(label)))
    });
    if sites.source != sites.mt {
        return false;
    }
    // A site in another language, such as Wikipedia, has other paths too.
    if labels.mt[0] != labels.source[0] && names_language(labels.mt[0]) {
        return true;
    }
    let components = parts.map(|parts| parts.path.split(['/', '?', '&', '=', '.', '#']));
    let pages = components.map(|components| {
        Vec::from_iter(components.clone().filter(|component| {
            parse_locale_component(component).is_none()
                && !matches!(*component, "" | "lang" | "language" | "locale" | "intl")
        }))
    });
    let has_country_domain = labels.mt.last() != labels.source.last()
        && labels.mt.last().is_some_and(|label| label.len() == 2);
    pages.source == pages.mt
        && (has_country_domain
            || labels.source == labels.mt && { components.mt }.any(names_language))
}

/// Appends the findings for missing, added and changed links. Those inside `markup_ranges` are
/// compared as attributes or Markdown targets instead.
pub(super) fn check_links(
    texts: Sides<&str>,
    links: Sides<&[Link]>,
    markup_ranges: Sides<&[Range<usize>]>,
    target_language: Option<&Language>,
    findings: &mut Vec<Finding>,
) {
    let unmatched = Sides {
        source: subtract_links(links.source, links.mt, markup_ranges.source),
        mt: subtract_links(links.mt, links.source, markup_ranges.mt),
    };
    for mismatch in pair_unmatched(unmatched, |link| link.link_type == LinkType::Email) {
        let (link, is_acceptable) = match mismatch {
            Mismatch::Added(link) if link.link_type == LinkType::Domain => continue,
            Mismatch::Added(link) | Mismatch::Missing(link) => (link, false),
            Mismatch::Changed { source, mt } if source.link_type == LinkType::Email => {
                let first_word = source.address.split(['@', '.', '-', '_']).next().unwrap_or("");
                (source, SAMPLE_LOCAL_PARTS.contains(&first_word) && mt.address.contains('@'))
            }
            Mismatch::Changed { source, mt } => {
                let urls = Sides { source: source.address, mt: mt.address };
                (source, is_localized_url(urls, target_language))
            }
        };
        let noun = match link.link_type {
            LinkType::Url => "URL",
            LinkType::Email => "email address",
            LinkType::Domain => "domain",
        };
        let severity = select_severity(!is_acceptable && link.link_type != LinkType::Domain);
        findings.push(mismatch.to_finding(Flag::Links, severity, noun, texts));
    }
}

/// Returns the distinct `links` outside `markup_ranges` that `other_links` lacks.
fn subtract_links<'l, 'a>(
    links: &'l [Link<'a>],
    other_links: &[Link],
    markup_ranges: &[Range<usize>],
) -> Vec<&'l Link<'a>> {
    let mut known_addresses = BTreeSet::from_iter(other_links.iter().map(normalize_address));
    let is_unmatched = |link: &&Link| {
        !contains_offset(markup_ranges, link.span.start)
            && known_addresses.insert(normalize_address(link))
    };
    links.iter().filter(is_unmatched).collect()
}
