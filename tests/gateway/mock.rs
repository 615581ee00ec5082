//! A scripted gateway that writes raw bytes, so that it can misbehave as real ones do.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use crate::support::listener;

#[derive(Clone)]
pub enum Step {
    Send(Vec<u8>),
    /// Until the client hangs up.
    SendForever(Vec<u8>),
    Pause(Duration),
    /// Until [`Mock::release`] or the client hangs up.
    Hold,
}

#[derive(Clone)]
pub struct Request {
    /// Such as `GET /healthz`.
    pub route: String,
    pub headers: HashMap<String, String>,
    pub body: String,
    pub hung_up: bool,
}

pub struct Mock {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
    gate: Arc<Semaphore>,
}

impl Mock {
    /// Answers chats with these replies in turn, repeating the last, and all else with 404.
    pub fn replying(replies: impl IntoIterator<Item = Vec<Step>>) -> Self {
        Self::replying_on("127.0.0.1", replies)
    }

    pub fn replying_on(ip: &str, replies: impl IntoIterator<Item = Vec<Step>>) -> Self {
        let mut replies: Vec<_> = replies.into_iter().collect();
        Self::on(ip, move |request| match replies.len() {
            _ if !request.route.starts_with("POST") => http(404, ""),
            1 => replies[0].clone(),
            _ => replies.remove(0),
        })
    }

    pub fn new(script: impl FnMut(&Request) -> Vec<Step> + Send + 'static) -> Self {
        Self::on("127.0.0.1", script)
    }

    fn on(ip: &str, script: impl FnMut(&Request) -> Vec<Step> + Send + 'static) -> Self {
        let listener = listener(ip);
        listener.set_nonblocking(true).unwrap();
        let listener = TcpListener::from_std(listener).unwrap();
        let port = listener.local_addr().unwrap().port();
        let mock = Self { port, requests: Arc::default(), gate: Arc::new(Semaphore::new(0)) };
        let shared = Arc::new((Mutex::new(script), Arc::clone(&mock.requests), Arc::clone(&mock.gate)));
        tokio::spawn(async move {
            loop {
                let mut socket = BufReader::new(listener.accept().await.unwrap().0);
                let shared = Arc::clone(&shared);
                tokio::spawn(async move {
                    let (script, requests, gate) = &*shared;
                    let Some(request) = receive(&mut socket).await else { return };
                    let steps = script.lock()(&request);
                    let number = {
                        let mut requests = requests.lock();
                        requests.push(request);
                        requests.len() - 1
                    };
                    let hung_up = perform(steps, &mut socket, gate).await.is_none();
                    requests.lock()[number].hung_up = hung_up;
                });
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.route.starts_with("POST")).collect()
    }

    pub fn release(&self, holds: usize) {
        self.gate.add_permits(holds);
    }
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

async fn receive(socket: &mut BufReader<TcpStream>) -> Option<Request> {
    // A TLS handshake has no line end to wait for.
    socket.fill_buf().await.ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
    let mut lines = socket.lines();
    let route = lines.next_line().await.ok()??.rsplit_once(' ')?.0.to_owned();
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await.ok()?;
    Some(Request { route, headers, body: String::from_utf8(body).unwrap(), hung_up: false })
}

/// `None` if the client hung up.
async fn perform(steps: Vec<Step>, socket: &mut BufReader<TcpStream>, gate: &Semaphore) -> Option<()> {
    for step in steps {
        match step {
            Step::Send(bytes) => socket.write_all(&bytes).await.ok()?,
            Step::SendForever(bytes) => loop {
                socket.write_all(&bytes).await.ok()?;
            },
            Step::Pause(pause) => tokio::time::sleep(pause).await,
            Step::Hold => tokio::select! {
                permit = gate.acquire() => permit.unwrap().forget(),
                _ = socket.read_u8() => return None,
            },
        }
    }
    Some(())
}

pub fn raw(text: &str) -> Step {
    Step::Send(text.into())
}

pub fn http(status: u16, body: &str) -> Vec<Step> {
    vec![raw(&format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len()))]
}

pub fn with_header(status: u16, header: &str) -> Vec<Step> {
    vec![raw(&format!("HTTP/1.1 {status} X\r\n{header}\r\nContent-Length: 0\r\n\r\n"))]
}

pub fn stream(frames: impl IntoIterator<Item = Step>) -> Vec<Step> {
    [raw("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")].into_iter().chain(frames).collect()
}

pub fn data(frame: impl std::fmt::Display) -> Step {
    raw(&format!("data: {frame}\n\n"))
}

pub fn delta(field: &str, text: &str) -> Step {
    data(json!({ "choices": [{ "delta": { field: text }, "finish_reason": null }] }))
}

pub fn text(text: &str) -> Step {
    delta("content", text)
}

pub fn finish(reason: &str) -> Step {
    data(json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }))
}

pub fn done() -> Step {
    data("[DONE]")
}

pub fn answer(words: &str) -> Vec<Step> {
    stream([text(words), finish("stop"), done()])
}

/// A response of a real llama.cpp server, byte for byte.
pub fn recorded(name: &str) -> Vec<Step> {
    recorded_from("llama-server", name)
}

pub fn recorded_from(server: &str, name: &str) -> Vec<Step> {
    vec![Step::Send(std::fs::read(format!("__test__/fixtures/{server}/{name}.http")).unwrap())]
}
