//! `mcp`: the tool for any MCP client, on standard input and output.

mod progress;
mod roots;
mod schema;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio_util::sync::CancellationToken;

use self::progress::Progress;
use super::args::Values;
use super::console::Console;
use super::home::{Dotenv, Home};
use super::{Exit, engine};
use crate::dsh::tool::NAME;
use crate::engine::answer::capped;
use crate::engine::arguments::Given;
use crate::engine::direct::{Delegation, Inquiry};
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
        // Never as JSON, which would go to standard output.
        Some(Err(failure)) => Console::new(false).fail(&failure, Exit::Failed),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![schema::tool()]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != NAME {
            return Err(ErrorData::invalid_params(format!("The only tool is {NAME}."), None));
        }
        if let Some(request) = roots::request(&context, call.input_responses.as_ref()) {
            return Ok(request.into());
        }
        let result = match Box::pin(self.delegate(call, &context)).await {
            Ok(text) => CallToolResult::success(content(&text)),
            Err(failure) => CallToolResult::error(content(&failure.masked(&Filter::default()).to_string())),
        };
        Ok(result.into())
    }
}

impl Server {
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
        let delegation = Delegation::new(engine, inquiry, folders, Inquiry::TOO_LARGE);

        let progress = Progress::default();
        let answer = progress.during(context, delegation.run(&progress, &context.ct)).await?;
        let text = if is_framed { answer.text } else { quote(&answer.text) };
        Ok(format!("{text}\n\n{}", answer.receipt))
    }
}

fn content(text: &str) -> Vec<ContentBlock> {
    vec![ContentBlock::text(capped(text, || long_answers().put(&format!("{}.txt", random_id()), text)))]
}
