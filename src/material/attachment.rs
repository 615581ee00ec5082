//! One named text, and the frame in which a model sees it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    pub name: String,
    /// Set when the text is only some lines of its source.
    pub first_line: Option<usize>,
    pub text: String,
}

impl Attachment {
    pub fn whole(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), first_line: None, text: text.into() }
    }

    /// `src/a.rs`, or `src/a.rs:10-80` for an excerpt.
    pub fn title(&self) -> String {
        // A name with a line break in it could pass for text outside the frame.
        let name = self.name.replace(char::is_control, "\u{FFFD}");
        match (self.first_line, self.text.lines().count()) {
            (None, _) => name,
            (Some(line), 0 | 1) => format!("{name}:{line}"),
            (Some(first), lines) => format!("{name}:{first}-{}", first + lines - 1),
        }
    }

    /// A blank line, the title, and the text in a fence that nothing in it can close.
    pub fn framed(&self) -> String {
        let longest_run = self.text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(fence_length(longest_run));
        let line_end = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        format!("\n\n### {}\n{fence}\n{}{line_end}{fence}", self.title(), self.text)
    }
}

/// The backticks needed to fence a text that holds this many in a row.
pub fn fence_length(longest_run: usize) -> usize {
    (longest_run + 1).max(3)
}
