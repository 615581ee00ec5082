//! The gateway client against scripted and launched gateways on loopback.

mod dialects;
mod launching;
mod mock;
mod networks;
mod recognition;
mod sending;
mod support;
