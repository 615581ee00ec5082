//! Progress notifications for one call.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::engine::direct::{Event, Listener};
use crate::text::{figure, units};

/// Clients give up on a call that is silent for long, so the state is repeated this often.
const HEARTBEAT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Notifier(watch::Sender<State>);

#[derive(Default)]
struct State {
    news: Option<String>,
    /// The size of the answer so far.
    written: usize,
}

impl Notifier {
    /// Runs `work`, and reports on it if the client asked for that. No notification follows the result.
    pub async fn during<T>(&self, context: &RequestContext<RoleServer>, work: impl Future<Output = T>) -> T {
        let Some(token) = context.meta.get_progress_token() else { return work.await };
        let (mut state, mut sent) = (self.0.subscribe(), 0.0);
        tokio::pin!(work);
        loop {
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                _ = timeout(HEARTBEAT, state.changed()) => sent += 1.0,
            }
            let message = state.borrow_and_update().message();
            let progress = ProgressNotificationParam::new(token.clone(), sent).with_message(message);
            // If the client has gone, the server is about to end.
            let _ = context.peer.notify_progress(progress).await;
        }
    }
}

impl Listener for Notifier {
    fn hear(&self, event: Event<'_>) {
        self.0.send_if_modified(|state| {
            match &event {
                Event::News(news) => *state = State { news: Some(news.to_string()), written: 0 },
                Event::Text(text) => state.written += units(text),
                Event::Restart => state.written = 0,
            }
            // Text waits for the next heartbeat.
            matches!(event, Event::News(_))
        });
    }
}

impl State {
    fn message(&self) -> String {
        match self.written {
            0 => self.news.clone().unwrap_or_else(|| "Reading the material and reaching the gateway.".into()),
            written => format!("The model has written {} characters.", figure(written)),
        }
    }
}
