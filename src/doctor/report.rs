//! The doctor's findings, as data and as text.

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::failure::Failure;
use crate::secrets::Filter;
use crate::text::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// Odd or untested, but nothing says that a delegation would fail.
    Warn,
    Fail,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fix: String,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub ok: bool,
    /// The gateway's address, unless the settings cannot be read.
    pub url: Option<String>,
    pub checks: Vec<Check>,
}

impl Check {
    pub fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, verdict: Verdict::Ok, detail: detail.into(), fix: String::new() }
    }

    pub fn warn(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { name, verdict: Verdict::Warn, detail: detail.into(), fix: fix.into() }
    }

    pub fn fail(name: &'static str, Failure { message, help, .. }: Failure) -> Self {
        Self { name, verdict: Verdict::Fail, detail: message, fix: help }
    }

    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }
}

impl Report {
    pub fn new(url: Option<String>, mut checks: Vec<Check>) -> Self {
        let secrets = Filter::default();
        for text in checks.iter_mut().flat_map(|check| [&mut check.detail, &mut check.fix]) {
            *text = secrets.mask(text).into_owned();
        }
        Self { ok: !checks.iter().any(Check::failed), url, checks }
    }

    /// The verdict on the first line, then one entry for each check. It holds ANSI colours.
    pub fn text(&self) -> String {
        let width = self.checks.iter().map(|check| check.name.len()).max().unwrap_or_default();
        let hanging = format!("\n{}", " ".repeat("warn  ".len() + width + 2));
        let entries = self.checks.iter().map(|Check { name, verdict, detail, fix }| {
            let (word, style) = verdict.badge();
            let fix = (!fix.is_empty()).then(|| format!("Fix: {fix}"));
            let lines: Vec<_> = detail.trim_end().lines().chain(fix.as_deref()).collect();
            format!("{style}{word:<4}{style:#}  {name:<width$}  {}", printable(&lines.join(&hanging)))
        });
        [self.headline()].into_iter().chain(entries).collect::<Vec<_>>().join("\n")
    }

    fn headline(&self) -> String {
        let tally = |verdict| self.checks.iter().filter(|check| check.verdict == verdict).count();
        let verdict = match (tally(Verdict::Fail), tally(Verdict::Warn)) {
            (0, 0) => "Ready".into(),
            (0, warnings) => format!("Ready, with {}", count(warnings, "warning")),
            (problems, _) => format!("Not ready: {}", count(problems, "problem")),
        };
        let bold = Style::new().bold();
        let gateway = self.url.as_ref().map(|url| format!(" · gateway {url}")).unwrap_or_default();
        format!("{bold}{verdict}{bold:#}{gateway}")
    }
}

/// A gateway's or a model's words, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

impl Verdict {
    fn badge(self) -> (&'static str, Style) {
        match self {
            Self::Ok => ("ok", AnsiColor::Green.on_default()),
            Self::Warn => ("warn", AnsiColor::Yellow.on_default()),
            Self::Fail => ("FAIL", AnsiColor::Red.on_default().bold()),
        }
    }
}
