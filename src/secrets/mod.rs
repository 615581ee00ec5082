//! The one filter for all that goes to a model or a log.
//!
//! A secret is found by its value ([`known`], filled from [`sources`]) or by its look ([`shapes`]), and
//! gives way to a [`placeholder`].

mod files;
mod known;
mod names;
mod placeholder;
mod search;
mod shapes;
mod sources;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::is_credential;
pub use names::{is_secret_variable, looks_like_key};
use parking_lot::Mutex;
pub use placeholder::{UnknownPlaceholder, has_placeholder};
pub use shapes::holds_private_key;

use self::known::Known;
use self::placeholder::Placeholders;

/// Where a secret stands in a text. It never spans a line break.
#[derive(Clone, Debug)]
struct Finding {
    range: Range<usize>,
    extent: Extent,
}

/// A secret of several lines has a finding for each, and counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Whole,
    FirstLine,
    LaterLine,
}

impl From<Range<usize>> for Finding {
    fn from(range: Range<usize>) -> Self {
        Self { range, extent: Extent::Whole }
    }
}

/// Masks the texts of one call. Clones share what they know and what they have masked.
///
/// The lock is held while the sources are read and known values are looked for, so the texts of one call take
/// turns at that. It keeps any text from slipping out before the sources are in.
#[derive(Clone, Default)]
pub struct Filter(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    workspaces: Vec<PathBuf>,
    has_read_sources: bool,
    known: Known,
    placeholders: Placeholders,
}

impl Filter {
    /// Knows `credentials`, DSH's stored ones, the environment's secrets and those in the workspace's
    /// credential files. Nothing is read until there is a text to mask.
    pub fn new(workspace: Option<&Path>, credentials: &[String]) -> Self {
        Self::across(workspace, credentials)
    }

    /// For a call that may read several workspaces.
    pub fn across<'a>(workspaces: impl IntoIterator<Item = &'a Path>, credentials: &[String]) -> Self {
        let workspaces = workspaces.into_iter().map(Path::to_owned).collect();
        let mut state = State { workspaces, ..State::default() };
        for credential in credentials {
            sources::add_credential(&mut state.known, credential);
        }
        Self(Arc::new(Mutex::new(state)))
    }

    /// The text with a placeholder for each secret. It keeps its lines, and masking it again changes nothing.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let masked = self.mask_uncounted(text);
        self.0.lock().placeholders.count(&masked);
        masked
    }

    /// For a text of which only parts will be sent. Their secrets count once those parts pass [`Self::mask`].
    pub fn mask_uncounted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        while let Some(masked) = self.mask_once(&text) {
            text = masked.into();
            if self.is_settled(&text) {
                break;
            }
        }
        text
    }

    /// `edited`, which a model wrote after reading `mask(original)`, with the secrets of `original` put back.
    pub fn restore(&self, edited: &str, original: &str) -> Result<String, UnknownPlaceholder> {
        self.mask_uncounted(original);
        self.0.lock().placeholders.restore(edited, original)
    }

    /// How many different secrets have been masked so far.
    pub fn masked(&self) -> usize {
        self.0.lock().placeholders.secrets()
    }

    fn mask_once(&self, text: &str) -> Option<String> {
        let mut findings = shapes::find(text);
        let state = &mut *self.0.lock();
        state.read_sources();
        for finding in findings.iter().filter(|finding| finding.extent == Extent::Whole) {
            state.known.learn(&text[finding.range.clone()]);
        }
        findings.extend(state.known.find(text).into_iter().map(Finding::from));
        state.placeholders.replace(text, findings)
    }

    /// A placeholder can lay bare another secret, but only close by. Looking there saves a second full pass.
    fn is_settled(&self, masked: &str) -> bool {
        placeholder::surroundings(masked).into_iter().all(|part| {
            let mut findings = shapes::find(part);
            findings.extend(self.0.lock().known.find(part).into_iter().map(Finding::from));
            placeholder::outside_placeholders(part, findings).is_empty()
        })
    }
}

impl State {
    fn read_sources(&mut self) {
        if mem::replace(&mut self.has_read_sources, true) {
            return;
        }
        sources::add_personal(&mut self.known);
        for file in self.workspaces.iter().flat_map(|root| search::credential_files(root)) {
            sources::add_file(&mut self.known, &file);
        }
    }
}
