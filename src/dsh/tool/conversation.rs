//! "Now apply it": the child whose conversation a draft carries out.

use super::{Call, usage};
use crate::dsh::history::{LogEntry, exchanges};
use crate::dsh::plugin::StoredChild;
use crate::engine::conversation::Reply;
use crate::engine::spec::ChildSpec;
use crate::failure::Result;
use crate::gateway::{Message, Role};
use crate::words::say;

pub struct Conversation {
    /// The route and persona that the child last had.
    pub spec: ChildSpec,
    /// Oldest first, with at least one answer.
    pub messages: Vec<Message>,
}

impl Call {
    pub(super) async fn conversation(&self, child: &str) -> Result<Conversation> {
        if self.plugin.registry.is_busy(child) {
            return Err(usage(say!("child-busy")).help("Call again when its answer has come."));
        }
        let advice = "Leave out `subagent_id`, and say in `prompt` what to do.";
        let log = self.parent.child_log(child).await.map_err(|failure| failure.help(advice))?;
        let Some(spec) = self.plugin.spec_of(child, stored(&log), self.caller.workspace.as_deref())? else {
            return Err(usage(say!("child-foreign")).help(advice));
        };
        let mut messages = Vec::new();
        for exchange in exchanges(log).into_iter().filter(|exchange| exchange.reply != Reply::TooLarge) {
            messages.push(Message::new(Role::User, exchange.question));
            if let Reply::Answered(answer) = exchange.reply {
                messages.push(Message::new(Role::Assistant, answer));
            }
        }
        if !messages.iter().any(|message| message.role == Role::Assistant) {
            return Err(usage(say!("child-unanswered")).help(advice));
        }
        Ok(Conversation { spec, messages })
    }
}

fn stored(log: &[LogEntry]) -> StoredChild {
    let mut child = StoredChild::default();
    for entry in log {
        if let LogEntry::SetUp { provider, route, persona } = entry {
            child.provider = provider.clone().or(child.provider);
            child.last_route = route.clone().or(child.last_route);
            child.last_persona = persona.clone().or(child.last_persona);
        }
    }
    child
}
