use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use fluent_bundle::FluentResource;

use super::locales::{ADVICE, CHINESE, ENGLISH};
use super::{Language, Reader, Words, say};
use crate::text::regex;

/// Each message's id, with the variables that it takes.
fn messages(file: &str) -> BTreeMap<&str, BTreeSet<&str>> {
    assert_eq!(FluentResource::try_new(file.into()).err().map(|(_, errors)| errors), None);
    let variable = regex(r"\$(\w+)");
    let entry = regex(r"(?m)^([a-z0-9-]+) =(.*(?:\n .*)*)");
    let entries = entry.captures_iter(file).map(|found| found.extract().1);
    entries
        .map(|[id, text]| (id, variable.captures_iter(text).map(|found| found.extract::<1>().1[0]).collect()))
        .collect()
}

fn read_all(folder: &str) -> String {
    let files = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect()
}

#[test]
fn every_message_is_translated_and_takes_no_new_variable() {
    for (english, chinese) in
        [(&*read_all("locales/en").replace(ADVICE, ""), &*read_all("locales/zh")), (ENGLISH, CHINESE)]
    {
        let (english, mut chinese) = (messages(english), messages(chinese));
        for (id, variables) in english {
            assert!(chinese.remove(id).is_some_and(|used| used.is_subset(&variables)), "{id}");
        }
        assert_eq!(chinese, BTreeMap::new());
    }
}

#[test]
fn the_source_says_every_message_and_no_other() {
    let (source, files) = (read_all("src"), [ENGLISH, ADVICE].concat());
    let ids_in = |text, pattern| -> BTreeSet<&str> {
        regex(pattern).captures_iter(text).map(|found| found.extract::<1>().1[0]).collect()
    };
    let said = &ids_in(&source, r#"say!\(\s*"([a-z0-9-]+)""#) | &ids_in(&files, r"\{ ([a-z][a-z0-9-]*) \}");
    let written = messages(&files).into_keys().collect();
    assert_eq!(&said ^ &written, BTreeSet::new());
}

#[test]
fn a_fix_names_what_its_reader_has_in_front_of_them() {
    let fix = say!("correct-setting", name = "gatewayUrl");
    assert_eq!(fix.to(Reader::Terminal), "Correct gatewayUrl.");
    assert_eq!(fix.to(Reader::Card(Language::En)), "Correct “Gateway URL”.");
    assert_eq!(fix.to(Reader::Command(Language::Zh)), "请修正“网关地址”。");
}

#[test]
fn values_stay_text_and_are_all_that_is_edited() {
    let mut words = say!("no-gateway", url = "{ $url } gateway").then("A gateway.").then(Words::default());
    words.edit(&|text| text.replace("gateway", "*"));
    assert_eq!(words.to_string(), "No gateway is running at { $url } *. A *.");
}
