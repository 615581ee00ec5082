//! Keyed fingerprints: they show that two texts were equal and reveal neither.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use hmac::{Hmac, KeyInit, Mac};
use once_cell::sync::Lazy;
use sha2::Sha256;

use crate::paths;

type Key = [u8; 32];

/// Without a writable state folder, fingerprints stay private but last only as long as the process.
static KEY: Lazy<Key> = Lazy::new(|| {
    let mut fresh = Key::default();
    getrandom::fill(&mut fresh).expect("the operating system provides randomness");
    stored_or(fresh).unwrap_or(fresh)
});

pub fn fingerprint(text: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(&*KEY).expect("HMAC takes a key of any length");
    mac.update(text.as_bytes());
    hex::encode(&mac.finalize().into_bytes()[..16])
}

/// A name that nothing else has, in this process or another.
pub fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system provides randomness");
    hex::encode(bytes)
}

fn stored_or(fresh: Key) -> io::Result<Key> {
    let folder = paths::state_dir();
    fs::create_dir_all(&folder)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.read(true).append(true).create(true).open(folder.join("fingerprint.key"))?;
    // Two first runs must not each keep a key of their own.
    file.lock()?;
    let mut stored = Key::default();
    match file.read_exact(&mut stored) {
        Ok(()) => Ok(stored),
        Err(_) => file.write_all(&fresh).map(|()| fresh),
    }
}
