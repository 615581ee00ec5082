//! What the client's model is told about the tool. Every character here is paid for on each of its requests.

use rmcp::model::{Tool, ToolAnnotations, object};
use serde_json::json;

use crate::dsh::tool::NAME;

const DESCRIPTION: &str = "Give a reasoning task to a second model: a review, a diagnosis, a design, or finding where \
    something happens in a codebase. It has no tools and no memory, and sees only what you send, which leaves this \
    machine. Name files rather than read and retype them. Its reply is a claim to check.";

pub fn tool() -> Tool {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let list = |description: &str| json!({ "type": "array", "items": { "type": "string" }, "description": description });
    let parameters = json!({
        "type": "object",
        "properties": {
            "prompt": text("The complete task."),
            "files": list("Attach: paths, folders, globs, !glob, a.rs:10-80, run.log:-100, grep:REGEX."),
            "explore": list("Paths, folders or globs of any size that it may search and read."),
            "split": { "type": "boolean", "description": "Read files over the limit in parts, a request each." },
            "model": text("Another model; \"a, b\" asks each."),
            "persona": text("System prompt: text or @preset:<id>."),
        },
        "required": ["prompt"],
    });
    Tool::new(NAME, DESCRIPTION, object(parameters))
        .annotate(ToolAnnotations::new().read_only(true).open_world(true))
}
