//! The folders that a call may read: the client's roots, or else the current folder.

#![expect(deprecated, reason = "newer protocols discourage roots, but clients send them")]

use std::env;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult, Root,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use tokio::time::timeout;
use url::Url;

use super::is_stateless;
use crate::failure::{Failure, Kind, Result};
use crate::material::Folders;

const PATIENCE: Duration = Duration::from_secs(10);
const KEY: &str = "roots";
const WITHOUT_PATHS: &str = "Leave out `files` and `explore`, and put the text in `prompt`.";

/// Where a server cannot ask for the roots, it has the call repeated with them.
pub fn request(
    context: &RequestContext<RoleServer>,
    responses: Option<&InputResponses>,
) -> Option<InputRequiredResult> {
    (has_roots(context) && is_stateless(context) && responses.is_none()).then(|| {
        let request = InputRequest::ListRoots(ListRootsRequest::default());
        InputRequiredResult::from_input_requests([(KEY.into(), request)].into())
    })
}

/// Asked anew for each call, so a change counts whether or not the client announces it.
pub async fn folders(
    context: &RequestContext<RoleServer>,
    responses: Option<&InputResponses>,
) -> Result<Folders> {
    let roots = if has_roots(context) { list(context, responses).await? } else { Vec::new() };
    if roots.is_empty() {
        return current_folder();
    }
    let paths: Vec<_> =
        roots.iter().filter_map(|root| Url::parse(&root.uri).ok()?.to_file_path().ok()).collect();
    let (first, others) = paths.split_first().ok_or_else(|| {
        Failure::new(Kind::Usage, "None of the client's roots is a folder on this machine.")
            .help(WITHOUT_PATHS)
    })?;
    Folders::only(first, others)
}

fn has_roots(context: &RequestContext<RoleServer>) -> bool {
    context.client_capabilities().is_some_and(|client| client.roots.is_some())
}

async fn list(context: &RequestContext<RoleServer>, responses: Option<&InputResponses>) -> Result<Vec<Root>> {
    let listed = match responses.and_then(|responses| responses.get(KEY)) {
        Some(response) => ListRootsResult::deserialize(response).map_err(|error| error.to_string()),
        None => match timeout(PATIENCE, context.peer.list_roots()).await {
            Ok(listed) => listed.map_err(|error| error.to_string()),
            Err(_) => Err(format!("no answer in {} s", PATIENCE.as_secs())),
        },
    };
    listed.map(|listed| listed.roots).map_err(|cause| {
        Failure::new(Kind::Host, format!("The client did not list its roots ({cause}).")).help(WITHOUT_PATHS)
    })
}

fn current_folder() -> Result<Folders> {
    let here = env::current_dir().unwrap_or_else(|_| ".".into());
    // Desktop apps start their servers at the top of the disk, which is nobody's project.
    if here.parent().is_none() {
        let message = format!("The client has no roots, and it started this server in {}.", here.display());
        return Err(Failure::new(Kind::Usage, message)
            .help("Have it started in the project's folder, or put the text in `prompt`."));
    }
    Folders::only(&here, &[])
}
