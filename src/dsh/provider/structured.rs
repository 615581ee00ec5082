//! Answers that must be JSON of a given shape. The child has no tools, so it is asked in words.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use crate::failure::{Failure, Kind, Result};

/// Enough for one repair, and bounded so that the repair fits the input limit.
const MAX_PROBLEMS: usize = 5;

pub struct OutputSchema {
    schema: Value,
    validator: Schemas,
    root: SchemaIndex,
}

impl OutputSchema {
    pub fn new(schema: Value) -> Result<Self> {
        const NAME: &str = "urn:tabbit:output";
        let invalid =
            |error| Failure::new(Kind::Usage, format!("outputSchema is not a JSON Schema: {error:#}."));
        let (mut compiler, mut validator) = (Compiler::new(), Schemas::new());
        // The default loader would follow a `$ref` to any file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.add_resource(NAME, schema.clone()).map_err(invalid)?;
        let root = compiler.compile(NAME, &mut validator).map_err(invalid)?;
        Ok(Self { schema, validator, root })
    }

    pub fn request(&self, task: &str) -> String {
        format!("{task}\n\nReply with only a JSON value that matches this JSON Schema:\n{}", self.schema)
    }

    pub fn repair(problem: &str) -> String {
        format!("That reply cannot be used: {problem}. Reply again with only the corrected JSON.")
    }

    /// The value in `reply`, or what is wrong with it.
    pub fn read(&self, reply: &str) -> Result<Value, String> {
        let value = serde_json::from_str(reply)
            .or_else(|error| only_fenced_block(reply).map_or(Err(error), serde_json::from_str))
            .map_err(|error| format!("it is not JSON ({error})"))?;
        let checked = self.validator.validate(&value, self.root).map_err(|error| problems(&error));
        checked.map(|()| value).map_err(|problems| problems[..problems.len().min(MAX_PROBLEMS)].join("; "))
    }
}

/// The innermost errors, which say where and what.
fn problems(error: &ValidationError<'_, '_>) -> Vec<String> {
    match &error.causes[..] {
        [] => vec![format!("at \"{}\", {}", error.instance_location, error.kind)],
        causes => causes.iter().flat_map(problems).collect(),
    }
}

/// Chat models fence JSON however they are asked.
fn only_fenced_block(reply: &str) -> Option<&str> {
    let (_, body) = reply.split_once("```")?.1.split_once('\n')?;
    Some(body.rsplit_once("```")?.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(reply: &str) -> Result<Value, String> {
        OutputSchema::new(json!({ "type": "object", "properties": { "n": { "type": "integer" } } }))
            .unwrap()
            .read(reply)
    }

    #[test]
    fn json_is_read_bare_or_from_one_fenced_block() {
        assert_eq!(read(r#" {"n": 1} "#), Ok(json!({ "n": 1 })));
        assert_eq!(read("Here:\n```json\n{\"s\": \"```\"}\n```\nDone."), Ok(json!({ "s": "```" })));
    }

    #[test]
    fn a_wrong_or_ambiguous_reply_says_what_is_wrong() {
        assert!(read(r#"{"n": "one"}"#).unwrap_err().contains("at \"/n\""));
        assert!(read("```json\n{}\n```\nor\n```json\n{}\n```").unwrap_err().contains("not JSON"));
    }
}
