//! Gathering a call's material: skills, files, kept output, and what its commands print.

use tokio_util::sync::CancellationToken;

use super::arguments::Arguments;
use super::{Call, usage};
use crate::engine::commands::{Commands, attach_kept_output, is_kept_output};
use crate::engine::shell::Tools;
use crate::failure::{Result, blocking};
use crate::material::Material;
use crate::words::say;

const ADVICE_ON_DENIAL: &str = "Leave out `commands`, and attach the text with `files`.";

impl Call {
    /// The commands run last, so that a wrong path is refused before anything has run.
    pub(super) async fn gather(
        &self,
        mut material: Material,
        arguments: &Arguments,
        commands: &mut Commands,
        cancel: &CancellationToken,
    ) -> Result<Material> {
        let (mut patterns, mut kept) = (Vec::new(), Vec::new());
        for entry in &arguments.files {
            match entry.strip_prefix("skill:").map(str::trim) {
                Some(name) => {
                    material.attach_text(format!("skill:{name}"), self.skill(name, cancel).await?)?;
                }
                None if is_kept_output(entry) => kept.push(entry.clone()),
                None => patterns.push(entry.clone()),
            }
        }
        if !patterns.is_empty() {
            let workspace = self.caller.open_workspace()?;
            material = blocking(move || material.attach(&workspace, &patterns).map(|()| material)).await?;
        }
        for entry in kept {
            material = blocking(move || attach_kept_output(&mut material, &entry).map(|()| material)).await?;
        }
        if arguments.commands.is_empty() {
            return Ok(material);
        }
        if arguments.split && commands.recall() {
            material.remark("the commands were not run again".into());
        } else {
            let tools = Tools::new(&*self.parent, cancel, ADVICE_ON_DENIAL).watched_by(&self.shown.progress);
            commands.run(&tools, &self.caller.open_workspace()?, material.secrets()).await?;
        }
        commands.attach_to(&mut material)?;
        Ok(material)
    }

    async fn skill(&self, name: &str, cancel: &CancellationToken) -> Result<String> {
        let unknown = || usage(say!("no-skill", name)).help("Name one from your list of skills.");
        self.parent.skill(name, cancel).await?.ok_or_else(unknown)
    }
}
