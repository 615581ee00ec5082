//! `mcp`: the tool for any MCP client, on standard input and output.

mod notifier;
mod roots;
mod schema;

use std::io::{self, IsTerminal};
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientNotification, ClientRequest, ContentBlock,
    DiscoverResult, ErrorCode, Implementation, ListToolsResult, ServerCapabilities, ServerConfig,
    ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, Service, ServiceExt};
use tokio_util::sync::CancellationToken;

use self::notifier::Notifier;
use super::args::Values;
use super::console::Console;
use super::home::{Dotenv, Home};
use super::{Exit, engine};
use crate::dsh::tool::NAME;
use crate::engine::answer::capped;
use crate::engine::arguments::Given;
use crate::engine::direct::{DirectCall, Inquiry};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::fingerprint::random_id;
use crate::secrets::Filter;
use crate::store::long_answers;
use crate::text::quote;

struct Server {
    /// The flags, and DSH's home. Clients hide what a server prints as it fails, so a wrong flag fails each call instead.
    given: Result<(Values, Home)>,
    dotenv: Arc<dyn Dotenv>,
}

/// Serves until standard input closes.
pub async fn serve(
    given: Result<(Values, Home)>,
    dotenv: Arc<dyn Dotenv>,
    cancel: &CancellationToken,
) -> Exit {
    // Never as JSON, which would go to standard output.
    let console = Console::new(false);
    if io::stdin().is_terminal() {
        console.note("This server is for an MCP client to run, and waits for one. Ctrl-C ends it.");
    }
    let serving = async {
        match (Server { given, dotenv }).serve(rmcp::transport::stdio()).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Failure::new(Kind::Usage, format!("The MCP session did not start: {error}."))
                .help("This command is for an MCP client to run.")),
        }
    };
    match cancel.run_until_cancelled(Box::pin(serving)).await {
        None => Exit::Interrupted,
        Some(Ok(())) => Exit::Fine,
        Some(Err(failure)) => console.fail(&failure, Exit::Failed),
    }
}

// `ServerHandler` would add 200 KB to the addon, for parts of the protocol that we do not offer.
impl Service<RoleServer> for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
    }

    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let mut result = match request {
            ClientRequest::InitializeRequest(_) => ServerResult::InitializeResult(self.get_info()),
            ClientRequest::DiscoverRequest(_) => {
                let versions = self.supported_protocol_versions().into_owned();
                ServerResult::DiscoverResult(DiscoverResult::from_server_info(versions, self.get_info()))
            }
            ClientRequest::PingRequest(_) => ServerResult::empty(()),
            ClientRequest::ListToolsRequest(_) => {
                ServerResult::ListToolsResult(ListToolsResult::with_all_items(vec![schema::tool()]))
            }
            ClientRequest::CallToolRequest(call) => self.call_tool(call.params, &context).await?.into(),
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None)),
        };
        if is_stateless(&context) {
            result.fill_missing_result_type();
            result.fill_missing_cache_hints();
        } else {
            result.strip_result_type_for_legacy_peer();
        }
        Ok(result)
    }

    /// `rmcp` acts on a cancellation itself, and the rest need no action.
    async fn handle_notification(
        &self,
        _: ClientNotification,
        _: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }
}

impl Server {
    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != NAME {
            return Err(ErrorData::invalid_params(format!("The only tool is {NAME}."), None));
        }
        if let Some(request) = roots::request(context, call.input_responses.as_ref()) {
            return Ok(request.into());
        }
        let result = match Box::pin(self.delegate(call, context)).await {
            Ok(text) => CallToolResult::success(content(&text)),
            Err(failure) => CallToolResult::error(content(&failure.masked(&Filter::default()).to_string())),
        };
        Ok(result.into())
    }

    /// The answer in a frame that it cannot close, and the receipt.
    async fn delegate(
        &self,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<String> {
        let mut arguments = call.arguments.unwrap_or_default();
        // Models add it from habit, since every other subagent tool wants one.
        arguments.remove("description");
        let inquiry = Inquiry::take(&mut Given::new(arguments.into(), &Inquiry::PARAMETERS)?)?;
        let is_framed = inquiry.models.len() > 1;

        let (flags, home) = self.given.as_ref().map_err(Clone::clone)?;
        let (engine, _) = engine(home, flags, &*self.dotenv).await?;
        let folders =
            until_cancelled(&context.ct, roots::folders(context, call.input_responses.as_ref())).await;
        let direct = DirectCall::new(engine, inquiry, folders);

        let notifier = Notifier::default();
        let answer = notifier.during(context, direct.run(&notifier, &context.ct)).await?;
        let text = if is_framed { answer.text } else { quote(&answer.text) };
        Ok(format!("{text}\n\n{}", answer.receipt))
    }
}

/// From protocol 2026-07-28 on there is no session, and a server sends no requests.
fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| !version.has_initialize())
}

fn content(text: &str) -> Vec<ContentBlock> {
    vec![ContentBlock::text(capped(text, || long_answers().put(&format!("{}.txt", random_id()), text)))]
}
