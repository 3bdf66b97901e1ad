use std::{fs, path::Path};

use editcast_resources::{
    Discovery, DiscoveryOptions, discover_resources, infer_path_language, locate_source,
    locate_source_path, pair_resources, parse_resource,
};
use tempfile::TempDir;

use crate::{list_findings, list_rows};

struct Project(TempDir);

impl Project {
    /// Creates the files in `paths`, which white space separates, each with one Android string.
    fn create(paths: &str) -> Self {
        let project = Self(TempDir::with_prefix("project").unwrap());
        for path in paths.split_whitespace() {
            project.write_strings(path, &["a"]);
        }
        project
    }

    fn write_file(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn write_strings(&self, path: &str, keys: &[&str]) {
        let elements = keys.iter().map(|key| format!("<string name='{key}'>x</string>"));
        self.write_file(path, &format!("<resources>{}</resources>", String::from_iter(elements)));
    }

    fn discover_path(&self, path: &str) -> Discovery {
        discover_resources(&[self.0.path().join(path)], &DiscoveryOptions::default()).unwrap()
    }

    fn format_path(&self, path: &Path) -> String {
        path.strip_prefix(self.0.path()).unwrap().to_str().unwrap().replace('\\', "/")
    }

    /// Formats the pairs under `path` as `source target language`, and then the skipped files.
    fn list_results(&self, path: &str) -> Vec<String> {
        let discovery = self.discover_path(path);
        let pairs = discovery.pairs.iter().map(|pair| {
            let suffix = if pair.is_overlay { " overlay" } else { "" };
            format!(
                "{} {} {}{suffix}",
                self.format_path(&pair.source_path),
                self.format_path(&pair.target_path),
                pair.target_language
            )
        });
        let skipped = discovery
            .skipped
            .iter()
            .map(|file| format!("{}: {}", self.format_path(&file.path), file.reason));
        pairs.chain(skipped).collect()
    }
}

#[test]
fn follows_each_naming_convention() {
    for expected in [
        "res/values/strings.xml res/values-pt-rBR/strings.xml pt-BR",
        "res/values/strings.xml res/values-b+sr+Latn/strings.xml sr-Latn",
        "res/values/strings.xml res/values-iw/strings.xml he",
        "res/values/strings.xml res/values-mcc310-de-land/strings.xml de overlay",
        "MR/base/strings.xml MR/fil/strings.xml fil",
        "Base.lproj/Main.strings zh-Hans.lproj/Main.strings zh-Hans",
        "English.lproj/Main.strings German.lproj/Main.strings de",
        "messages.properties messages_de_DE.properties de-DE",
        "_locales/en_US/messages.json _locales/es_419/messages.json es-419",
        "locales/en/sign_in.json locales/de/sign_in.json de",
        "i18n/en.json i18n/sr@latin.json sr-Latn",
        "i18n/EN.json i18n/pt-br.json pt-BR",
        "package.nls.json package.nls.zh-cn.json zh-CN",
        "l10n/app_en.arb l10n/app_zh_Hant_TW.arb zh-Hant-TW",
        "locales/devise.en.yml locales/devise.de.yml de",
        "locales/en/devise.en.yml locales/de/devise.de.yml de",
        "Strings.resx Strings.de-CH.resx de-CH",
        "Strings/en-US/Resources.resw Strings/ja-JP/Resources.resw ja-JP",
        "film.srt film.ger.srt de",
        "How.to.fly.en.sdh.vtt How.to.fly.it.sdh.vtt it",
    ] {
        let paths = Vec::from_iter(expected.split(' '));
        let project = Project::create(&paths[..2].join(" "));
        assert_eq!(project.list_results(""), [expected]);
        assert_eq!(project.list_results(paths[0]).len(), 1, "{expected}");
        assert_eq!(project.list_results(paths[1]), [expected]);
        let pair = locate_source(&project.0.path().join(paths[1]), None).unwrap();
        assert_eq!(project.format_path(&pair.source_path), paths[0]);
    }
}

#[test]
fn ignores_code_configuration_and_generated_files() {
    let project = Project::create(
        "res/values/strings.xml res/values/strings_no.xml res/values-night/strings.xml res/values-v21/strings.xml \
         docs/en/package.json docs/de/package.json tsconfig.json tsconfig.es.json user.json user_id.json \
         application.properties application-it.properties src/app.ts src/app.it.ts \
         node_modules/x/en.json node_modules/x/de.json build/en.json build/de.json ignored/en.json ignored/de.json",
    );
    project.write_file(".gitignore", "ignored/");
    for path in ["res/layout/a.xml", "res/layout-de/a.xml", "en/pom.xml", "de/pom.xml"] {
        project.write_file(path, "<project><resources/></project>");
    }
    project.write_file(
        "res/values-de/dimens.xml",
        "<resources><dimen name='a'>1dp</dimen></resources>",
    );
    assert_eq!(project.list_results(""), [""; 0]);
}

#[test]
fn names_unsupported_and_unpaired_files() {
    let project = Project::create(
        "lang/en/auth.php lang/de/auth.php de.lproj/Main.strings po/de.po notes.txt",
    );
    assert_eq!(
        project.list_results(""),
        [
            "de.lproj/Main.strings: no source-language file found",
            "lang/de/auth.php: unsupported file format"
        ]
    );
    assert_eq!(project.list_results("notes.txt"), ["notes.txt: unsupported file format"]);
    assert_eq!(project.discover_path("").bilingual_files[0].target_language, "de".parse().ok());
    assert!(discover_resources(&[project.0.path().join("absent")], &<_>::default()).is_err());
}

#[test]
fn names_unknown_locale_among_translations() {
    let project = Project::create("en.json de.json qqq.json index.json");
    assert_eq!(
        project.list_results(""),
        ["en.json de.json de", "qqq.json: its path names no known locale"]
    );
}

#[test]
fn marks_regions_with_a_parent_locale_as_overlays() {
    let project = Project::create("en.json de.json de-AT.json pt-BR.json zh.json zh-TW.json");
    let pairs = project.discover_path("").pairs;
    let overlays =
        pairs.iter().filter(|pair| pair.is_overlay).map(|pair| pair.target_language.as_str());
    assert_eq!(Vec::from_iter(overlays), ["de-AT"]);
}

#[test]
fn uses_declared_source_language() {
    let project = Project::create(
        "_locales/en/messages.json _locales/de/messages.json lib/app_fr.arb lib/app_en.arb",
    );
    project.write_file("manifest.json", r#"{"default_locale": "de"}"#);
    project.write_file("l10n.yaml", "template-arb-file: app_fr.arb");
    assert_eq!(
        project.list_results(""),
        [
            "_locales/de/messages.json _locales/en/messages.json en",
            "lib/app_fr.arb lib/app_en.arb en"
        ]
    );
    let pair = locate_source(&project.0.path().join("lib/app_fr.arb"), "en".parse().ok().as_ref());
    assert_eq!(project.format_path(&pair.unwrap().source_path), "lib/app_en.arb");
}

#[test]
fn prefers_english_bundle_to_empty_base_file() {
    let project = Project::create("m_en.properties m_de.properties");
    project.write_file("m.properties", "");
    assert_eq!(project.list_results(""), ["m_en.properties m_de.properties de"]);
}

#[test]
fn pairs_bilingual_files_with_themselves() {
    let project = Project::create("");
    project.write_file("a.xcstrings", crate::apple::CATALOG);
    project.write_file("app_fr.ts", "<?xml version='1.0'?><!DOCTYPE TS><TS/>");
    project.write_file("template.ts", "<TS/>");
    project.write_file("b.xcstrings", "{}");
    assert_eq!(
        project.list_results(""),
        [
            "a.xcstrings a.xcstrings de",
            "a.xcstrings a.xcstrings zh-Hans",
            "app_fr.ts app_fr.ts fr",
            "b.xcstrings: line 1: invalid Apple .xcstrings file: `sourceLanguage` is missing",
        ]
    );
}

#[test]
fn lists_files_that_a_locale_lacks() {
    let project = Project::create("en/a.json en/b.json de/a.json en-GB/a.json");
    let missing_files = project.discover_path("").missing_files;
    let paths =
        Vec::from_iter(missing_files.iter().map(|pair| project.format_path(&pair.target_path)));
    assert_eq!(paths, ["de/b.json"]);
}

#[test]
fn pairs_android_keys_across_files() {
    let project = Project::create("");
    project.write_strings("values/strings.xml", &["a", "b"]);
    project.write_strings("values/strings_extra.xml", &["c", "d"]);
    project.write_strings("values/config.xml", &["url"]);
    project.write_strings("values-de/strings.xml", &["a", "c"]);
    project.write_strings("values-de/translated.xml", &["b"]);
    let mut results = Vec::new();
    for pair in project.discover_path("").pairs {
        let read_file =
            |path| parse_resource(pair.format, &fs::read_to_string(path).unwrap()).unwrap();
        let pairing = pair_resources(
            &read_file(&pair.source_path),
            &read_file(&pair.target_path),
            &pair.get_pairing_options(),
        );
        results.extend(list_rows(&pairing));
        results.extend(list_findings(&pairing));
    }
    assert_eq!(
        results,
        ["a: x => x", "b: x => x", "c: x => x", "Error MissingKey -: key `d` is not translated"]
    );
}

#[test]
fn infers_language_and_source_of_other_formats() {
    for (path, expected) in [
        ("/p/app.de.po", Some("de")),
        ("/p/pt_BR/LC_MESSAGES/app.po", Some("pt-BR")),
        ("/p/how_to_pay.po", None),
    ] {
        assert_eq!(
            infer_path_language(Path::new(path)).as_ref().map(|language| language.as_str()),
            expected
        );
    }
    let project = Project::create("messages.en.xlf messages.de.xlf");
    let source_path = locate_source_path(&project.0.path().join("messages.de.xlf"), None).unwrap();
    assert_eq!(project.format_path(&source_path), "messages.en.xlf");
}

#[test]
fn names_unsupported_files_and_language_names_beside_source() {
    let project = Project::create(
        "a/en.js a/de.js b/active.en.toml b/active.de.toml c/id.js locales/en.json locales/german.json",
    );
    assert_eq!(
        project.list_results(""),
        [
            "a/de.js: unsupported file format",
            "b/active.de.toml: unsupported file format",
            "locales/german.json: its path names no known locale",
        ]
    );
}

#[test]
fn namespace_may_have_name_of_dependency_or_configuration() {
    let project = Project::create(
        "locales/en/vendor/b.json locales/de/vendor/b.json locales/en/package.json locales/de/package.json \
         i18n/dist/en.json i18n/dist/de.json",
    );
    for language in ["en", "de"] {
        project.write_file(&format!("i18n/{language}/package.json"), r#"{"version": "1.0.0"}"#);
    }
    assert_eq!(
        project.list_results(""),
        [
            "locales/en/package.json locales/de/package.json de",
            "locales/en/vendor/b.json locales/de/vendor/b.json de",
        ]
    );
}
