use std::process::Command;

use miesc_sema::Model;
use miesc_views::upgrade::{self, Upgrade, Version};

use crate::*;

struct Pair {
    name: &'static str,
    safe: bool,
    differs: bool,
    refused: bool,
    old: &'static str,
    new: &'static str,
}

fn pairs() -> impl Iterator<Item = Pair> {
    include_str!("pairs.txt").split("\n== ").skip(1).map(|case| {
        let (heading, sources) = case.split_once('\n').unwrap();
        let (words, (old, new)) = (heading.split(' ').collect::<Vec<_>>(), sources.split_once("\n--\n").unwrap());
        Pair {
            name: words[0],
            safe: words[1] == "safe",
            differs: words.contains(&"differs"),
            refused: words.contains(&"refused"),
            old,
            new,
        }
    })
}

fn check(old: &Project, new: &Project, name: &str) -> Upgrade {
    let (old, new) = (Model::build(old), Model::build(new));
    let version = |model| Version { model, contract: upgrade::named(model, name)[0] };
    Upgrade::check(version(&old), version(&new)).unwrap()
}

#[test]
fn each_pair_gets_its_verdict() {
    for Pair { name, safe, old, new, .. } in pairs() {
        let [old, new] = [old, new].map(|source| Project::from_sources([("Box.sol", source)]));
        let upgrade = check(&old, &new, "Box");
        assert_eq!(upgrade.safe, safe, "{name}: {:?}", upgrade.faults().collect::<Vec<_>>());
    }
}

#[test]
fn upgrades_core_agrees_except_where_marked() {
    let pairs = || pairs().filter(|pair| !pair.refused);
    let sources = pairs().flat_map(|Pair { name, old, new, .. }| {
        let annotated = format!("\n/// @custom:oz-upgrades-from {name}/Old.sol:Box\ncontract Box");
        [
            (format!("{name}/Old.sol"), old.to_owned()),
            (format!("{name}/New.sol"), new.replace("contract Box", &annotated)),
        ]
    });
    let selection =
        json!({ "*": { "": ["ast"], "*": ["abi", "storageLayout", "evm.bytecode", "evm.methodIdentifiers"] } });
    let (input, output) = compile(SOLC, sources, json!({ "outputSelection": selection }));
    let dir = miesc_toolchain::scratch_dir().unwrap();
    std::fs::write(
        dir.path().join("build.json"),
        json!({ "solcVersion": SOLC, "input": input, "output": output }).to_string(),
    )
    .unwrap();

    let cli = package("@openzeppelin/upgrades-core", "1.46.0").join("dist/cli/cli.js");
    let run = Command::new("node").arg(cli).arg("validate").arg(dir.path()).env("NO_COLOR", "1").output().unwrap();
    let said = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
    let is_unexpected = |pair: &Pair| {
        let line = said
            .lines()
            .find(|line| line.contains(&format!(" {}/New.sol:Box (", pair.name)))
            .unwrap_or_else(|| panic!("{said}"));
        (line.contains('✔') != pair.safe) != pair.differs
    };
    let unexpected: Vec<_> = pairs().filter(is_unexpected).map(|pair| pair.name).collect();
    assert!(unexpected.is_empty(), "{unexpected:?}\n{said}");
}

#[test]
fn openzeppelin_5_cannot_succeed_4() {
    let [old, new] = ["4.9.6", "5.4.0"]
        .map(|version| load(package("@openzeppelin/contracts-upgradeable", version), &["token/ERC20/*.sol"]));
    let upgrade = check(&old, &new, "ERC20Upgradeable");
    assert!(upgrade.faults().any(|fault| fault.starts_with("`_balances` is gone")), "{upgrade:?}");
    assert!(check(&old, &old, "ERC20Upgradeable").safe && check(&new, &new, "ERC20Upgradeable").safe);
}

#[test]
fn an_implementation_must_keep_its_upgrade_function() {
    let upgradeable = "contract Box { function upgradeTo(address next) external {
        bytes32 slot = bytes32(uint256(keccak256('eip1967.proxy.implementation')) - 1);
        assembly { sstore(slot, next) } } }";
    let [old, new] = [upgradeable, "contract Box {}"].map(|source| Project::from_sources([("Box.sol", source)]));
    assert!(check(&old, &old, "Box").safe && check(&new, &old, "Box").safe);
    assert!(check(&old, &new, "Box").problems[0].contains("no working upgrade function"));
}

#[test]
fn every_contract_of_openzeppelin_can_succeed_itself() {
    for version in ["4.9.6", "5.4.0"] {
        let project = load(package("@openzeppelin/contracts-upgradeable", version), &[]);
        let verdict = upgrade::Verdict::of(&project, &project, &[]).unwrap();
        let faults: Vec<_> = verdict.contracts.iter().flat_map(Upgrade::faults).collect();
        let unknown: Vec<_> = verdict.not_compared.iter().filter(|it| it.is_failure).collect();
        assert!(faults.is_empty() && unknown.is_empty() && verdict.contracts.len() > 30, "{faults:?} {unknown:?}");
    }
}
