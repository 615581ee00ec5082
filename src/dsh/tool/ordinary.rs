//! A call for one of DSH's own providers, such as `spawn` or `fork`: the stock tool, plus overrides.

use tokio_util::sync::CancellationToken;

use super::arguments::Arguments;
use super::parent::{ChildRequest, Finished};
use super::{Call, Done, Outcome, usage};
use crate::dsh::brief::preset_named;
use crate::dsh::roster::Options;
use crate::dsh::route::RouteOverride;
use crate::failure::Result;
use crate::material::Task;
use crate::preset::BUILT_IN_PERSONA;

/// DSH's prompt template has no escape for `{{`, so the host registers this variable to stand for it.
pub const BRACES_VARIABLE: &str = "tabbit_braces";

impl Call {
    pub(super) async fn pass_on(
        self,
        provider: String,
        arguments: Arguments,
        task: &Task,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        let scene = self.brain.scene();
        let is_provider = |name: &str| scene.model_providers.iter().any(|provider| provider == name);
        let wish = arguments.model.map(|model| RouteOverride::parse(&model, is_provider));
        let request = ChildRequest {
            agent_options: wish.map(|wish| Options { wish, ticket: None }),
            persona: arguments.persona.map(|persona| self.template(&persona)).transpose()?,
            tool_filter: arguments.tool_filter,
            ..ChildRequest::new(provider, &self.label, task.message())
        };
        if (request.persona.is_some() || request.tool_filter.is_some()) && scene.ignores_overrides {
            let refusal = usage("This DSH would ignore `persona` and `toolFilter` on its own subagents.");
            return Err(refusal.help("Leave them out."));
        }
        if self.wants_continuable() {
            let subagent_id = self.parent.start_child(&request, cancel).await?;
            return Ok(Outcome::Continuable { subagent_id });
        }
        self.perform(cancel, |call, cancel| async move {
            let Finished { child, ending } = call.parent.run_child(&request, &cancel).await?;
            // A child with tools may have done its work without a word.
            let text = if ending.reason == "completed" { ending.text } else { ending.judge()? };
            Ok(Done { child, text, receipt: call.attached.as_ref().map(|note| format!("[{note}]")) })
        })
        .await
    }

    /// A preset's persona is already a template. A caller's is text, and must stay text.
    fn template(&self, persona: &str) -> Result<String> {
        let Some(name) = preset_named(persona) else {
            return Ok(persona.replace("{{", &format!("{{{{{BRACES_VARIABLE}}}}}")));
        };
        match self.brain.scene().presets.find(name)? {
            Some(preset) => {
                preset.persona()?.ok_or_else(|| usage(format!("The preset \"{name}\" has no persona.")))
            }
            None => Ok(BUILT_IN_PERSONA.into()),
        }
    }
}
