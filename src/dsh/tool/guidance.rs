//! The prompt section that makes the main agent use its second brain. A mere description does not.

use super::NAME;
use crate::settings::Style;

pub const SKILL_NAME: &str = "tabbit-brain";
pub const SKILL_DESCRIPTION: &str =
    "How to use subagent_tabbit for large inputs (split) and checked file drafts.";
pub const SKILL: &str = include_str!("skill.md");

/// `parameters` are those of the agent's own tool, which may be a stock row under our name.
pub fn guidance(style: Style, parameters: &[String]) -> String {
    let offers = |name: &str| parameters.iter().any(|parameter| parameter == name);
    let when = match style {
        Style::Off => return String::new(),
        Style::Standard => "When a request takes real thought:",
        Style::Aggressive => {
            "Delegate readily: unless a request is trivial, give it at least one part, if only a second opinion."
        }
    };
    let attach = if offers("files") { " Attach material with `files`; never retype it." } else { "" };
    let (start, rest) = if offers("run_in_background") {
        (
            "Start the reasoning first, in the background",
            "Do the rest meanwhile. You are told when it answers; do not poll.",
        )
    } else {
        ("Send it the reasoning", "Do the rest yourself.")
    };
    format!(
        "{NAME} is your peer in reasoning, with no hands and no memory. Its reply is a claim to check.
{when}
1. Split the request into parts.
2. Sort them. What needs hands (searching, running, editing) is yours; design, review, analysis and drafting can go to it.
3. {start}, with a self-contained brief.{attach}
4. {rest}
Guardrails:
- Delegate only a part that is independent of unfinished work.
- Never delegate verification: run and check things yourself.
- Skip small jobs that take longer to brief than to do.
- Its output is a draft that you own.
- Do not run conflicting work in parallel, such as editing what it is rewriting.
- Respect the workspace boundary: what you send leaves this machine, so send nothing from outside it and no secrets."
    )
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::dsh::plugin::PluginState;
    use crate::dsh::tool::{BackgroundMode, ToolRow, schema};
    use crate::text::units;

    #[test]
    fn guidance_schema_and_skill_entry_stay_within_4000_characters() {
        let plugin = PluginState::new(Value::Null);
        let preset_hints = vec!["x".repeat(32); 4];
        let row =
            ToolRow { provider: "tabbit".into(), background_mode: BackgroundMode::Continuable, preset_hints };
        let names: Vec<_> = schema::names(true).iter().map(ToString::to_string).collect();
        let paid = [
            guidance(Style::Aggressive, &names),
            schema::description(&plugin, &row, false),
            schema::parameters(&plugin, &row).to_string(),
            schema::output().to_string(),
            SKILL_DESCRIPTION.into(),
        ];
        assert!(units(&paid.concat()) <= 4000, "{}", units(&paid.concat()));
    }

    #[test]
    fn guidance_names_no_parameter_that_the_tool_lacks() {
        let text = guidance(Style::Standard, &["prompt".into()]);
        assert!(!text.contains("files") && !text.contains("background"), "{text}");
    }
}
