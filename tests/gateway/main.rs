//! The gateway client against scripted and launched gateways on loopback.

mod dialects;
mod launching;
mod mock;
mod networks;
mod sending;
mod support;
