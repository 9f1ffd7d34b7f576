//! Quantities as people write and read them.

use std::time::Duration;

/// Reads `2GB`, `512M`, `1.5 GiB` or a number of bytes. A kilobyte is 1,024 bytes.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|&prefix| unit.strip_prefix(prefix).is_some_and(|suffix| matches!(suffix, "" | "b" | "ib")));
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * 1024f64.powi(power as i32)) as u64),
        _ => Err(format!("`{text}` is not a size; write one like 500MB or 2GB")),
    }
}

/// A positive length of time, of at most ten years.
pub fn duration(seconds: f64) -> Result<Duration, String> {
    match seconds > 0.0 {
        true => Ok(Duration::from_secs_f64(seconds.min(10.0 * 365.0 * 86_400.0))),
        false => Err(format!("a time limit is a positive number of seconds, not {seconds}")),
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    duration(text.parse().map_err(|_| format!("`{text}` is not a number of seconds"))?)
}

/// `1,234,567`
pub fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// `value / base`, where nothing against nothing is a draw.
pub fn ratio(value: u64, base: u64) -> f64 {
    if value == base { 1.0 } else { value as f64 / base as f64 }
}

/// `; did you mean ...?`, or nothing if no choice is close to `word`.
pub fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = choices.into_iter().map(|choice| (strsim::jaro(word, choice), choice));
    let closest = likeness.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0));
    closest.map_or(String::new(), |(_, choice)| format!("; did you mean `{choice}`?"))
}

/// A command as a shell reads it, quoted only where it must be.
pub(crate) fn shell_line(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let is_bare = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./,=+:@".contains(&byte));
    let quote = |word: &String| match !word.is_empty() && is_bare(word) {
        true => word.clone(),
        false => quoter.quote(word).expect("only a nul cannot be quoted").into(),
    };
    Vec::from_iter(words.iter().map(quote)).join(" ")
}

/// Like [`shell_line`], refusing what no shell could pass on.
pub fn shell_words(words: &[String]) -> anyhow::Result<String> {
    anyhow::ensure!(!words.iter().any(|word| word.contains('\0')), "a command cannot hold a nul byte");
    Ok(shell_line(words))
}

/// `LINE:COLUMN` of what follows `before`.
pub(crate) fn place_after(before: &str) -> String {
    let column = before.chars().rev().take_while(|&c| c != '\n').count();
    format!("{}:{}", before.split('\n').count(), column + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_the_usual_suffixes() {
        let sizes = ["100", "2k", "1.5 MiB", "2GB"].map(|text| parse_bytes(text).unwrap());
        assert_eq!(sizes, [100, 2048, 3 << 19, 2 << 30]);
        for bad in ["", "GB", "-1G", "0", "2 gallons", "inf"] {
            assert!(parse_bytes(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn times_are_positive() {
        assert_eq!(parse_seconds("0.5"), Ok(Duration::from_millis(500)));
        assert!(parse_seconds("1e300").is_ok());
        for bad in ["0", "-1", "NaN", "soon"] {
            assert!(parse_seconds(bad).is_err(), "{bad}");
        }
    }
}
