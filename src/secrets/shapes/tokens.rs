//! Keys and tokens that their issuers mark with a prefix.
//!
//! Most prefixes and lengths are facts from the rule set of gitleaks (MIT, by Zachary Rice and contributors).

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use once_cell::sync::Lazy;

use super::{Alphabet, behind};
use crate::secrets::value;

const SHORTEST_TOKEN: usize = 18;
const TOKEN: Alphabet = Alphabet::alphanumeric_and("_-.~+/=");

/// What follows a prefix.
#[derive(Clone, Copy)]
enum Body {
    /// Capitals and digits, exactly this many.
    Capitals(usize),
    /// Hexadecimal digits, exactly this many.
    Hex(usize),
    /// Letters and digits, at least this many.
    Solid(usize),
    /// Letters, digits, `_` and `-`, at least this many.
    Dashed(usize),
    /// The same with dots, or Base64.
    Dotted(usize),
}

/// The prefixes have spaces between them: end to end in the addon, they would look like a token to a scanner.
#[rustfmt::skip]
const KINDS: &[(Body, &str)] = &[
    (Body::Capitals(16), "AKIA ASIA ABIA ACCA"),
    (Body::Capitals(26), "API-"),
    (Body::Capitals(58), "AGE-SECRET-KEY-1"),
    (Body::Hex(32), "SK dapi fc- key-"),
    (Body::Solid(10), "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_"),
    (Body::Solid(16), "ghp_ gho_ ghu_ ghs_ ghr_ LTAI sm_aat_ sm_pat_ sm_sat_"),
    (Body::Solid(30), "AKCp AKID CLOJARS_ EAAC EAAM EZAK EZTK api_org_ cmVmd doo_v1_ dop_v1_ dor_v1_ dp.pt.
        gsk_ hf_ ico- lin_api_ npm_ ntn_ p8e- pnu_ pplx- pul- r8_ rdme_ rubygems_ sbp_ secret_ shippo_live_
        shippo_test_ shpat_ shpca_ shppa_ shpss_ sk_ sntryu_ whsec_ xai-"),
    (Body::Dashed(16), "sk- github_pat_ GOCSPX- GR1348941 FLWSECK dckr_pat_ glagent- glcbt- gldt- glffct-
        glft- glimt- gloas- glptt- glsoat- sb_secret_ sq0atp- sq0csp- tskey- tvly- xapp- xoxa- xoxb- xoxe-
        xoxo- xoxp- xoxr- xoxs-"),
    (Body::Dashed(30), "AIza HRKU- PMAK- duffel_live_ duffel_test_ fio-u- fo1_ glsa_ hvb. hvs. jina_ lsv2_
        nvapi- pcsk_ pypi-Ag s-s4t2 sgp_ sha256~ tk-us- xkeysib-"),
    (Body::Dotted(20), "glpat- glrt- bedrock-api-key-"),
    (Body::Dotted(32), "eyJ ATATT3 ABSK SG. atlasv1. dt0c01. fm1a_ fm1r_ fm2_ glc_ ops_eyJ pscale_oauth_
        pscale_pw_ pscale_tkn_ sntrys_ ya29."),
];

static PREFIXES: Lazy<(AhoCorasick, Vec<Body>)> = Lazy::new(|| {
    let pairs = KINDS
        .iter()
        .flat_map(|&(body, prefixes)| prefixes.split_whitespace().map(move |prefix| (prefix, body)));
    let (prefixes, bodies): (Vec<&str>, _) = pairs.unzip();
    // It only sees long words, so it should be quick to build rather than to run.
    let finder =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false).build(prefixes);
    (finder.expect("the prefixes are few"), bodies)
});

pub fn is_token(text: &str) -> bool {
    !find(text).is_empty()
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for run in TOKEN.runs(text, SHORTEST_TOKEN) {
        let (finder, bodies) = &*PREFIXES;
        let mut covered = 0;
        for prefix in finder.find_overlapping_iter(&text[run.clone()]) {
            let (start, rest) = (run.start + prefix.start(), run.start + prefix.end());
            if start < covered || !starts_word(text, start, &run) {
                continue;
            }
            let body = bodies[prefix.pattern()];
            let candidate = body.taken_from(&text[rest..run.end]);
            let is_encoded_json = &text[start..rest] == "eyJ" && candidate.matches('.').count() < 2;
            if body.fits(candidate) && !is_encoded_json {
                found.push(start..rest + candidate.len());
                covered = rest + candidate.len();
            } else if candidate.len() > 100 {
                covered = rest + candidate.len();
            }
        }
    }
    found
}

impl Body {
    fn taken_from(self, rest: &str) -> &str {
        let signs = match self {
            Self::Capitals(_) | Self::Hex(_) | Self::Solid(_) => "",
            Self::Dashed(_) => "_-",
            Self::Dotted(_) => "_-.+/=",
        };
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !signs.contains(c)).unwrap_or(rest.len());
        rest[..end].trim_end_matches('.')
    }

    fn fits(self, body: &str) -> bool {
        match self {
            Self::Capitals(length) => body.len() == length && !body.contains(char::is_lowercase),
            Self::Hex(length) => body.len() == length && body.bytes().all(|byte| byte.is_ascii_hexdigit()),
            Self::Solid(shortest) | Self::Dashed(shortest) | Self::Dotted(shortest) => {
                body.len() >= shortest && !is_name(body)
            }
        }
    }
}

/// `sk-loading-spinner` only starts like a key.
fn is_name(body: &str) -> bool {
    let numbers: Vec<_> = value::words(body).filter(|word| word.starts_with(char::is_numeric)).collect();
    numbers.len() < 2
        && numbers.concat().len() < 3
        && body.split(['-', '_', '.']).all(|piece| piece.len() < 16)
        && !value::is_random(&body.replace(['-', '_'], ""))
}

/// In logs and string literals a word may follow `\n`, `%3D` or a colour code without a gap.
fn starts_word(text: &str, start: usize, run: &Range<usize>) -> bool {
    match behind(text, start, 3).as_bytes() {
        // Inside a blob of Base64, every prefix turns up after a sign.
        [.., b'+' | b'/'] if start - run.start > 200 => false,
        [.., b'\\', b'n' | b'r' | b't'] | [b'%', _, _] | [] => true,
        [.., b'0'..=b'9', b'm'] => start - run.start <= 3,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
