mod ids;
mod locations;
mod merging;
mod properties;
mod regrouping;

use miesc_findings::{Finding, Observation, Technique, Witness, merge};
use miesc_project::Project;
use miesc_syntax::{Loc, Span};

const BANK: &str = "\
pragma solidity ^0.7.0;
contract Bank {
    mapping(address => uint) owed;
    uint total;
    function withdraw(address other) external {
        uint amount = owed[msg.sender];
        (bool ok, ) = msg.sender.call{value: amount}('');
        if (ok) {
            other.call{value: 1_000}('');
        }
        owed[msg.sender] = 0;
        total = (total - amount) * (amount + 1);
    }
    function close() external { selfdestruct(msg.sender); }
}
";
const FIRST_CALL: &str = "msg.sender.call{value: amount}('')";
const FIRST_STATEMENT: &str = "(bool ok, ) = msg.sender.call{value: amount}('')";
const SECOND_CALL: &str = "other.call{value: 1_000}('')";

fn project(source: &str) -> Project {
    Project::from_sources([("src/Bank.sol", source)])
}

/// The first place in the project that has this text.
fn at(project: &Project, text: &str) -> Loc {
    let found = project.files.iter().find_map(|file| Some((file.id, file.source.as_str().find(text)? as u32)));
    let (file, start) = found.unwrap_or_else(|| panic!("no `{text}` in the source"));
    Loc::new(file, Span::new(start, start + text.len() as u32))
}

fn saw(project: &Project, weakness: &'static str, text: &str) -> Observation {
    Observation::new(weakness, weakness, at(project, text), format!("{weakness} at {text}"))
}

/// `static`, `fuzz` and `model` are built in; any other name is an external static tool.
fn witness<'a>(name: &'a str, observations: &'a [Observation]) -> Witness<'a> {
    let technique = match name {
        "fuzz" => Technique::Fuzzing,
        "model" => Technique::Model,
        _ => Technique::Static,
    };
    Witness { name, technique, built_in: ["static", "fuzz", "model"].contains(&name), observations }
}

fn merged(project: &Project, reports: &[(&str, Observation)]) -> Vec<Finding> {
    let witnesses: Vec<_> = reports.iter().map(|(name, o)| witness(name, std::slice::from_ref(o))).collect();
    merge(project, &witnesses)
}
