//! Turns a conversation into an answer, on the CPU.

use std::fs;

use anyhow::{Context, Error, Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama, LlamaConfig};
use candle_transformers::utils::apply_repeat_penalty;
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::hub::Files;

const MAX_NEW_TOKENS: usize = 1024;
/// Without a penalty, greedy decoding sends a model this small round in circles.
const REPETITION_PENALTY: f32 = 1.2;
/// Reading a long prompt in batches bounds memory and lets a disconnect interrupt it.
const BATCH_TOKENS: usize = 128;

#[derive(Deserialize)]
pub struct Message {
    role: String,
    content: String,
}

pub trait Listener {
    fn hear(&self, text: &str);
    fn is_gone(&self) -> bool;
}

pub struct Finish {
    pub reason: &'static str,
    pub tokens: usize,
}

pub struct Model {
    llama: Llama,
    config: Config,
    tokenizer: Tokenizer,
    end_of_turn: u32,
}

impl Model {
    pub fn load(files: &Files) -> Result<Self> {
        let config: LlamaConfig = serde_json::from_slice(&fs::read(&files.config)?)?;
        let config = config.into_config(false);
        let weights = candle_core::safetensors::load(&files.weights, &Device::Cpu)?;
        let weights = VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
        let tokenizer = Tokenizer::from_file(&files.tokenizer).map_err(Error::msg)?;
        let end_of_turn = tokenizer.token_to_id("<|im_end|>");
        Ok(Self {
            llama: Llama::load(weights, &config)?,
            config,
            tokenizer,
            end_of_turn: end_of_turn.context("the tokenizer has no ChatML tokens")?,
        })
    }

    /// The most tokens that a prompt and its answer can hold together.
    pub fn context(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// The conversation in ChatML, ending where the assistant starts to speak.
    pub fn prompt(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let turn = |m: &Message| format!("<|im_start|>{}\n{}<|im_end|>\n", m.role, m.content);
        let text = messages.iter().map(turn).collect::<String>() + "<|im_start|>assistant\n";
        let encoding = self.tokenizer.encode(text, false).map_err(Error::msg)?;
        Ok(encoding.get_ids().to_vec())
    }

    pub fn answer(&self, prompt: &[u32], listener: &impl Listener) -> Result<Finish> {
        let limit = MAX_NEW_TOKENS.min(self.context().saturating_sub(prompt.len()));
        let mut cache = Cache::new(true, DType::F32, &self.config, &Device::Cpu)?;
        // Holds back a token that ends inside a character until the rest arrives.
        let mut decoder = self.tokenizer.decode_stream(true);
        let mut tokens = prompt.to_vec();
        let mut read = 0;

        let reason = loop {
            ensure!(!listener.is_gone(), "the client disconnected");
            let answer = &tokens[prompt.len()..];
            if answer.len() == limit {
                break "length";
            }
            let batch = &tokens[read..tokens.len().min(read + BATCH_TOKENS)];
            let input = Tensor::new(batch, &Device::Cpu)?.unsqueeze(0)?;
            let logits = self.llama.forward(&input, read, &mut cache)?.squeeze(0)?;
            read += batch.len();
            if read < tokens.len() {
                continue;
            }
            // The prompt is exempt: an answer needs the question's words and the end-of-turn token.
            let logits = apply_repeat_penalty(&logits, REPETITION_PENALTY, answer)?;
            let token = logits.argmax(0)?.to_scalar()?;
            if token == self.end_of_turn {
                break "stop";
            }
            tokens.push(token);
            if let Some(text) = decoder.step(token).map_err(Error::msg)? {
                listener.hear(&text);
            }
        };
        let tokens = tokens.len() - prompt.len();
        Ok(Finish { reason, tokens })
    }
}
