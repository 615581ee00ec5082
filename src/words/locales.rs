//! The Fluent files, and the three functions that their messages may call.

use std::collections::HashMap;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use serde::Deserialize;
use thousands::Separable;

use super::{Language, Phrase, Reader, Value};

type Bundle = FluentBundle<FluentResource>;

macro_rules! files {
    ($($path:literal),*) => { concat!($(include_str!(concat!("../../locales/", $path, ".ftl"))),*) };
}

pub const ENGLISH: &str = files!("en/doctor", "en/gateway", "en/settings", "en/work");
pub const CHINESE: &str = files!("zh/doctor", "zh/gateway", "zh/settings", "zh/work");
/// Next steps that only a model or a terminal is shown.
pub const ADVICE: &str = files!("en/advice");

/// Each is built on first use.
static BUNDLES: Lazy<Mutex<HashMap<Reader, Bundle>>> = Lazy::new(Mutex::default);

static SETTINGS: Lazy<Vec<Setting>> =
    Lazy::new(|| serde_json::from_str(include_str!("../../settings.json")).expect("settings.json is valid"));

#[derive(Deserialize)]
struct Setting {
    name: String,
    label: Phrase,
}

pub fn format(id: &str, values: &[(&'static str, Value)], reader: Reader) -> String {
    let arguments: FluentArgs<'_> = (values.iter())
        .map(|(name, value)| match value {
            Value::Number(number) => (*name, FluentValue::from(number)),
            Value::Words(words) => (*name, words.to(reader).into()),
        })
        .collect();
    let mut bundles = BUNDLES.lock();
    let bundle = bundles.entry(reader).or_insert_with(|| bundle_for(reader));
    let pattern = bundle.get_message(id).and_then(|message| message.value());
    let pattern = pattern.expect("a test checks each id against the files");
    let mut errors = Vec::new();
    let text = bundle.format_pattern(pattern, Some(&arguments), &mut errors);
    debug_assert!(errors.is_empty(), "{id}: {errors:?}");
    text.into_owned()
}

pub fn is_advice(id: &str) -> bool {
    ADVICE.contains(&format!("\n{id} ="))
}

fn bundle_for(reader: Reader) -> Bundle {
    let (tag, messages) = match reader.language() {
        Language::En => ("en", ENGLISH),
        Language::Zh => ("zh", CHINESE),
    };
    let mut bundle = Bundle::new_concurrent(vec![tag.parse().expect("the tag is valid")]);
    bundle.add_resource_overriding(FluentResource::try_new([messages, ADVICE].concat()).expect("they parse"));
    // The marks that isolate right-to-left text would reach models and terminals.
    bundle.set_use_isolating(false);
    bundle.set_formatter(Some(|value, _| match value {
        FluentValue::Number(number) => Some(number.value.separate_with_commas()),
        _ => None,
    }));
    for (name, function) in
        [("READER", kind_of as fn(&str, Reader) -> String), ("SETTING", setting), ("PARAMETER", parameter)]
    {
        let added = bundle.add_function(name, move |given, _| match given {
            [FluentValue::String(name)] => function(name, reader).into(),
            _ => function("", reader).into(),
        });
        added.expect("the names differ");
    }
    bundle
}

/// `READER()`, to choose a variant by.
fn kind_of(_: &str, reader: Reader) -> String {
    let kind = match reader {
        Reader::Model => "model",
        Reader::Terminal => "terminal",
        Reader::Card(_) => "card",
        Reader::Command(_) => "command",
    };
    kind.into()
}

/// `SETTING("gatewayUrl")`: its label for those who have the card, and its name for the rest.
fn setting(name: &str, reader: Reader) -> String {
    if matches!(reader, Reader::Model | Reader::Terminal) {
        return name.into();
    }
    match (SETTINGS.iter().find(|setting| setting.name == name), reader.language()) {
        (Some(setting), Language::En) => format!("“{}”", setting.label.en),
        (Some(setting), Language::Zh) => format!("“{}”", setting.label.zh),
        (None, _) => name.into(),
    }
}

/// `PARAMETER("files")`: a parameter of the tool, or what stands for it on the command line.
fn parameter(name: &str, reader: Reader) -> String {
    match (reader, name) {
        (Reader::Terminal, "prompt") => "the task".into(),
        (Reader::Terminal, "files") => "--file".into(),
        (Reader::Terminal, _) => format!("--{name}"),
        _ => format!("`{name}`"),
    }
}
