//! Who a child is: its route and its persona.

use super::route::{Route, RouteOverride};
use crate::failure::Result;
use crate::preset::{BUILT_IN, BUILT_IN_PERSONA, Preset, PresetSources};
use crate::secrets::Filter;
use crate::settings::Settings;
use crate::words::say;

const PRESET_PREFIX: &str = "@preset:";

#[derive(Clone, Debug)]
pub struct ChildSpec {
    pub route: Route,
    /// The child's whole system prompt.
    pub persona: String,
    /// The user preset to mount; `None` for the built-in one.
    pub preset: Option<String>,
}

/// What a caller may say about a child. The settings supply the rest.
#[derive(Default)]
pub struct Overrides<'a> {
    pub route: RouteOverride,
    /// Text, or `@preset:<id or display name>`.
    pub persona: Option<&'a str>,
    /// What a preset's `{{cwd}}` stands for.
    pub workspace: Option<&'a str>,
    /// The call's filter. On one of DSH's models, the persona passes no later one.
    pub secrets: Filter,
}

impl ChildSpec {
    pub fn resolve(settings: &Settings, presets: &PresetSources, overrides: Overrides<'_>) -> Result<Self> {
        let route = Route::choose(settings, overrides.route);
        let named = overrides.persona.and_then(preset_named);
        let preset = presets.find(named.unwrap_or(&settings.preset_id)).map_err(|unknown| match named {
            Some(_) => unknown,
            None => unknown.help(say!("choose-preset")),
        })?;
        let template = preset.as_ref().map(Preset::persona).transpose()?.flatten();
        let persona = match (overrides.persona, template) {
            (Some(text), _) if named.is_none() => text.to_owned(),
            // Presets are written for DSH's prompt template. Any other braces stay text.
            (_, Some(template)) => template
                .replace("{{provider}}", &route.provider)
                .replace("{{model}}", &route.model)
                .replace("{{cwd}}", overrides.workspace.unwrap_or("unknown")),
            (_, None) => BUILT_IN_PERSONA.to_owned(),
        };
        let persona = overrides.secrets.mask(&persona).into_owned();
        Ok(Self { route, persona, preset: preset.map(|preset| preset.id) })
    }

    pub fn preset_id(&self) -> &str {
        self.preset.as_deref().unwrap_or(BUILT_IN)
    }
}

/// The id or display name in `@preset:<name>`.
pub fn preset_named(persona: &str) -> Option<&str> {
    persona.trim().strip_prefix(PRESET_PREFIX).map(str::trim)
}
