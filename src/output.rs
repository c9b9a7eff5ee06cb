//! Writing files, so that a reader sees the old content or the new and never a part.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use crate::Error;

pub(crate) fn write_text(path: &Path, text: &str) -> Result<(), Error> {
    write(path, |out| out.write_all(text.as_bytes()))
}

pub(crate) fn write(path: &Path, content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<(), Error> {
    replace(path, |file| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        content(&mut out)?;
        out.flush()
    })
    .map_err(|error| unwritable(path, &error))
}

pub(crate) fn append(path: &Path, text: &str) -> Result<(), Error> {
    let appended =
        File::options().create(true).append(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()));
    appended.map_err(|error| unwritable(path, &error))
}

/// Removes what an earlier run left at `path`.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    if !path.is_file() {
        return Ok(());
    }
    fs::remove_file(path)
        .map_err(|error| Error::incomplete(format!("could not remove the stale {}: {error}", path.display())))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::incomplete(format!("could not write {}: {error}", path.display()))
}

fn replace(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe, such as /dev/stdout, cannot be replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&File::options().write(true).open(path)?);
    }
    let path = identity(path);
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opened by hand to get the usual permissions and not a temporary file's private ones.
    let draft = tempfile::Builder::new().prefix(".mcp-interviewer").make_in(folder, |name| File::create_new(name))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    fill(draft.as_file())?;
    draft.persist(&path).map(drop).map_err(|failed| failed.error)
}

/// The same path for every way to spell one file, whether it exists yet or not.
pub(crate) fn identity(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}
