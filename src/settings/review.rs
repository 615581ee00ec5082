//! The settings card's unsaved edits: what each comes to, and the writes that would save them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Settings;

type Values = Map<String, Value>;

#[derive(Deserialize)]
pub struct Proposal {
    /// The row's config.
    inherited: Values,
    /// The user's settings, with the edits.
    own: Values,
    changed: Vec<String>,
}

#[derive(Serialize)]
pub struct Review {
    /// Every good setting, in its plain form.
    values: Values,
    problems: BTreeMap<String, String>,
    /// As DSH's settings service takes them.
    changes: Vec<Value>,
}

impl Proposal {
    pub fn review(self) -> Review {
        let Self { inherited, mut own, changed } = self;
        // Emptying a field resets it, unless empty is a value that the setting can have.
        let defaults = Review::of([]).values;
        own.retain(|name, value| {
            let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
            !(is_blank && changed.contains(name) && defaults.get(name).is_none_or(|default| default != ""))
        });
        let unedited = Review::of(&inherited).values;
        let mut review = Review::of(inherited.iter().chain(&own));
        for name in changed {
            let value = review.values.get(&name).filter(|&value| unedited.get(&name) != Some(value));
            review.changes.push(match value.filter(|_| own.contains_key(&name)) {
                Some(value) => json!({ "op": "set", "path": [name], "value": value }),
                None => json!({ "op": "unset", "path": [name] }),
            });
        }
        review
    }
}

impl Review {
    /// Judges each setting by itself, so that every bad one is marked. The last of a name counts.
    fn of<'a>(given: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Self {
        let mut values = Settings::normalize(&Value::Null).expect("the defaults are valid");
        let mut problems = BTreeMap::new();
        for (name, value) in given.into_iter().collect::<BTreeMap<_, _>>() {
            match Settings::normalize(&json!({ name: value })) {
                Ok(mut plain) => values.extend(plain.remove_entry(name)),
                Err(failure) => {
                    values.remove(name);
                    problems.insert(name.clone(), failure.to_string());
                }
            }
        }
        Self { values, problems, changes: Vec::new() }
    }
}
