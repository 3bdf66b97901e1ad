//! Appends advice about options and commands to the library's messages, which name none.

use std::collections::{BTreeMap, BTreeSet};

use editcast_corpus::lm::LanguageModelError;
use editcast_engine::{
    Error, ExtractionError, InputError, ModelError, OnlineError, SkipReason, StoreError,
    TrainingError, WorkspaceError,
    formats::{FieldError, ReadError},
    messages::{UNNAMED_LANGUAGE_PAIR, format_unseen_pair_warning},
};
use editcast_server::{KeyError, ServeError};

/// Formats `error` with its context, and with advice if a library error caused it.
pub fn format_command_error(error: anyhow::Error) -> String {
    let message = format!("{error:#}");
    append_advice(message, into_library_error(error).as_ref().and_then(get_advice))
}

/// Formats `error` with its advice.
pub fn format_library_error(error: &Error) -> String {
    append_advice(error.to_string(), get_advice(error))
}

/// Formats how the rows in `counts` could be learned, as a suffix for the message that counts them.
pub fn format_skip_advice(counts: &BTreeMap<SkipReason, u64>) -> String {
    let mut clauses = Vec::from_iter(counts.keys().copied().filter_map(get_skip_advice));
    clauses.dedup();
    clauses.iter().map(|clause| format!("; {clause}")).collect()
}

/// Formats the warning about unseen `language_pairs`, if there are any.
pub fn format_unseen_pair_advice(language_pairs: &BTreeSet<String>) -> Option<String> {
    let mut warning = format_unseen_pair_warning(language_pairs)?;
    warning += " `editcast learn` improves them.";
    if language_pairs.contains(UNNAMED_LANGUAGE_PAIR) {
        warning += " --langs sets the language pair.";
    }
    Some(warning)
}

fn append_advice(message: String, advice: Option<String>) -> String {
    match advice {
        Some(advice) => format!("{message}; {advice}"),
        None => message,
    }
}

/// Converts the error type of any library layer to [`Error`], where each cause has one variant.
fn into_library_error(error: anyhow::Error) -> Option<Error> {
    if error.is::<ServeError>() {
        let Ok(ServeError::Engine(cause)) = error.downcast() else { return None };
        return Some(cause);
    }
    if error.is::<KeyError>() {
        let Ok(KeyError::Engine(cause)) = error.downcast() else { return None };
        return Some(cause);
    }
    error
        .downcast::<Error>()
        .or_else(|error| error.downcast::<WorkspaceError>().map(Error::from))
        .or_else(|error| error.downcast::<OnlineError>().map(Error::from))
        .or_else(|error| error.downcast::<TrainingError>().map(Error::from))
        .or_else(|error| error.downcast::<ModelError>().map(Error::from))
        .or_else(|error| error.downcast::<StoreError>().map(Error::from))
        .or_else(|error| error.downcast::<ReadError>().map(Error::from))
        .or_else(|error| error.downcast::<FieldError>().map(Error::from))
        .ok()
}

fn get_advice(error: &Error) -> Option<String> {
    let advice = match error.get_cause() {
        Error::Field(cause) => return get_field_advice(cause),
        Error::Input(cause) => return get_input_advice(cause),
        Error::Workspace(cause) => return get_workspace_advice(cause),
        Error::Training(cause) => get_training_advice(cause)?,
        Error::Read(ReadError::NoHeader { .. }) => "for plain text, use --source and --mt",
        Error::Read(ReadError::UnsupportedFormat { .. }) => "for plain text, use --source and --mt",
        Error::Read(ReadError::NoSourceFile { .. } | ReadError::KeysAsSources { .. }) => {
            "name it with --source-file"
        }
        Error::Read(ReadError::UnusedSourceFile { .. }) => "omit --source-file",
        Error::Read(ReadError::MultipleLanguagePairs { .. }) => {
            "`editcast sources --langs PAIR -o FILE.tsv` extracts one"
        }
        Error::Read(cause) => return get_field_advice(cause.as_field_error()?),
        Error::Model(ModelError::EncoderUnavailable { .. }) => {
            "`--model light` needs no encoder, and `editcast workspace rebuild --model light` switches a workspace to it"
        }
        Error::Online(OnlineError::TooManyTasks) => "--task-by selects the fields",
        Error::Online(OnlineError::NotLearned(_)) => "run `editcast learn` on labeled rows first",
        Error::Store(StoreError::NotWiped(_)) => "run `editcast workspace forget` again",
        _ => return None,
    };
    Some(advice.into())
}

fn get_field_advice(error: &FieldError) -> Option<String> {
    match error {
        FieldError::MissingField { field, .. } => {
            Some(format!("name its column with --column {field}=NAME"))
        }
        FieldError::AmbiguousColumn { field, .. } => {
            Some(format!("or select one with --column {field}=NAME"))
        }
        _ => None,
    }
}

fn get_input_advice(error: &InputError) -> Option<String> {
    let advice = match error {
        InputError::NothingToLearn { skipped_counts } => {
            return format_skip_advice(skipped_counts).strip_prefix("; ").map(Into::into);
        }
        InputError::NoPretranslation => {
            "name the pre-translated version of this job with --mt-from"
        }
        InputError::EncoderRequired { option } => {
            return Some(format!("use --{option} only with --encoder"));
        }
        InputError::UnknownField { .. } => "--column takes FIELD=NAME",
        InputError::SeveralTargetLanguages => "select one language pair with --langs",
        InputError::TranslationCountMismatch { .. } => "`editcast sources` lists them",
        InputError::CorpusSideRequired => "select one with --side source or --side target",
        InputError::UnusedCorpus => "select one with --set",
        InputError::EmptyFilterRange { .. } => "--keep-above must be less than --keep-below",
        InputError::LanguageModel { cause, .. }
            if matches!(cause.downcast_ref(), Some(LanguageModelError::UnknownFormat)) =>
        {
            "`editcast corpus lm` builds one"
        }
        _ => return None,
    };
    Some(advice.into())
}

fn get_workspace_advice(error: &WorkspaceError) -> Option<String> {
    let advice = match error {
        WorkspaceError::Pinned { setting, .. } => {
            return Some(format!("change it with `editcast workspace rebuild --{setting} …`"));
        }
        WorkspaceError::DamagedEvents { .. } => {
            "`editcast workspace rebuild --drop-damaged` deletes them"
        }
        WorkspaceError::OtherClient { .. } => "select one with --workspace",
        WorkspaceError::DestinationNotEmpty => {
            "to add to them, use `editcast workspace export` and `editcast learn`"
        }
        _ => return None,
    };
    Some(advice.into())
}

fn get_training_advice(error: &TrainingError) -> Option<&'static str> {
    Some(match error {
        TrainingError::MissingText => "for rows of `features` alone, use `editcast learn`",
        TrainingError::MissingHter { .. } => "--label selects another column",
        TrainingError::AdapterMismatch { .. } => "the same applies to --frozen",
        TrainingError::Extraction(ExtractionError::EmptyCorpus { .. }) => {
            "name a corpus with --corpus"
        }
        TrainingError::Extraction(ExtractionError::SideForParallelCorpus) => "omit --corpus-side",
        TrainingError::Extraction(ExtractionError::UnknownCorpusSide) => {
            "specify it with --corpus-side"
        }
        _ => return None,
    })
}

fn get_skip_advice(reason: SkipReason) -> Option<&'static str> {
    Some(match reason {
        SkipReason::NoLabel | SkipReason::NoText => {
            "a row needs MT with a `post_edit`, or a label such as `hter`"
        }
        SkipReason::NoMt => {
            "name the pre-translated job with --mt-from, or see `editcast sources --help` for a translation memory"
        }
        SkipReason::NotMt => {
            "if a CAT file records its MT under another origin, name that with --mt-origin"
        }
        SkipReason::Unconfirmed => {
            "if a person did review them, use --assume-confirmed, or --assume-audited for only the audited segments"
        }
        SkipReason::Outdated
        | SkipReason::Approved
        | SkipReason::Resegmented
        | SkipReason::OverLimit => {
            return None;
        }
    })
}

#[cfg(test)]
mod tests {
    use editcast_engine::RowLocation;

    use super::*;

    #[test]
    fn nested_error_with_context_gets_advice() {
        let error = WorkspaceError::Online(OnlineError::TooManyTasks);
        let expected = format!("cannot open a.db: {error}; --task-by selects the fields");
        let error = anyhow::Error::from(error).context("cannot open a.db");
        assert_eq!(format_command_error(error), expected);
    }

    #[test]
    fn row_error_gets_advice_of_its_cause() {
        let cause = FieldError::MissingField { field: "mt".into(), available_fields: Vec::new() };
        let error = Error::from(cause).with_location(RowLocation::Index(0));
        let expected = format!("{error}; name its column with --column mt=NAME");
        assert_eq!(format_library_error(&error), expected);
    }

    #[test]
    fn error_without_advice_is_unchanged() {
        assert_eq!(format_command_error(anyhow::anyhow!("no input")), "no input");
    }
}
