//! The settings card's unsaved edits: what each comes to, and the writes that would save them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::failure::Result;
use crate::gateway::Key;
use crate::settings::Settings;
use crate::words::Phrase;

type Values = Map<String, Value>;

#[derive(Deserialize)]
pub struct Proposal {
    /// The row's config.
    inherited: Values,
    /// The user's settings, with the edits.
    own: Values,
    changed: Vec<String>,
    /// As it was typed. It is only checked here.
    key: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Every good setting, in its plain form.
    values: Values,
    problems: BTreeMap<String, Phrase>,
    key_problem: Option<Phrase>,
    /// As DSH's settings service takes them.
    changes: Vec<Value>,
}

impl Proposal {
    /// `taken_names` are those of DSH's other subagent providers.
    pub fn review(self, taken_names: &[String]) -> Review {
        let Self { inherited, mut own, changed, key } = self;
        // Emptying a field resets it, unless empty is a value that the setting can have.
        let defaults = Review::of([], &[]).values;
        own.retain(|name, value| {
            let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
            !(is_blank && changed.contains(name) && defaults.get(name).is_none_or(|default| default != ""))
        });
        let unedited = Review::of(&inherited, taken_names).values;
        let mut review = Review::of(inherited.iter().chain(&own), taken_names);
        let key_refusal = key.and_then(|key| Key::new(&key).check("").err());
        review.key_problem = key_refusal.map(|refusal| refusal.summary().for_card());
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
    fn of<'a>(given: impl IntoIterator<Item = (&'a String, &'a Value)>, taken_names: &[String]) -> Self {
        let mut values = Settings::normalize(&Value::Null).expect("the defaults are valid");
        let mut problems = BTreeMap::new();
        for (name, value) in given.into_iter().collect::<BTreeMap<_, _>>() {
            match plain(&json!({ name: value }), taken_names) {
                Ok(mut plain) => values.extend(plain.remove_entry(name)),
                Err(failure) => {
                    values.remove(name);
                    problems.insert(name.clone(), failure.summary().for_card());
                }
            }
        }
        Self { values, problems, key_problem: None, changes: Vec::new() }
    }
}

fn plain(given: &Value, taken_names: &[String]) -> Result<Values> {
    Settings::parse(given)?.unless_taken(taken_names)?;
    Settings::normalize(given)
}
