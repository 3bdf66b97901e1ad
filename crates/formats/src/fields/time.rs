//! Timestamp parsing.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

/// Parses an unambiguous date or date-time (UTC unless it has an offset), or Unix time in seconds.
pub fn parse_timestamp(text: &str) -> Result<Timestamp, String> {
    let parse_iso_as_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    // Dates with slashes must start with the year: 01/03 is January 3 or March 1, depending on the
    // locale.
    let parse_localized = || {
        let patterns = ["%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y"]
            .into_iter()
            .flat_map(|date| ["", " %H:%M", " %H:%M:%S"].map(|time| [date, time].concat()));
        let time = patterns
            .filter_map(|pattern| DateTime::strptime(pattern, text).ok())
            .find(|time| time.year() >= 1970)?;
        TimeZone::UTC.to_timestamp(time).ok()
    };
    // A smaller number is more likely a spreadsheet's serial date than a Unix time.
    let parse_unix_time = || {
        let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 1e8)?;
        Timestamp::from_millisecond((seconds * 1e3) as i64).ok()
    };
    text.parse()
        .ok()
        .or_else(parse_iso_as_utc)
        .or_else(parse_localized)
        .or_else(parse_unix_time)
        .ok_or_else(|| {
            format!(
                "{text:?} is not an unambiguous timestamp; use ISO 8601, such as 2026-03-01 or 2026-03-01T14:30:00Z"
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_supported_formats_parse_to_same_timestamp() {
        for text in [
            "2026-03-01",
            "2026-03-01 00:00",
            "2026-03-01T01:00:00+01:00",
            "20260301T000000Z",
            "1772323200",
            "2026/03/01",
            "01.03.2026 00:00",
            "1 Mar 2026",
        ] {
            assert_eq!(parse_timestamp(text).unwrap().as_second(), 1_772_323_200, "{text}");
        }
    }

    #[test]
    fn rejects_ambiguous_dates() {
        assert!(parse_timestamp("01/03/2026").is_err());
        assert!(parse_timestamp("46082").is_err());
    }
}
