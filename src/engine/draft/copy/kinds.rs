//! Telling installed packages, caches and build folders from a project's own files.

use std::path::Path;

const PACKAGES: [&str; 6] = ["node_modules", "vendor", "bower_components", "Pods", "deps", ".yarn"];
const CACHES: [&str; 6] = ["__pycache__", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];
/// Marks the build folder of a tool that knows what to rebuild: Cargo, `CMake` or Meson.
const BUILD_MARKS: [&str; 3] = [".rustc_info.json", "CMakeCache.txt", "meson-private"];

/// Whether a folder holds installed packages. Most of the names are only telling if git ignores them.
pub fn holds_packages(folder: &Path, is_ignored: bool) -> bool {
    folder.ends_with("node_modules")
        || is_python_environment(folder)
        || (is_ignored && (is_named(folder, &PACKAGES) || folder.join("conda-meta").exists()))
}

pub fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

pub fn is_cache(folder: &Path) -> bool {
    is_named(folder, &CACHES) || folder.join("CACHEDIR.TAG").exists()
}

pub fn is_build_folder(folder: &Path) -> bool {
    BUILD_MARKS.iter().any(|mark| folder.join(mark).exists())
}

fn is_named(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.ends_with(name))
}
