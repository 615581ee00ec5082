//! Passing data to and from the parent's shell, when a command line is too small and the workspace is all that we share.

use std::path::PathBuf;

use super::saved;
use super::temporary::TemporaryFolder;
use crate::engine::shell::Tools;
use crate::failure::Result;
use crate::material::Workspace;

/// A folder for one command. Its files have no suffix, so no test runner or watcher takes them for sources.
pub struct Exchange(TemporaryFolder);

impl Exchange {
    pub async fn open(workspace: &Workspace, tools: &Tools<'_>) -> Result<Self> {
        let folder = TemporaryFolder::adopt(saved::new_folder(workspace))?;
        saved::create(folder.path(), tools).await?;
        Ok(Self(folder))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub async fn put(&self, name: &str, text: &str, tools: &Tools<'_>) -> Result<PathBuf> {
        let file = self.path(name);
        tools.write(&file, text).await?;
        Ok(file)
    }
}
