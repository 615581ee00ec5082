//! `gateway status|start|stop|logs`.

use std::{fs, io};

use serde_json::json;

use super::args::Action;
use super::{Exit, Program};
use crate::doctor::Status;
use crate::failure::{Failure, Kind, Result};
use crate::gateway::{Gateway, Readiness, State};
use crate::secrets::Filter;
use crate::words::Reader;

impl Program<'_> {
    pub(super) async fn gateway(&self, action: Action) -> Result<Exit> {
        // Broken credentials must not keep anyone from stopping a gateway.
        let keyless = || self.keyless_engine(&self.flags).map(|engine| engine.gateway);
        match action {
            Action::Status => Ok(self.status(&keyless()?).await),
            Action::Start => self.start().await,
            Action::Stop => self.stop(&keyless()?).await,
            Action::Logs => self.logs(&keyless()?),
        }
    }

    async fn status(&self, gateway: &Gateway) -> Exit {
        let status = Status::of(gateway).await;
        let ok = status.state == State::Up;
        let data = json!({ "ok": ok, "url": status.url, "state": status.state, "pid": status.pid });
        self.console.result(&status.words().to(Reader::Terminal), &data);
        Exit::fine_if(ok)
    }

    async fn start(&self) -> Result<Exit> {
        let mut flags = self.flags.clone();
        flags.insert("gatewayAutoStart".into(), true.into());
        let gateway = self.engine(&flags).await?.0.gateway;
        let action = gateway.ensure().await?;
        let status = Status::of(&gateway).await;
        let verdict = if action == Readiness::Started { "Started." } else { "Already running." };
        let Status { url, state, pid } = &status;
        let data = json!({ "ok": true, "action": action, "url": url, "state": state, "pid": pid });
        self.console.result(&format!("{verdict} {}", status.words().to(Reader::Terminal)), &data);
        Ok(Exit::Fine)
    }

    async fn stop(&self, gateway: &Gateway) -> Result<Exit> {
        let (pid, url) = (gateway.stop().await?, gateway.settings().gateway_url.to_string());
        let text = format!("Stopped the gateway at {url} (process {pid}).");
        self.console.result(&text, &json!({ "ok": true, "url": url, "pid": pid }));
        Ok(Exit::Fine)
    }

    fn logs(&self, gateway: &Gateway) -> Result<Exit> {
        let path = gateway.log_path();
        let bytes = fs::read(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                let url = &gateway.settings().gateway_url;
                Failure::new(Kind::Usage, format!("There is no log for the gateway at {url}."))
                    .help("Only a gateway that this plugin launched has one.")
            }
            _ => Failure::new(Kind::Host, format!("{} cannot be read: {error}.", path.display())),
        })?;
        let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        let (text, path) = (Filter::default().mask(&plain), path.display().to_string());
        self.console.note(&path);
        self.console.result(&text, &json!({ "ok": true, "path": path, "text": text }));
        Ok(Exit::Fine)
    }
}
