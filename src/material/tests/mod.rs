mod attaching;
mod exploring;
mod selecting;
mod showing;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::failure::Result;
use crate::secrets::Filter;

/// A workspace in a folder of its own, with room beside it for what must stay out of reach.
pub struct Project(pub TempDir);

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir(project.path("")).unwrap();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("workspace").join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn attach(&self, patterns: &[&str]) -> Result<Material> {
        let patterns: Vec<_> = patterns.iter().map(ToString::to_string).collect();
        let mut material = Material::default();
        material.attach(&Workspace::open(&self.path(""))?, &patterns).map(|()| material)
    }

    pub fn explore(&self, entries: &[&str], prompt: &str) -> Result<Scope> {
        let entries: Vec<_> = entries.iter().map(ToString::to_string).collect();
        Scope::open(&Workspace::open(&self.path(""))?, &entries, prompt, Filter::default())
    }

    pub fn git(&self, arguments: &[&str]) {
        assert!(
            Command::new("git").args(arguments).current_dir(self.path("")).output().unwrap().status.success()
        );
    }

    pub fn titles(&self, patterns: &[&str]) -> Vec<String> {
        self.attach(patterns).unwrap().attachments().map(Attachment::title).collect()
    }

    pub fn text(&self, pattern: &str) -> String {
        self.attach(&[pattern]).unwrap().attachments().map(|file| file.text.as_str()).collect()
    }

    #[track_caller]
    pub fn refuses(&self, pattern: &str, words: &str) {
        let refusal = self.attach(&[pattern]).err().unwrap_or_else(|| panic!("{pattern} was attached"));
        assert!(refusal.summary().to_string().contains(words), "{pattern}: {refusal}");
    }
}
