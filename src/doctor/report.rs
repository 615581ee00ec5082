//! The doctor's findings, as data and as text.

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::secrets::Filter;
use crate::words::{Reader, Words, say};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// Odd, but no reason for a delegation to fail.
    Warn,
    /// A delegation depends on it, and nothing has shown that it works.
    #[serde(rename = "warn")]
    Unconfirmed,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    Ready,
    Unconfirmed,
    NotReady,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub detail: Words,
    pub fix: Words,
}

#[derive(Debug)]
pub struct Report {
    /// The gateway's address, unless the settings cannot be read.
    pub url: Option<String>,
    pub checks: Vec<Check>,
}

impl Check {
    pub fn ok(name: &'static str, detail: impl Into<Words>) -> Self {
        Self { name, verdict: Verdict::Ok, detail: detail.into(), fix: Words::default() }
    }

    pub fn warn(name: &'static str, detail: impl Into<Words>, fix: impl Into<Words>) -> Self {
        Self { name, verdict: Verdict::Warn, detail: detail.into(), fix: fix.into() }
    }

    pub fn unconfirmed(name: &'static str, detail: Words, fix: Words) -> Self {
        Self { name, verdict: Verdict::Unconfirmed, detail, fix }
    }

    pub fn fail(name: &'static str, Failure { message, help, .. }: Failure) -> Self {
        Self { name, verdict: Verdict::Fail, detail: message, fix: help }
    }

    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }

    /// A terminal shows the name that `--json` has.
    fn title(&self, reader: Reader) -> String {
        match reader {
            Reader::Model | Reader::Terminal => self.name.into(),
            _ => say!("check-title", name = self.name).to(reader),
        }
    }
}

impl Report {
    pub fn new(url: Option<String>, mut checks: Vec<Check>) -> Self {
        let secrets = Filter::default();
        for words in checks.iter_mut().flat_map(|check| [&mut check.detail, &mut check.fix]) {
            words.edit(&|text| printable(&secrets.mask(text)));
        }
        Self { url, checks }
    }

    pub fn readiness(&self) -> Readiness {
        match (self.count(Verdict::Fail), self.count(Verdict::Unconfirmed)) {
            (0, 0) => Readiness::Ready,
            (0, _) => Readiness::Unconfirmed,
            _ => Readiness::NotReady,
        }
    }

    /// The verdict on the first line, then one entry for each check. It holds ANSI colours.
    pub fn text(&self, reader: Reader) -> String {
        let titles: Vec<_> = self.checks.iter().map(|check| check.title(reader)).collect();
        let width = titles.iter().map(|title| title.chars().count()).max().unwrap_or_default();
        let badge_width = say!("badge-fail").to(reader).chars().count();
        let hanging = format!("\n{}", " ".repeat(badge_width + width + 4));
        let mut lines = vec![self.headline(reader)];
        for (Check { verdict, detail, fix, .. }, title) in self.checks.iter().zip(titles) {
            let (badge, style) = verdict.badge();
            let fix = (!fix.is_empty()).then(|| say!("fix-line", fix = fix.clone()).to(reader));
            let (badge, detail) = (badge.to(reader), detail.to(reader));
            let body = detail.trim_end().lines().chain(fix.as_deref()).collect::<Vec<_>>().join(&hanging);
            lines.push(format!("{style}{badge:<badge_width$}{style:#}  {title:<width$}  {body}"));
        }
        lines.join("\n")
    }

    /// What `doctor --json` prints.
    pub fn to_json(&self) -> Value {
        let entry = |Check { name, verdict, detail, fix }: &Check| {
            let mut entry =
                json!({ "name": name, "verdict": verdict, "detail": detail.to(Reader::Terminal) });
            if !fix.is_empty() {
                entry["fix"] = fix.to(Reader::Terminal).into();
            }
            entry
        };
        let (readiness, checks) = (self.readiness(), self.checks.iter().map(entry).collect::<Vec<_>>());
        json!({ "ok": readiness != Readiness::NotReady, "readiness": readiness, "url": self.url, "checks": checks })
    }

    pub fn for_card(&self) -> Value {
        let entry = |Check { name, verdict, detail, fix }: &Check| {
            let title = say!("check-title", name = *name).for_card();
            json!({ "title": title, "verdict": verdict, "detail": detail.for_card(), "fix": fix.for_card() })
        };
        json!({ "readiness": self.readiness(), "checks": self.checks.iter().map(entry).collect::<Vec<_>>() })
    }

    fn headline(&self, reader: Reader) -> String {
        let verdict = match self.readiness() {
            Readiness::Ready => say!("ready", warnings = self.count(Verdict::Warn)),
            Readiness::Unconfirmed => say!("not-confirmed"),
            Readiness::NotReady => say!("not-ready", problems = self.count(Verdict::Fail)),
        };
        let gateway = Words::from(self.url.as_ref().map(|url| say!("at-gateway", url)));
        let bold = Style::new().bold();
        format!("{bold}{}{bold:#}{}", verdict.to(reader), gateway.to(reader))
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.checks.iter().filter(|check| check.verdict == verdict).count()
    }
}

/// A gateway's or a model's words, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

impl Verdict {
    fn badge(self) -> (Words, Style) {
        match self {
            Self::Ok => (say!("badge-ok"), AnsiColor::Green.on_default()),
            Self::Warn | Self::Unconfirmed => (say!("badge-warn"), AnsiColor::Yellow.on_default()),
            Self::Fail => (say!("badge-fail"), AnsiColor::Red.on_default().bold()),
        }
    }
}
