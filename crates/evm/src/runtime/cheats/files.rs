//! Cheatcodes that read the project's files, and those that give or deploy its compiled code.

use std::fs;
use std::path::{Component, Path, PathBuf};

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{Address, address, hex};
use revm::interpreter::CreateScheme;
use serde_json::Value;

use super::{Answer, Cheat, DONE, Failure, UNKNOWN, one};
use crate::runtime::frames;
use crate::runtime::program::{Build, ProgramId};

pub(super) const SIGNATURES: &str = "
    projectRoot() <readFile|readFileBinary|readLine|closeFile|exists|isFile|isDir|getCode|getDeployedCode>(string)
    deployCode(string<|,bytes><|,uint256><|,bytes32>)";

/// Foundry's. It deploys the library that is program N with the nonce N.
pub(crate) const LIBRARY_DEPLOYER: Address = address!("1F95D37F27EA0dEA9C252FC09D5A6eaA97647353");
/// What `projectRoot` says, so that a world does not depend on where the project lies.
const ROOT: &str = "/project";
const MAX_FILE_BYTES: u64 = 16 << 20;
const WORK_OF_A_PATH: usize = 8 << 10;
const OUTSIDE: Failure = Failure::Unavailable("is refused a path outside the project");
const HIDDEN: Failure = Failure::Unavailable("is refused a hidden file");

pub(super) fn run(cheat: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let [V::String(path), rest @ ..] = args else { return one(ROOT.to_owned()) };
    match name {
        "readFile" => one(cheat.read_text(path)?),
        "readFileBinary" => one(V::Bytes(cheat.read(path)?)),
        "readLine" => {
            let text = cheat.read_text(path)?;
            let count = cheat.cheats.lines_read.entry(path.clone()).or_default();
            *count += 1;
            one(text.lines().nth(*count - 1).unwrap_or_default().to_owned())
        }
        "closeFile" => {
            cheat.cheats.lines_read.remove(path);
            DONE
        }
        "exists" => one(cheat.resolve(path)?.is_some()),
        "isFile" => one(cheat.resolve(path)?.is_some_and(|real| real.is_file())),
        "isDir" => one(cheat.resolve(path)?.is_some_and(|real| real.is_dir())),
        "getCode" => one(V::Bytes(cheat.code(path, false)?)),
        "getDeployedCode" => one(V::Bytes(cheat.code(path, true)?)),
        "deployCode" => {
            let mut code = cheat.code(path, false)?;
            code.extend(rest.iter().find_map(V::as_bytes).unwrap_or_default());
            let value = rest.iter().find_map(V::as_uint).map(|(value, _)| value).unwrap_or_default();
            let scheme = match rest.last() {
                Some(&V::FixedBytes(salt, _)) => CreateScheme::Create2 { salt: salt.into() },
                _ => CreateScheme::Create,
            };
            cheat.instead = Some(frames::create(cheat.caller, scheme, value, code.into(), cheat.gas));
            DONE
        }
        _ => Err(UNKNOWN),
    }
}

/// A program's creation code, with the addresses that its libraries have in a fixture's world.
pub(crate) fn linked_code(build: &Build, program: ProgramId) -> Vec<u8> {
    let program = &build.programs[program];
    let mut code = program.creation.clone();
    for &(offset, library) in &program.links {
        code[offset..offset + 20].copy_from_slice(LIBRARY_DEPLOYER.create(library as u64).as_slice());
    }
    code
}

impl Cheat<'_, '_> {
    /// The real path, or `None` if nothing is there. The disk is not asked about a path that leads outside by itself.
    fn resolve(&mut self, path: &str) -> Result<Option<PathBuf>, Failure> {
        self.cheats.work += WORK_OF_A_PATH;
        let root = self.lasting().root.as_deref().ok_or(OUTSIDE)?;
        let mut inside = PathBuf::new();
        for part in Path::new(path).strip_prefix(ROOT).unwrap_or(Path::new(path)).components() {
            match part {
                Component::Normal(name) => inside.push(name),
                Component::CurDir => {}
                Component::ParentDir if inside.pop() => {}
                _ => return Err(OUTSIDE),
            }
        }
        refuse_hidden(&inside)?;
        let Ok(real) = root.join(inside).canonicalize() else { return Ok(None) };
        // A link may lead anywhere.
        refuse_hidden(real.strip_prefix(root).map_err(|_| OUTSIDE)?)?;
        Ok(Some(real))
    }

    fn read(&mut self, path: &str) -> Result<Vec<u8>, Failure> {
        let unreadable =
            || Failure::Error(format!("cannot read {path:?}: it is missing, no plain file, or over 16 MB"));
        let real = self.resolve(path)?.ok_or_else(unreadable)?;
        if !fs::metadata(&real).is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES) {
            return Err(unreadable());
        }
        let bytes = fs::read(real).map_err(|_| unreadable())?;
        self.cheats.work += bytes.len();
        Ok(bytes)
    }

    fn read_text(&mut self, path: &str) -> Result<String, Failure> {
        let text = String::from_utf8(self.read(path)?).map_err(|_| "the file is not UTF-8")?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// `name` is a JSON file, or as in `src/Pool.sol:Pool`, `Pool.sol` or `Pool`.
    fn code(&mut self, name: &str, is_deployed: bool) -> Result<Vec<u8>, Failure> {
        let build = self.probe.build;
        let program = match name.strip_suffix(".json") {
            None => find_program(build, name),
            // `out/Pool.sol/Pool.json` may be stale or missing, and what we compiled is what is audited.
            Some(stem) => match built_artifact(build, stem) {
                None => return artifact_code(&self.read_text(name)?, is_deployed),
                found => found,
            },
        };
        let program = program.ok_or_else(|| Failure::Error(format!("no contract {name:?} was compiled")))?;
        match &build.programs[program] {
            _ if !is_deployed => Ok(linked_code(build, program)),
            unlinked if unlinked.links.is_empty() => Ok(unlinked.runtime.clone()),
            _ => Err(Failure::Unavailable("MIESC has only for contracts that link no library")),
        }
    }
}

fn refuse_hidden(path: &Path) -> Result<(), Failure> {
    if path.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) { Err(HIDDEN) } else { Ok(()) }
}

fn built_artifact(build: &Build, stem: &str) -> Option<ProgramId> {
    let mut parts = stem.rsplit('/');
    let (contract, file) = (parts.next()?, parts.next().filter(|file| file.ends_with(".sol"))?);
    find_program(build, &format!("{file}:{contract}"))
}

fn find_program(build: &Build, name: &str) -> Option<ProgramId> {
    let mut parts =
        name.split(':').filter(|part| !part.starts_with(|c: char| c.is_ascii_digit()) || part.ends_with(".sol"));
    let first = parts.next()?;
    let (file, contract) = if first.ends_with(".sol") { (first, parts.next()) } else { ("", Some(first)) };
    let file = Path::new(file.trim_start_matches("./"));
    let fits = |&id: &ProgramId| {
        let program = &build.programs[id];
        let is_named = contract.is_none_or(|contract| program.name == contract);
        !program.creation.is_empty() && is_named && Path::new(&program.path).ends_with(file)
    };
    let is_files_namesake = |&id: &ProgramId| file.file_stem().is_some_and(|stem| *stem == *build.programs[id].name);
    (0..build.programs.len()).filter(fits).min_by_key(|id| !is_files_namesake(id))
}

/// Foundry, Hardhat, solc, Vyper and Huff each have their own place for it.
fn artifact_code(text: &str, is_deployed: bool) -> Result<Vec<u8>, Failure> {
    let artifact: Value = serde_json::from_str(text).map_err(|_| "the artifact is not JSON")?;
    let [key, other] = if is_deployed { ["deployedBytecode", "bin-runtime"] } else { ["bytecode", "bin"] };
    let places = [&artifact[key], &artifact[key]["object"], &artifact["evm"][key]["object"], &artifact[other]];
    let digits = places.into_iter().find_map(Value::as_str).ok_or("the artifact has no code")?;
    hex::decode(digits).map_err(|_| "the artifact's code is not linked, or not hexadecimal".into())
}
