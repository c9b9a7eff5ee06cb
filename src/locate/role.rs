//! What a file's path says about whether a server can be defined in it.

/// The kinds of file that are searched. Tests, docs and dependencies are not even read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Code,
    /// JSON, YAML and the like: an OpenAPI document, or tools that the server loads.
    Data,
    /// Examples, scripts and built output. They count when nothing better matches.
    Secondary,
}

/// Files that describe a package, best first.
pub(super) const MANIFESTS: &str = "package.json pyproject.toml Cargo.toml go.mod pom.xml build.gradle.kts \
    build.gradle setup.py deno.json composer.json Gemfile mix.exs Package.swift server.json manifest.json";

const DEPENDENCY_FOLDERS: &str = "node_modules bower_components vendor third_party venv site-packages __pycache__ \
    target obj coverage htmlcov";
const TEST_FOLDERS: &str = "test tests __tests__ __mocks__ mocks e2e testdata test-data test_data fixtures \
    __fixtures__ snapshots __snapshots__ cassettes";
const SECONDARY_FOLDERS: &str = "dist build out doc docs website example examples sample samples demo demos \
    benchmark benchmarks bench evals eval";
const NEVER_SOURCE: &str = "md mdx markdown rst adoc txt html htm css scss svg log lock sum snap golden map sarif \
    csv tsv jsonl ndjson ipynb patch diff orig rej bak pyi png jpg jpeg gif webp ico pdf zip gz tgz jar class dll \
    exe so dylib wasm pyc woff woff2 ttf mp3 mp4 mov";
const DATA: &str = "json jsonc json5 yaml yml toml xml resx properties";

/// Whether `word` is one of the space-separated `words`, ignoring case.
pub(super) fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(super) fn is_skipped_folder(name: &str) -> bool {
    // .NET names a test project `Shop.Tests` or `Shop.UnitTests`.
    let test_project = name.ends_with("Tests") || [".Test", "-tests", "_tests"].iter().any(|end| name.ends_with(end));
    among(DEPENDENCY_FOLDERS, name) || among(TEST_FOLDERS, name) || test_project
}

pub(super) fn is_data(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| among(DATA, extension))
}

/// The role of the file at `path`, which starts below the folder that the user named. So naming
/// a folder of tests or examples as the source makes it count in full.
pub(super) fn of(path: &str) -> Option<Role> {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_test = [".test", ".spec", "_test", "_tests", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end))
        || stem.starts_with("test_")
        || among("tests conftest", stem);
    let only_describes = among(NEVER_SOURCE, extension)
        || among(MANIFESTS, name)
        || among("readme changelog changes license notice mcp-interview mcp-interviewer", stem)
        || [".min", ".d", "-lock"].iter().any(|end| stem.ends_with(end));
    if only_describes || (is_test && !among("openapi.spec api.spec api_spec openapi_spec", stem)) {
        None
    } else if folders.split('/').any(|folder| among(SECONDARY_FOLDERS, folder)) {
        Some(Role::Secondary)
    } else {
        Some(if is_data(name) { Role::Data } else { Role::Code })
    }
}

#[cfg(test)]
mod tests {
    use super::{Role, of};

    #[test]
    fn a_path_gives_its_role() {
        for path in ["a_test.go", "src/a.test.ts", "test_a.py", "ATests.cs", "README", "a.md", "a.d.ts", "a.min.js"] {
            assert_eq!(of(path), None, "{path}");
        }
        for path in ["src/latest.ts", "contest.py", "bin/server", "tools/testing.go"] {
            assert_eq!(of(path), Some(Role::Code), "{path}");
        }
        assert_eq!(of("api/openapi.yaml"), Some(Role::Data));
        assert_eq!(of("dist/index.js"), Some(Role::Secondary));
    }
}
