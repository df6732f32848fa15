//! Our reading of `foundry.toml` against the real forge's.

use miesc_project::{LoadOptions, Project, evm_version_for};

use crate::*;

const CONFIG: &str = "
[profile.default]
extends = 'base.toml'
solc_version = '0.8.24'
remappings = ['oz=lib/v1', 'oz-extras/=lib/v2', 'both/=lib/v2/', 'One.sol=lib/v2/D.sol']
include_paths = ['vendor']

[profile.ci]
solc = '0.8.27'
optimizer_runs = 5
remappings = ['oz=lib/v2', 'oz-extras=lib/v1/', 'both/=lib/v2/', 'One.sol=lib/v1/D.sol']
";
const BASE: &str = "[profile.default]\nvia_ir = true\noptimizer_runs = 99\nremappings = ['both/=lib/v1/']";
const IMPORTS: [&str; 4] = ["oz/D.sol", "oz-extras/D.sol", "both/D.sol", "One.sol"];

fn forge(tree: &Tree, profile: &str, args: &[&str]) -> Run {
    let store = miesc_toolchain::Store::under(Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap();
    let package = miesc_driver::tools::packages_to_install(&["foundry".to_owned()], false).next().unwrap();
    let mut command = Command::new(package.install(&store, None, &|| false).unwrap().program.path());
    Run::of(
        command.args(args).env("FOUNDRY_PROFILE", profile).env("HOME", tree.path("../home")).current_dir(tree.path("")),
    )
}

fn tree(imports: &[&str]) -> Tree {
    let main: String = imports.iter().map(|import| format!("import '{import}';\n")).collect();
    let files = [("lib/v1/D.sol", "contract {"), ("lib/v2/D.sol", "contract {"), ("vendor/V.sol", "")];
    Tree::of(&[&files[..], &[("foundry.toml", CONFIG), ("base.toml", BASE), ("src/A.sol", &main)]].concat())
}

#[test]
fn imports_lead_where_forge_remappings_says_in_each_profile() {
    for import in IMPORTS {
        let tree = tree(&[import, "V.sol"]);
        for profile in ["default", "ci", "undeclared"] {
            let listed = forge(&tree, profile, &["remappings"]).stdout;
            let pairs = listed.lines().filter_map(|line| line.split_once('='));
            let (prefix, target) =
                pairs.filter(|(prefix, _)| import.starts_with(prefix)).max_by_key(|it| it.0.len()).unwrap();
            // Each library has a syntax error, so the report names the one that was read.
            let report = Run::of(tree.command(&["scan", "--format", "json"]).env("FOUNDRY_PROFILE", profile)).json();
            let mut read: Vec<_> = items(&report["coverage"]["problems"]).map(|it| text(&it["file"])).collect();
            read.dedup();
            assert_eq!(read, [import.replacen(prefix, target, 1)], "{import} in {profile}");
        }
    }
}

#[test]
fn compiler_settings_are_those_of_forge_config() {
    let tree = tree(&[]);
    for version in ["0.4.21", "0.5.13", "0.5.14", "0.8.4", "0.8.5", "0.8.19", "0.8.20", "0.8.24", "0.8.27", "0.8.30"] {
        tree.write("foundry.toml", CONFIG.replace("0.8.24", version));
        let theirs = forge(&tree, "default", &["config", "--json"]).json();
        let project =
            Project::load(&LoadOptions { working_dir: Some(tree.path("")), ..LoadOptions::default() }).unwrap();
        let ours = &project.file_at("src/A.sol").unwrap().compiler;
        let solc = ours.version.as_ref().unwrap();
        let evm = evm_version_for(ours.evm_version.as_deref().unwrap(), solc);
        let keys = ["solc", "evm_version", "via_ir", "optimizer", "optimizer_runs"];
        assert_eq!(
            serde_json::json!([solc, evm, ours.via_ir, ours.optimizer, ours.optimizer_runs]),
            keys.map(|key| theirs[key].clone()).into_iter().collect::<Value>()
        );
    }
}
