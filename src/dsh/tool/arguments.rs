//! The tool's arguments.

use serde_json::Value;

use super::parent::ToolFilter;
use super::usage;
use crate::engine::arguments::Given;
use crate::engine::commands::Splitting;
use crate::failure::Result;
use crate::words::{Words, say};

#[derive(Debug)]
pub struct Arguments {
    pub prompt: String,
    pub run_in_background: Option<bool>,
    pub files: Vec<String>,
    pub commands: Vec<String>,
    pub explore: Vec<String>,
    pub split: bool,
    pub models: Vec<String>,
    pub persona: Option<String>,
    pub subagent_id: Option<String>,
    pub write_to: Vec<String>,
    pub checks: Vec<String>,
    pub provider: Option<String>,
    pub tool_filter: Option<ToolFilter>,
}

/// Read apart from the rest, since a call that is refused is shown by its label too.
pub fn label(given: &Value) -> &str {
    given["description"].as_str().map(str::trim).filter(|label| !label.is_empty()).unwrap_or("Delegation")
}

impl Arguments {
    /// `names` are the parameters that this mounting of the tool offers.
    pub fn parse(given: Value, names: &[&str]) -> Result<Self> {
        let mut given = Given::new(given, names)?;
        let arguments = Self {
            prompt: given.prompt()?,
            run_in_background: given.take("run_in_background")?,
            files: given.list("files")?,
            commands: given.list("commands")?,
            explore: given.list("explore")?,
            split: given.take("split")?.unwrap_or_default(),
            models: given.models()?,
            persona: given.take("persona")?,
            subagent_id: given.name("subagent_id")?,
            write_to: given.list("write_to")?,
            checks: given.list("checks")?,
            provider: given.name("provider")?,
            tool_filter: given
                .take("toolFilter")
                .map_err(|wrong| wrong.help(r#"Write it like {"deny": ["bash"]}."#))?,
        };
        arguments.conflict().map_or(Ok(arguments), |conflict| Err(usage(conflict)))
    }

    pub fn splitting(&self) -> Splitting {
        if self.split {
            Splitting::Asked
        } else if self.subagent_id.is_none() && self.write_to.is_empty() && self.explore.is_empty() {
            Splitting::Possible
        } else {
            Splitting::Impossible
        }
    }

    fn conflict(&self) -> Option<Words> {
        let is_draft = !self.write_to.is_empty();
        if self.subagent_id.is_some() && (!self.models.is_empty() || self.persona.is_some()) {
            Some(say!("follow-up-with-overrides"))
        } else if self.subagent_id.is_some() && self.split {
            Some(say!("follow-up-with-split"))
        } else if self.split && is_draft {
            Some(say!("draft-with-split"))
        } else if self.split && !self.explore.is_empty() {
            Some(say!("split-with-explore"))
        } else if self.subagent_id.is_some() && !is_draft && !self.explore.is_empty() {
            Some(say!("follow-up-with-explore"))
        } else if is_draft && self.models.len() > 1 {
            Some(say!("draft-with-models"))
        } else if !self.checks.is_empty() && !is_draft {
            Some(say!("checks-without-draft"))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::dsh::tool::schema;

    fn parse(given: Value) -> Result<Arguments> {
        Arguments::parse(given, &schema::names(true))
    }

    #[test]
    fn blanks_lone_items_and_quoted_json_are_understood() {
        let given = json!({
            "prompt": " p ", "model": "", "subagent_id": null, "checks": [],
            "files": "[id].ts", "write_to": "[\"a\", \"b\"]", "run_in_background": "false",
        });
        let arguments = parse(given).unwrap();
        assert_eq!((&*arguments.prompt, arguments.models.len(), arguments.subagent_id), (" p ", 0, None));
        assert_eq!(arguments.files, ["[id].ts"]);
        assert_eq!(arguments.write_to, ["a", "b"]);
        assert_eq!(arguments.run_in_background, Some(false));
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_by_name() {
        for (given, name) in [
            (json!({ "prompt": " " }), "`prompt`"),
            (json!({ "prompt": "p", "toolFilter": { "allow": ["bash"] } }), "`toolFilter`"),
            (json!({ "prompt": "p", "split": 3 }), "`split`"),
            (json!({ "prompt": "p", "checks": ["make"] }), "`write_to`"),
            (json!({ "prompt": "p", "subagent_id": "x", "model": "m" }), "`subagent_id`"),
        ] {
            let refusal = parse(given).unwrap_err();
            assert!(refusal.message.to_string().contains(name), "{refusal}");
        }
    }
}
