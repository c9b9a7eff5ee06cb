//! Random JSON for property tests, dense in the words that schemas and catalogs use.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const KEYWORDS: &str = "type type type properties properties items required enum const default examples anyOf oneOf \
    allOf not if then $ref $ref $defs definitions $id $anchor $dynamicRef $dynamicAnchor prefixItems additionalItems \
    additionalProperties patternProperties propertyNames dependencies dependentRequired dependentSchemas contains \
    unevaluatedItems minimum maximum exclusiveMinimum multipleOf minLength maxLength minItems maxItems minContains \
    uniqueItems pattern format title description readOnly deprecated nullable x-mcp-header a b";
const WORDS: &str = "string integer number boolean array object null int a b # #a #/$defs/a #/properties/a #/a \
    https://example.com/a ^a+$ (?=a) ( é\u{202e} {a} a:b";

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

fn one_of(words: &'static str) -> impl Strategy<Value = &'static str> {
    select(words.split_whitespace().collect::<Vec<_>>())
}

pub(crate) fn scalar() -> impl Strategy<Value = Value> {
    prop_oneof![
        one_of(WORDS).prop_map(Value::from),
        select(vec![json!(null), json!(true), json!(false), json!(""), json!([]), json!({})]),
        select(vec![json!(0), json!(1), json!(-1), json!(1.5), json!(2.0), json!(u64::MAX), json!(1e300)]),
    ]
}

/// Any JSON whose keys are among the space-separated `keys`.
pub(crate) fn json_with(keys: &'static str) -> impl Strategy<Value = Value> {
    scalar().prop_recursive(5, 40, 4, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((one_of(keys), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// An object of keywords with any values, so usually a broken schema.
pub(crate) fn wild_schema(keywords: std::ops::Range<usize>) -> impl Strategy<Value = Value> {
    prop::collection::vec((one_of(KEYWORDS), json_with(KEYWORDS)), keywords).prop_map(Value::from_iter)
}

/// A schema whose keywords have values of the right kind. It may refer to `#/$defs/a`.
pub(crate) fn sound_schema() -> impl Strategy<Value = Value> {
    let plain = prop_oneof![
        select(&super::TYPE_NAMES[..]).prop_map(|name| ("type", json!(name))),
        Just(("type", json!(["array", "null"]))),
        Just(("$ref", json!("#/$defs/a"))),
        Just(("required", json!(["a"]))),
        Just(("pattern", json!("^a"))),
        prop::collection::vec(scalar(), 1..4).prop_map(|values| ("enum", json!(values))),
        (one_of("const default"), scalar()),
        (
            one_of("minimum maximum exclusiveMinimum minLength maxLength minItems maxItems"),
            (0..3).prop_map(Value::from)
        ),
    ];
    prop::collection::vec(plain, 0..3).prop_map(Value::from_iter).prop_recursive(3, 12, 3, |inner| {
        (inner.clone(), inner.clone(), inner, 0..5).prop_map(|(mut schema, first, second, kind): (Value, _, _, _)| {
            match kind {
                0 => schema["anyOf"] = json!([first, second]),
                1 => schema["oneOf"] = json!([first, second]),
                2 => schema["items"] = first,
                _ => schema["properties"] = json!({ "a": first, "b": second }),
            }
            schema
        })
    })
}
