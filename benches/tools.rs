//! The two programs that are compared: ours from this checkout, and forge from npm.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use miesc_toolchain::{CompilerOptions, Compilers, Store};
use semver::Version;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) const FORGE: &str = "@foundry-rs/forge@1.7.1";
pub(crate) const SOLC: Version = Version::new(0, 8, 39);

/// The executable named on the command line, or else a fresh release build.
pub(crate) fn miesc() -> Result<PathBuf> {
    let given = std::env::args().skip(1).find(|argument| !argument.starts_with('-') && !Path::new(argument).is_dir());
    given.map_or_else(build_miesc, |path| Ok(std::path::absolute(path)?))
}

fn build_miesc() -> Result<PathBuf> {
    let build = ["build", "--release", "--package", "miesc", "--message-format", "json-render-diagnostics"];
    let output = Command::new(env!("CARGO")).args(build).stderr(std::process::Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let executable = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    Ok(executable.ok_or("cargo built no executable")?)
}

/// Runs forge's own executable, not the Node script that npm puts before it.
pub(crate) fn forge(verb: &str, project: &Path, solc: &Version) -> Result<Command> {
    let packages = fs::read_dir(npm_install(FORGE)?.join("@foundry-rs"))?.flatten();
    let mut builds = packages.filter(|package| package.file_name().to_string_lossy().starts_with("forge-"));
    let build = builds.next().ok_or("npm has no forge for this platform")?;
    let mut command = Command::new(build.path().join("bin/forge"));
    command.args([verb, "--offline", "--use"]).arg(quick_solc(project, solc)?).current_dir(project);
    Ok(command)
}

/// A warm forge still asks solc for its version. This one answers without starting Node, as a native build would.
fn quick_solc(project: &Path, version: &Version) -> Result<PathBuf> {
    let compilers = Compilers::new(Store::under(&downloads())?, CompilerOptions::default());
    let solc = compilers.get(version, &|| false, &|message| eprintln!("{message}"))?;
    let version = String::from_utf8(Command::new(solc.program.path()).arg("--version").output()?.stdout)?;
    let real = solc.program.path().display().to_string().replace('\'', r"'\''");
    let script = format!("#!/bin/sh\n[ \"$1\" = --version ] || exec '{real}' \"$@\"\nprintf %s '{version}'\n");
    let path = project.with_file_name("solc");
    fs::write(&path, script)?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(path)
}

pub(crate) fn downloads() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("benches")
}

/// The `node_modules` folder that holds the package.
pub(crate) fn npm_install(package: &str) -> Result<PathBuf> {
    let prefix = downloads().join("npm");
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--silent", "--save-exact", "--prefix"]).arg(&prefix).arg(package);
    if npm.status()?.success() {
        Ok(prefix.join("node_modules"))
    } else {
        Err(format!("cannot install {package}").into())
    }
}
