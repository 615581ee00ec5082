//! Which model a child runs on.

use std::fmt;

use crate::settings::Settings;

/// What settings and callers name the gateway.
pub const GATEWAY_ALIAS: &str = "tabbit-local";

/// What DSH names it. Users already have the alias among their own providers, and a clash disables them all.
pub const GATEWAY_ADAPTER: &str = "tabbit-brain";

/// The parts of a route that a caller asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RouteOverride {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub provider: String,
    pub model: String,
    pub max_tokens: Option<u32>,
}

impl RouteOverride {
    /// A bare id, or `provider/model`. Ids hold slashes too, so the first part counts only if it is a provider.
    pub fn parse(typed: &str, is_provider: impl Fn(&str) -> bool) -> Self {
        let (provider, model) = match typed.split_once('/') {
            Some((provider, model)) if is_provider(provider) && !model.is_empty() => (Some(provider), model),
            _ => (None, typed),
        };
        Self { provider: provider.map(Into::into), model: Some(model.into()), max_tokens: None }
    }
}

impl Route {
    /// What was asked for, and the settings for the rest. The parent's model plays no part.
    pub fn choose(settings: &Settings, asked: RouteOverride) -> Self {
        let provider = asked.provider.unwrap_or_else(|| settings.agent_provider.clone());
        Self {
            provider: if provider == GATEWAY_ALIAS { GATEWAY_ADAPTER.into() } else { provider },
            model: asked.model.unwrap_or_else(|| settings.agent_model.clone()),
            max_tokens: asked.max_tokens,
        }
    }

    pub fn is_gateway(&self) -> bool {
        self.provider == GATEWAY_ADAPTER
    }
}

impl From<Route> for RouteOverride {
    fn from(Route { provider, model, max_tokens }: Route) -> Self {
        Self { provider: Some(provider), model: Some(model), max_tokens }
    }
}

/// The route as a caller would write it.
impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_gateway() {
            write!(f, "{}/", self.provider)?;
        }
        f.write_str(&self.model)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(typed: &str) -> RouteOverride {
        RouteOverride::parse(typed, |name| ["deepseek", GATEWAY_ALIAS].contains(&name))
    }

    fn route(asked: RouteOverride) -> (String, String) {
        let Route { provider, model, .. } = Route::choose(&Settings::default(), asked);
        (provider, model)
    }

    #[test]
    fn a_slash_names_a_provider_only_if_there_is_one() {
        assert_eq!(route(asked("deepseek/v4")), ("deepseek".into(), "v4".into()));
        assert_eq!(route(asked("tabbit/kimi")), (GATEWAY_ADAPTER.into(), "tabbit/kimi".into()));
        assert_eq!(route(asked("tabbit-local/deepseek/v4")), (GATEWAY_ADAPTER.into(), "deepseek/v4".into()));
    }
}
