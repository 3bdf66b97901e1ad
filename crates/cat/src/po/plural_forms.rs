//! The `Plural-Forms` header, which determines the source form of each translated form.

use editcast_record::{
    Finding, Flag, PluralForm, PluralRules, PluralSelector, PluralType, iter_plural_samples,
};

use super::{message::MAX_PLURAL_FORMS, plural_expression::PluralExpression};
use crate::CatEntry;

const MAX_EXAMPLES: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub(super) enum PluralForms {
    /// The header is absent, or has the placeholders of a template.
    #[default]
    Missing,
    /// The header cannot be evaluated, for this reason.
    Invalid(String),
    /// The sample numbers that select each form.
    Valid(Vec<Vec<u32>>),
}

/// Guesses the numbers of a form that the header does not describe. With two forms, this is
/// gettext's default; with more, each gets one number, so that none is required to show the count.
fn guess_numbers(form_index: usize, form_count: usize) -> &'static [u32] {
    match (form_index, form_count) {
        (0, 2..) => &[1],
        (_, 3..) => &[2],
        _ => &[2, 3],
    }
}

/// Returns the sample numbers that select each form.
fn collect_form_numbers(header_value: &str) -> Result<Vec<Vec<u32>>, String> {
    let get_setting = |name| {
        let mut settings = header_value.split(';').filter_map(|setting| setting.split_once('='));
        let setting = settings.find(|(key, _)| key.trim() == name);
        setting.map(|(_, value)| value.trim()).ok_or(format!("it has no `{name}`"))
    };
    let form_count = get_setting("nplurals")?
        .parse()
        .ok()
        .filter(|form_count| (1..=MAX_PLURAL_FORMS).contains(form_count))
        .ok_or(format!("`nplurals` must be a number from 1 to {MAX_PLURAL_FORMS}"))?;
    let expression = PluralExpression::parse(get_setting("plural")?)
        .ok_or("`plural` is not a C expression of n")?;
    let mut numbers_by_form = vec![Vec::new(); form_count];
    for number in iter_plural_samples() {
        let form_index = expression
            .evaluate(number.into())
            .ok_or(format!("`plural` divides by zero for n={number}"))?;
        let numbers =
            usize::try_from(form_index).ok().and_then(|index| numbers_by_form.get_mut(index));
        numbers
            .ok_or_else(|| {
                format!("`plural` is {form_index} for n={number}, but nplurals={form_count}")
            })?
            .push(number);
    }
    Ok(numbers_by_form)
}

impl PluralForms {
    pub fn parse(header_value: &str) -> Self {
        if header_value.contains("INTEGER") {
            return Self::Missing;
        }
        collect_form_numbers(header_value).map_or_else(Self::Invalid, Self::Valid)
    }

    /// Makes `entry`, whose source is the `msgid`, the form at `form_index` of a message with
    /// `form_count` forms.
    pub fn apply_to_entry(
        &self,
        entry: &mut CatEntry,
        plural_source: &str,
        form_index: usize,
        form_count: usize,
    ) {
        let numbers = match self {
            Self::Valid(forms) if form_index < forms.len() => &forms[form_index],
            _ => guess_numbers(form_index, form_count),
        };
        entry.plural_form = Some(PluralForm::from_numbers(numbers));
        // gettext selects `msgid` for 1, whatever the source language.
        let source_index = PluralRules::load(None, PluralType::Cardinal).select_source_text(
            &[PluralSelector::One, PluralSelector::Other],
            &[&entry.source, plural_source],
            numbers,
        );
        if source_index != Some(0) {
            entry.source = plural_source.into();
        }
        if form_index == 0 {
            entry.file_findings.extend(self.check_form_count(form_count));
        } else {
            entry.id = Some(format!("{}[{form_index}]", entry.id.as_deref().unwrap_or_default()));
            entry.has_stable_id = true;
        }
    }

    /// Returns the first numbers that select the form at `form_index`.
    pub fn list_examples(&self, form_index: usize) -> Vec<u32> {
        let Self::Valid(forms) = self else { return Vec::new() };
        forms.get(form_index).into_iter().flatten().take(MAX_EXAMPLES).copied().collect()
    }

    fn check_form_count(&self, form_count: usize) -> Option<Finding> {
        Some(match self {
            Self::Missing => Finding::warning(
                Flag::Plurals,
                "the file has plural forms, but no Plural-Forms header",
            ),
            Self::Invalid(cause) => Finding::error(
                Flag::Plurals,
                format!("the Plural-Forms header is invalid: {cause}"),
            ),
            Self::Valid(forms) if forms.len() == form_count => return None,
            Self::Valid(forms) => Finding::error(
                Flag::Plurals,
                format!(
                    "the number of plural forms is {form_count}, but the header has nplurals={}",
                    forms.len()
                ),
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gets_the_source_that_its_numbers_select() {
        const SINGULAR: (&str, PluralForm) = ("One file", PluralForm::SingleNumber);
        const ONE_NUMBER: (&str, PluralForm) = ("%d files", PluralForm::SingleNumber);
        const PLURAL: (&str, PluralForm) = ("%d files", PluralForm::SeveralNumbers);
        for (header_value, expected_forms) in [
            ("nplurals=1; plural=0;", &[PLURAL][..]),
            ("nplurals=2; plural=(n != 1)", &[SINGULAR, PLURAL]),
            (" nplurals = 2 ; plural = n>1;", &[SINGULAR, PLURAL]),
            ("nplurals=2; plural=n%10!=1 || n%100==11;", &[PLURAL, PLURAL]),
            (
                "nplurals=4; plural=n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3;",
                &[ONE_NUMBER, SINGULAR, ONE_NUMBER, PLURAL],
            ),
            (
                "nplurals=3; plural=n==1 ? 0 : n!=0 && n%1000000==0 ? 1 : 2;",
                &[SINGULAR, PLURAL, PLURAL],
            ),
            ("nplurals=INTEGER; plural=EXPRESSION;", &[SINGULAR, PLURAL]),
            ("nplurals=3;", &[SINGULAR, ONE_NUMBER, ONE_NUMBER]),
        ] {
            let forms = PluralForms::parse(header_value);
            for (form_index, &expected) in expected_forms.iter().enumerate() {
                let mut entry = CatEntry { source: "One file".into(), ..CatEntry::default() };
                forms.apply_to_entry(&mut entry, "%d files", form_index, expected_forms.len());
                assert_eq!(
                    (&*entry.source, entry.plural_form.unwrap()),
                    expected,
                    "{header_value}"
                );
            }
        }
    }

    #[test]
    fn invalid_header_names_its_cause() {
        for (header_value, expected) in [
            ("nplurals=2;", "no `plural`"),
            ("nplurals=99999999; plural=0;", "from 1 to 20"),
            ("nplurals=2; plural=n !! 1;", "not a C expression"),
            ("nplurals=2; plural=1/n;", "divides by zero for n=0"),
            ("nplurals=2; plural=n;", "is 2 for n=2"),
        ] {
            let cause = collect_form_numbers(header_value).unwrap_err();
            assert!(cause.contains(expected), "{cause}");
        }
    }
}
