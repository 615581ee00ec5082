//! A child's life as DSH reports it: created, given a message, done with a turn, disposed of.

use std::sync::Arc;

use serde::Deserialize;

use super::brain::PluginState;
use super::brief::{ChildSpec, Overrides};
use super::child::{Child, Ending};
use super::roster::{Options, Record};
use super::route::{Route, RouteOverride};
use crate::engine::conversation::{Entry, Incoming, callers_message};
use crate::failure::Result;

/// A subagent that DSH has just created or resumed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Newcomer {
    pub id: String,
    pub parent: String,
    pub workspace: Option<String>,
    pub options: Options,
    pub parent_options: RouteOverride,
    pub descriptor: Descriptor,
    /// What its last request used, if it has made one.
    pub last_route: Option<Route>,
    pub last_persona: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Descriptor {
    pub provider: String,
    pub mode: String,
    pub label: String,
    pub persona: Option<String>,
}

impl PluginState {
    /// The newcomer as our child, which the host must now isolate; `None` if it is somebody else's.
    pub fn adopt(&self, newcomer: Newcomer) -> Result<Option<Arc<Child>>> {
        let is_new = self.roster.take_announcement(&newcomer.id);
        let expected = self.roster.expected_by(&newcomer.options);
        let descriptor = &newcomer.descriptor;
        // The route gives away a child of ours from before `providerName` was changed.
        let is_ours = is_new
            || descriptor.provider == self.provider_name
            || newcomer.last_route.as_ref().is_some_and(Route::is_gateway);
        let (label, brief, in_background) = match &expected {
            Some(expected) => (expected.label.clone(), expected.brief.clone(), expected.in_background),
            None if is_ours => {
                let brief = self.brief_of(&newcomer, is_new)?;
                (descriptor.label.clone(), brief, is_new || descriptor.mode == "continuable")
            }
            None => return Ok(None),
        };
        let child = Child::new(newcomer.id, newcomer.parent, label, brief, in_background);
        let child = self.roster.enrol(child, expected.as_deref());
        self.threads.open(&child);
        Ok(Some(child))
    }

    pub fn admit(&self, child: &Child, history: Vec<Entry>, incoming: &[Incoming]) -> Result<()> {
        self.threads.begin(child, &callers_message(incoming));
        child.admit(self.settings(), history, incoming)
    }

    pub fn conclude(&self, child: &Child, ending: Ending) {
        let (receipt, outcome) = child.conclude(ending);
        let failure = outcome.as_ref().err();
        tracing::info!(
            child = child.id,
            sent = receipt.sent,
            ms = receipt.elapsed.as_millis(),
            outcome = failure.map_or("answered", |failure| failure.kind.code()),
            children = self.roster.live_count(),
            owed = self.threads.owed(),
            "turn ended"
        );
        let record = Record {
            label: child.label.clone(),
            preset: child.brief.preset_id().into(),
            route: child.brief.route.clone(),
            receipt,
            failure: failure.map(|failure| failure.message.clone()),
        };
        self.roster.record(record);
        self.threads.hold(child, outcome);
    }

    /// DSH has disposed of an agent, which may be a child of ours or a parent.
    pub fn forget(&self, id: &str) {
        let child = self.roster.remove(id);
        // DSH announces no end for a child that never had a turn.
        if child.is_some_and(|child| !child.has_had_a_turn()) {
            self.threads.settle(id);
        }
        self.threads.close(id);
    }

    /// The brief of a child that came without a ticket: from a stock tool row, or resumed.
    fn brief_of(&self, newcomer: &Newcomer, is_new: bool) -> Result<ChildSpec> {
        if let (Some(route), Some(persona)) = (&newcomer.last_route, &newcomer.last_persona) {
            return Ok(ChildSpec { route: route.clone(), persona: persona.clone(), preset: None });
        }
        let wish = match newcomer.options.wish.clone() {
            recorded if is_new => recorded.beyond(&newcomer.parent_options),
            recorded if recorded.names_gateway() => recorded,
            // After a restart the recorded route could be one that the parent has since left.
            _ => RouteOverride::default(),
        };
        let persona = newcomer.descriptor.persona.as_deref();
        let overrides = Overrides { wish, persona, workspace: newcomer.workspace.as_deref() };
        self.brief(overrides)
    }
}
