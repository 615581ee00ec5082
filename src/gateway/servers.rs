//! What we know of each kind of gateway.

use serde_json::Value;

/// Tabbit itself refuses a request of about this many characters, whatever the gateway.
pub const TABBIT_MAX_CHARS: usize = 20_500;

pub struct Server {
    /// `None` for a gateway that we do not know.
    pub name: Option<&'static str>,
    /// Whether this kind wrote an entry of `/v1/models`.
    signature: fn(&Value) -> bool,
    pub capacity: Capacity,
    /// All requests share one remote chat, or wait in one queue.
    pub one_at_a_time: bool,
    /// Drops all but this many of the newest messages.
    pub max_messages: Option<usize>,
    /// Deletes blank lines, and all from a `<` to the next `>`.
    pub damages_code: bool,
    /// Passes on names that its list lacks, and reports those that nothing serves.
    pub serves_unlisted: bool,
    /// Whether a model that is asked for is the one listed.
    pub is_same_model: fn(listed: &str, asked: &str) -> bool,
}

/// How much one request may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Capacity {
    Unknown,
    /// In UTF-16 units. These gateways front Tabbit.
    Chars(usize),
    /// In tokens, at this JSON pointer in the model's entry. More is refused.
    ListedContext(&'static str),
    /// In tokens, and known only once the model is loaded. More is cut without a word.
    LoadedContext(NativeApi),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NativeApi {
    Ollama,
    LmStudio,
}

pub const UNKNOWN: Server = Server {
    name: None,
    signature: |_| true,
    capacity: Capacity::Unknown,
    one_at_a_time: false,
    max_messages: None,
    damages_code: false,
    serves_unlisted: false,
    is_same_model: |listed, asked| untagged(listed) == untagged(asked),
};

pub const OLLAMA: Server = Server {
    name: Some("Ollama"),
    signature: |entry| entry["owned_by"] == "library",
    capacity: Capacity::LoadedContext(NativeApi::Ollama),
    is_same_model: |listed, asked| untagged(listed).eq_ignore_ascii_case(untagged(asked)),
    ..UNKNOWN
};

/// The first that matches counts.
static SERVERS: [Server; 8] = [
    Server {
        name: Some("hwttop5/tabbit2api"),
        signature: |entry| entry["id"].as_str().is_some_and(|id| id.starts_with("tabbit/")),
        // It measures the text after escaping it as JSON, so this is an estimate.
        capacity: Capacity::Chars(15_000),
        one_at_a_time: true,
        is_same_model: |listed, asked| listed == asked || listed.strip_prefix("tabbit/") == Some(asked),
        ..UNKNOWN
    },
    Server {
        name: Some("hoinata/tabbit2api"),
        signature: |entry| entry["owned_by"] == "tabbit" && !entry["supports_streaming"].is_null(),
        // It cuts at 8,000, with labels of its own.
        capacity: Capacity::Chars(7_900),
        max_messages: Some(6),
        damages_code: true,
        ..UNKNOWN
    },
    Server {
        name: Some("tabbit-toy"),
        signature: |entry| entry["owned_by"] == "tabbit",
        capacity: Capacity::Chars(19_000),
        one_at_a_time: true,
        ..UNKNOWN
    },
    Server {
        name: Some("llama.cpp"),
        signature: |entry| entry["owned_by"] == "llamacpp" || entry["meta"]["n_ctx"].is_u64(),
        capacity: Capacity::ListedContext("/meta/n_ctx"),
        ..UNKNOWN
    },
    Server {
        name: Some("vLLM"),
        // SGLang and others copy this field.
        signature: |entry| entry["max_model_len"].is_u64(),
        capacity: Capacity::ListedContext("/max_model_len"),
        ..UNKNOWN
    },
    OLLAMA,
    Server {
        name: Some("LM Studio"),
        signature: |entry| entry["owned_by"] == "organization_owner",
        capacity: Capacity::LoadedContext(NativeApi::LmStudio),
        ..UNKNOWN
    },
    Server {
        name: Some("LiteLLM"),
        // It gives every model this owner and this date.
        signature: |entry| entry["owned_by"] == "openai" && entry["created"] == 1_677_610_602,
        serves_unlisted: true,
        ..UNKNOWN
    },
];

impl Server {
    pub fn that_lists(entries: &[Value]) -> &'static Self {
        SERVERS.iter().find(|server| entries.iter().any(server.signature)).unwrap_or(&UNKNOWN)
    }

    pub fn counts_tokens(&self) -> bool {
        matches!(self.capacity, Capacity::ListedContext(_) | Capacity::LoadedContext(_))
    }
}

fn untagged(name: &str) -> &str {
    name.strip_suffix(":latest").unwrap_or(name)
}
