//! Confinement by a container: no network, and no file of the user's but the scratch folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::MEMORY_LIMIT;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub(crate) engine: PathBuf,
    pub(crate) image: String,
}

impl Container {
    /// Starts the image's entry point with `dir` at the same path inside. The container lasts as long as the guard.
    pub(crate) fn command(&self, dir: &Path) -> (Command, Removal) {
        let name = dir.file_name().unwrap_or_default().to_owned();
        let mut command = Command::new(&self.engine);
        command.args(["run", "--rm", "--pull=never", "--network=none", "--security-opt=no-new-privileges"]);
        // Its root has to get into a scratch folder that belongs to the user.
        command.args(["--cap-drop=ALL", "--cap-add=DAC_OVERRIDE", &format!("--memory={MEMORY_LIMIT}")]);
        command.arg("--name").arg(&name).arg(format!("--volume={0}:{0}:z", dir.display())).arg(&self.image);
        let mut removal = Command::new(&self.engine);
        removal.args(["rm", "--force"]).arg(name).stdout(Stdio::null()).stderr(Stdio::null());
        (command, Removal(removal))
    }
}

/// A container is the engine's child, so killing the client does not end it.
#[derive(Debug)]
pub(crate) struct Removal(Command);

impl Drop for Removal {
    fn drop(&mut self) {
        // It fails only when the container has already gone.
        let _ = self.0.status();
    }
}
