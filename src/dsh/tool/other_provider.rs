//! A call for one of DSH's own providers, such as `spawn` or `fork`: the stock tool, plus overrides.

use tokio_util::sync::CancellationToken;

use super::arguments::Arguments;
use super::parent::ChildRequest;
use super::{Call, Done, Outcome, usage};
use crate::engine::TaskNotes;
use crate::engine::route::RouteOverride;
use crate::engine::spec::preset_named;
use crate::failure::Result;
use crate::material::Task;
use crate::preset::BUILT_IN_PERSONA;
use crate::words::say;

/// DSH's prompt template has no escape for `{{`, so the host registers this variable to stand for it.
pub const BRACES_VARIABLE: &str = "tabbit_braces";

impl Call {
    pub(super) async fn on_other_provider(
        self,
        provider: String,
        arguments: Arguments,
        task: &Task,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        if arguments.models.len() > 1 {
            return Err(usage(say!("one-model-only")).help("Name one in `model`."));
        }
        let (host, notes) = (self.plugin.host(), TaskNotes::of(task));
        let request = ChildRequest {
            delegation: None,
            provider,
            label: self.label.clone(),
            prompt: task.message_within(usize::MAX),
            route: arguments
                .models
                .first()
                .map(|model| RouteOverride::parse(model, |name| host.has_provider(name))),
            persona: arguments
                .persona
                .map(|persona| self.template(&persona).map(|template| notes.secrets.mask(&template).into()))
                .transpose()?,
            tool_filter: arguments.tool_filter,
        };
        if (request.persona.is_some() || request.tool_filter.is_some()) && host.ignores_overrides {
            let refusal = usage(say!("overrides-ignored"));
            return Err(refusal.help("Leave them out."));
        }
        if self.wants_continuable() {
            let subagent_id = self.parent.start_child(&request, cancel).await?;
            self.shown.hand_over();
            return Ok(Outcome::Continuable { subagent_id, queued: false });
        }
        self.perform(cancel, |call, cancel| async move {
            let (child, ending) = call.run_child(&request, &cancel).await?;
            // A child with tools may have done its work without a word.
            let text = if ending.is_completed() { ending.text } else { ending.into_text()? };
            let notes = notes.for_receipt().join(" · ");
            Ok(Done {
                child,
                text,
                is_quoted: false,
                receipt: (!notes.is_empty()).then(|| format!("[{notes}]")),
            })
        })
        .await
    }

    /// A preset's persona is already a template. A caller's is text, and must stay text.
    fn template(&self, persona: &str) -> Result<String> {
        let Some(name) = preset_named(persona) else {
            return Ok(persona.replace("{{", &format!("{{{{{BRACES_VARIABLE}}}}}")));
        };
        match self.plugin.host().presets.find(name)? {
            Some(preset) => preset.persona()?.ok_or_else(|| usage(say!("no-persona", name))),
            None => Ok(BUILT_IN_PERSONA.into()),
        }
    }
}
