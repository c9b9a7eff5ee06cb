//! Reading the files that people save: any usual encoding and line ending gives the same text.

use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Error;
use crate::limits::MAX_FILE_BYTES;

/// The text of `path`, with LF line ends. `what` names the kind of file in errors.
pub(crate) fn read_text(path: &Path, what: &str) -> Result<String, Error> {
    std::fs::File::open(path)
        .and_then(read_bounded)
        .map_err(|error| error.to_string())
        .and_then(|bytes| decode(&bytes))
        .map_err(|cause| Error::usage(format!("cannot read the {what} {}: {cause}", path.display())))
}

pub(crate) fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is past the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Decodes UTF-8 or UTF-16, with a byte-order mark or without, and turns every line end into LF.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => std::str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
            let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
            format!("line {line} is neither UTF-8 nor UTF-16; save the file as UTF-8")
        })?,
    };
    let text = text.trim_start_matches('\u{feff}');
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    String::from_utf16(&units)
        .ok()
        .filter(|_| rest.is_empty())
        .ok_or_else(|| "it starts as UTF-16 but is cut or damaged; save the file as UTF-8".to_owned())
}

/// Parses JSON; the error names the file, the line and the cause.
pub(crate) fn parse_json<T: DeserializeOwned>(text: &str, file: &str) -> Result<T, Error> {
    if text.trim().is_empty() {
        return Err(Error::usage(format!("{file} is empty")));
    }
    serde_json::from_str(text).map_err(|error| {
        let hint = if error.to_string().contains("hex escape") {
            "; that is half of a surrogate pair, as a cut emoji leaves"
        } else {
            ""
        };
        Error::usage(format!("{file} is not valid JSON: {error}{hint}"))
    })
}

/// The line, counted from 1, that holds byte `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn encodings_and_line_ends_give_the_same_text() {
        let saved = "{\r\n\"é\": 1}";
        let with_mark = format!("\u{feff}{saved}");
        for text in [saved, &with_mark] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).unwrap(), "{\n\"é\": 1}");
            }
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(decode(b"ab\ncaf\xe9").unwrap_err().starts_with("line 2 "));
    }
}
