//! Which model a child runs on.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// What settings and callers name the gateway.
pub const GATEWAY_ALIAS: &str = "tabbit-local";

/// What DSH names it. Users already have the alias among their own providers, and a clash disables them all.
pub const GATEWAY_ADAPTER: &str = "tabbit-brain";

/// The parts of a route that a caller asked for, in the shape of DSH's agent options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteOverride {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub provider: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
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

    /// DSH fills a child's options in from its parent's, so only what differs can have been asked for.
    pub fn beyond(self, inherited: &Self) -> Self {
        let provider = self.provider.filter(|provider| Some(provider) != inherited.provider.as_ref());
        // Two of DSH's providers can share a model's name, but the parent's name means nothing to the gateway.
        let is_dsh_route =
            provider.as_deref().is_some_and(|name| ![GATEWAY_ALIAS, GATEWAY_ADAPTER].contains(&name));
        let model = self.model.filter(|model| is_dsh_route || Some(model) != inherited.model.as_ref());
        let max_tokens = self.max_tokens.filter(|&tokens| Some(tokens) != inherited.max_tokens);
        Self { provider, model, max_tokens }
    }

    pub fn names_gateway(&self) -> bool {
        self.provider.as_deref() == Some(GATEWAY_ADAPTER)
    }
}

impl Route {
    /// What was wished for, and the settings for the rest. The parent's model plays no part.
    pub fn choose(settings: &Settings, wish: RouteOverride) -> Self {
        let provider = wish.provider.unwrap_or_else(|| settings.agent_provider.clone());
        Self {
            provider: if provider == GATEWAY_ALIAS { GATEWAY_ADAPTER.into() } else { provider },
            model: wish.model.unwrap_or_else(|| settings.agent_model.clone()),
            max_tokens: wish.max_tokens,
        }
    }

    pub fn is_gateway(&self) -> bool {
        self.provider == GATEWAY_ADAPTER
    }

    /// The input limit is the gateway's. DSH's own providers report their own overflows.
    pub fn limit(&self, settings: &Settings) -> Option<usize> {
        settings.input_limit.filter(|_| self.is_gateway())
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

    fn wish(typed: &str) -> RouteOverride {
        RouteOverride::parse(typed, |name| ["deepseek", GATEWAY_ALIAS].contains(&name))
    }

    fn route(wish: RouteOverride) -> (String, String) {
        let Route { provider, model, .. } = Route::choose(&Settings::default(), wish);
        (provider, model)
    }

    #[test]
    fn a_slash_names_a_provider_only_if_there_is_one() {
        assert_eq!(route(wish("deepseek/v4")), ("deepseek".into(), "v4".into()));
        assert_eq!(route(wish("tabbit/kimi")), (GATEWAY_ADAPTER.into(), "tabbit/kimi".into()));
        assert_eq!(route(wish("tabbit-local/deepseek/v4")), (GATEWAY_ADAPTER.into(), "deepseek/v4".into()));
    }

    #[test]
    fn what_a_child_inherited_is_not_a_wish() {
        let parent = RouteOverride { max_tokens: Some(64), ..wish("deepseek/v4") };
        assert_eq!(parent.clone().beyond(&parent), RouteOverride::default());
        assert_eq!(wish("deepseek/kimi").beyond(&parent), wish("kimi"));
        assert_eq!(
            wish("tabbit-local/v4").beyond(&parent),
            RouteOverride { model: None, ..wish("tabbit-local/v4") }
        );
    }
}
