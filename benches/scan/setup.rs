//! The contracts and the peer, both from npm.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use miesc_syntax::{Lexer, TokenKind};
use miesc_toolchain::{CompilerOptions, Compilers, Store};
use semver::Version;
use walkdir::WalkDir;

use crate::Result;

pub(crate) const OPENZEPPELIN: &str = "@openzeppelin/contracts@5.7.0";
pub(crate) const FORGE: &str = "@foundry-rs/forge@1.7.1";
const SOLC: Version = Version::new(0, 8, 39);
const FOUNDRY_TOML: &str = "[profile.default]\nsrc = \"contracts\"\n";

/// Solidity files with their relative paths.
pub(crate) struct Corpus(Vec<(PathBuf, String)>);

impl Corpus {
    pub(crate) fn fetch() -> Result<Self> {
        let root = npm_install(OPENZEPPELIN)?.join("@openzeppelin/contracts");
        let mut files = Vec::new();
        for entry in WalkDir::new(&root) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "sol") {
                files.push((path.strip_prefix(&root)?.to_owned(), fs::read_to_string(&path)?));
            }
        }
        Ok(Self(files))
    }

    pub(crate) fn files(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn lines(&self) -> usize {
        self.0.iter().map(|(_, text)| text.lines().count()).sum()
    }

    /// Lays the files out unchanged, as a Foundry project.
    pub(crate) fn write(&self, project: &Path) -> Result<()> {
        self.write_into(project, "", str::to_owned)
    }

    /// Lays out copies that share no file's text and no contract's name, so that no work can be reused.
    pub(crate) fn write_distinct_copies(&self, project: &Path, copies: usize) -> Result<()> {
        (0..copies).try_for_each(|copy| self.write_into(project, &format!("copy{copy}"), |text| renamed(text, copy)))
    }

    fn write_into(&self, project: &Path, folder: &str, edit: impl Fn(&str) -> String) -> Result<()> {
        for (relative, text) in &self.0 {
            let path = project.join("contracts").join(folder).join(relative);
            fs::create_dir_all(path.parent().ok_or("a file has no folder")?)?;
            fs::write(path, edit(text))?;
        }
        Ok(fs::write(project.join("foundry.toml"), FOUNDRY_TOML)?)
    }
}

/// Gives each capitalised name a suffix, but for the two that `catch` knows.
fn renamed(text: &str, copy: usize) -> String {
    let mut renamed = String::new();
    let mut copied = 0;
    for token in Lexer::new(text).filter(|token| token.kind == TokenKind::Ident) {
        let (name, end) = (&text[token.span.range()], token.span.end as usize);
        if name.starts_with(char::is_uppercase) && !matches!(name, "Error" | "Panic") {
            renamed += &format!("{}_{copy}", &text[copied..end]);
            copied = end;
        }
    }
    renamed + &text[copied..]
}

/// Runs forge's own executable, not the Node script that npm puts before it.
pub(crate) fn forge_lint(project: &Path) -> Result<Command> {
    let packages = fs::read_dir(npm_install(FORGE)?.join("@foundry-rs"))?.flatten();
    let mut builds = packages.filter(|package| package.file_name().to_string_lossy().starts_with("forge-"));
    let build = builds.next().ok_or("npm has no forge for this platform")?;
    let mut command = Command::new(build.path().join("bin/forge"));
    command.args(["lint", "--offline", "--use"]).arg(quick_solc(project)?).current_dir(project);
    Ok(command)
}

/// A warm forge still asks solc for its version. This one answers without starting Node, as a native build would.
fn quick_solc(project: &Path) -> Result<PathBuf> {
    let compilers = Compilers::new(Store::under(&downloads())?, CompilerOptions::default());
    let solc = compilers.get(&SOLC, &|| false, &|message| eprintln!("{message}"))?;
    let version = String::from_utf8(Command::new(solc.program.path()).arg("--version").output()?.stdout)?;
    let real = solc.program.path().display().to_string().replace('\'', r"'\''");
    let script = format!("#!/bin/sh\n[ \"$1\" = --version ] || exec '{real}' \"$@\"\nprintf %s '{version}'\n");
    let path = project.with_file_name("solc");
    fs::write(&path, script)?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(path)
}

fn downloads() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("benches")
}

/// The `node_modules` folder that holds the package.
fn npm_install(package: &str) -> Result<PathBuf> {
    let prefix = downloads().join("npm");
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--silent", "--save-exact", "--prefix"]).arg(&prefix).arg(package);
    if npm.status()?.success() {
        Ok(prefix.join("node_modules"))
    } else {
        Err(format!("cannot install {package}").into())
    }
}
