//! The prompt section that makes the main agent use its second brain. A mere description does not.

use super::NAME;
use crate::settings::Style;

pub const SKILL_NAME: &str = "tabbit-brain";
pub const SKILL_DESCRIPTION: &str = "Details of subagent_tabbit: large inputs, exploring, checked drafts.";
pub const SKILL: &str = include_str!("skill.md");

/// The jobs that save the parent most, each with the parameter that it takes.
const JOBS: [(&str, &str); 5] = [
    ("commands", "Review a diff: commands [\"git diff\"]."),
    ("commands", "Explain a failure or a log: commands [\"npm test\"], or files [\"run.log:-200\"]."),
    ("explore", "Find a cause, or where something happens: explore [\".\"]."),
    ("write_to", "Make a change: write_to, with checks that fail on a wrong one."),
    ("files", "Design or analyse: attach with `files`; never retype."),
];

/// `parameters` are those of the agent's own tool, which may be a stock row under our name.
pub fn guidance(style: Style, parameters: &[String]) -> String {
    let offers = |name: &str| parameters.iter().any(|parameter| parameter == name);
    let when = match style {
        Style::Off => return String::new(),
        Style::Standard => {
            "Use it for work that takes much reading or real thought, before you read the material yourself."
        }
        Style::Aggressive => {
            "Delegate readily: unless a request is trivial, give it a part, if only a second opinion."
        }
    };
    let mut lines = vec![format!("{NAME} is your peer in reasoning, with no hands and no memory. {when}")];
    lines.extend(JOBS.iter().filter(|(parameter, _)| offers(parameter)).map(|(_, job)| format!("- {job}")));
    let meanwhile =
        if offers("run_in_background") { " Start it first and work meanwhile; do not poll." } else { "" };
    lines.push(format!(
        "Brief it fully, on a part that needs no unfinished work.{meanwhile} Do small jobs yourself. Do not edit what \
         it is rewriting. Never delegate verification: its reply is a claim to check, and you own the result. What you \
         send leaves this machine, so send no secrets and nothing from outside the workspace."
    ));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::dsh::plugin::PluginState;
    use crate::dsh::tool::{BackgroundMode, ToolRow, schema};
    use crate::text::units;

    #[test]
    fn guidance_schema_and_skill_entry_stay_within_3200_characters() {
        let plugin = PluginState::new(Value::Null, Vec::new());
        let preset_hints = vec!["x".repeat(32); 4];
        let row =
            ToolRow { provider: "tabbit".into(), background_mode: BackgroundMode::Continuable, preset_hints };
        let names: Vec<_> = schema::names(true).iter().map(ToString::to_string).collect();
        let paid = [
            [Style::Standard, Style::Aggressive]
                .map(|style| guidance(style, &names))
                .into_iter()
                .max_by_key(String::len)
                .unwrap(),
            // The most that a gateway's models can add.
            "x".repeat(schema::MAX_HINTS * (schema::MAX_HINT_CHARS + 2) + 1),
            schema::description(&plugin, &row, false),
            schema::parameters(&plugin, &row).to_string(),
            schema::output().to_string(),
            SKILL_DESCRIPTION.into(),
        ];
        assert!(units(&paid.concat()) <= 3200, "{}", units(&paid.concat()));
    }

    #[test]
    fn guidance_names_no_parameter_that_the_tool_lacks() {
        let text = guidance(Style::Standard, &["prompt".into()]);
        assert!(!text.contains("files") && !text.contains("background"), "{text}");
    }
}
