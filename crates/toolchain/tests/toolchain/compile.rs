use std::collections::BTreeMap;
use std::fs;

use miesc_project::{LoadOptions, Project};
use miesc_toolchain::{CompilerOptions, Compilers, Outcome, Selection, Sources, Store, Unit};

use crate::{compilers, never};

const BYTECODE: Selection =
    Selection { ast: true, per_contract: &["evm.deployedBytecode.object", "evm.deployedBytecode.sourceMap"] };

/// The units, and the reason for each path that failed.
fn compile_with(project: &Project, compilers: &Compilers) -> (Vec<Unit>, BTreeMap<String, String>) {
    let sources = Sources::new(project);
    let (mut units, mut failures) = (Vec::new(), BTreeMap::new());
    for outcome in compilers.compile(&sources, BYTECODE, &never, &drop).unwrap() {
        match outcome.unwrap() {
            Outcome::Compiled(unit) => units.push(*unit),
            Outcome::Failed(file, why) => assert_eq!(failures.insert(project.file(file).path.clone(), why), None),
        }
    }
    let roots: usize = units.iter().map(|unit| unit.roots.len()).sum();
    assert_eq!(roots + failures.len(), project.files_in_scope().count());
    (units, failures)
}

fn compile(project: &Project) -> (Vec<Unit>, BTreeMap<String, String>) {
    compile_with(project, &compilers(CompilerOptions::default()))
}

fn load(files: &[(&str, &str)]) -> Project {
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Project::load(&LoadOptions { working_dir: Some(dir.path().to_owned()), ..LoadOptions::default() }).unwrap()
}

#[test]
fn few_runs_cover_mixed_pragmas() {
    let project = Project::from_sources([
        ("A.sol", "pragma solidity ^0.8.0;"),
        ("B.sol", "pragma solidity 0.8.10;"),
        ("C.sol", "pragma solidity >=0.5.0;"),
        ("D.sol", "pragma solidity =0.4.26;"),
        ("E.sol", "pragma solidity ^0.4.11;"),
        ("F.sol", "pragma solidity ^0.8.77;"),
    ]);
    let plan = compilers(CompilerOptions::default()).plan(&project).unwrap();
    let plan: Vec<_> = plan.iter().map(|group| (group.version.to_string(), group.roots.len())).collect();
    assert_eq!(plan, [("0.8.10".into(), 3), ("0.4.26".into(), 2), ("0.8.77".into(), 1)]);
}

#[test]
fn the_projects_settings_are_carried_over_where_the_compiler_has_them() {
    let config = "[profile.default]\nsolc = '0.8.26'\nvia_ir = true\noptimizer = true\noptimizer_runs = 7\nevm_version = 'cancun'";
    let project = load(&[
        ("foundry.toml", config),
        ("src/New.sol", "pragma solidity ^0.8.0;"),
        ("src/Old.sol", "pragma solidity 0.6.12;"),
    ]);
    let plan = compilers(CompilerOptions::default()).plan(&project).unwrap();
    let [new, old] = &plan[..] else { panic!("{plan:?}") };
    assert_eq!(new.version.to_string(), "0.8.26");
    assert!(new.settings.via_ir && new.settings.optimizer && new.settings.optimizer_runs == 7);
    assert_eq!(new.settings.evm_version.as_deref(), Some("cancun"));
    assert!(!old.settings.via_ir && old.settings.evm_version.is_none());
}

#[test]
fn source_maps_lead_back_to_the_text_in_every_era() {
    for version in ["0.4.8", "0.4.11", "0.4.26", "0.8.39"] {
        let text = format!("// naïve ☃\r\npragma solidity {version}; import 'lib/B.sol'; contract A is B {{ }}");
        let project = Project::from_sources([("my src/Ä.sol", text.as_str()), ("lib/B.sol", "contract B {}")]);
        let (units, failures) = compile(&project);
        let [unit] = &units[..] else { panic!("{version}: {failures:?}") };
        let file = &unit.files[&unit.roots[0]];
        assert!(file.ast.is_some(), "{version}");

        let map = file.contracts["A"]["evm"]["deployedBytecode"]["sourceMap"].as_str().unwrap();
        let entry: Vec<i64> = map.split(':').take(3).map(|number| number.parse().unwrap()).collect();
        let loc =
            Sources::new(&project).loc(unit.file_at_index(entry[2]).unwrap(), entry[0], entry[0] + entry[1]).unwrap();
        assert_eq!(project.file(loc.file).source.slice(loc.span), "contract A is B { }", "{version}");
    }
}

#[test]
fn imports_reach_the_files_that_the_project_resolved() {
    let project = load(&[
        ("foundry.toml", ""),
        ("remappings.txt", "lib/old/:dep/=lib/v1/\ndep/=lib/v2/\nold/=lib/old/"),
        (
            "src/A b.sol",
            "pragma solidity 0.8.39; import {Two} from 'dep/D.sol'; import 'old/O.sol'; import './a_b.sol';",
        ),
        ("src/a_b.sol", "import {Two} from '../lib/v2/D.sol'; contract Twin is Two {}"),
        ("lib/old/O.sol", "import {One} from 'dep/D.sol';"),
        ("lib/v1/D.sol", "contract One {}"),
        ("lib/v2/D.sol", "contract Two {}"),
    ]);
    let (units, failures) = compile(&project);
    assert_eq!(failures, BTreeMap::new());
    assert_eq!(units.iter().map(|unit| unit.files.len()).collect::<Vec<_>>(), [5]);
}

#[test]
fn a_broken_file_costs_only_itself_and_its_importers() {
    let project = Project::from_sources([
        ("Good.sol", "pragma solidity 0.8.39; contract Good {}"),
        ("Lost.sol", "pragma solidity 0.8.39; import './Absent.sol';"),
        ("Syntax.sol", "contract {"),
        ("Types.sol", "pragma solidity 0.8.39;\ncontract Types { uint x = true; }"),
        ("User.sol", "pragma solidity 0.8.39; import './Types.sol';"),
    ]);
    let (units, failures) = compile(&project);
    assert_eq!(units.len(), 1);
    assert!(failures["Lost.sol"].contains("Lost.sol has an import that was not found"));
    assert!(failures["Syntax.sol"].contains("Syntax.sol:1: ParserError"), "{failures:?}");
    assert!(failures["Types.sol"].contains("0.8.39 cannot compile it: Types.sol:2: TypeError"));
    assert_eq!(failures["User.sol"], failures["Types.sol"]);
}

#[test]
fn an_open_pragma_falls_back_to_the_series_that_the_code_was_written_for() {
    let project = Project::from_sources([
        ("New.sol", "pragma solidity 0.8.39; contract New {}"),
        ("Old.sol", "pragma solidity 0.4.26 || 0.8.39; contract Old { function() { throw; } }"),
    ]);
    let (units, _) = compile(&project);
    assert_eq!(units.iter().map(|unit| unit.solc.version.to_string()).collect::<Vec<_>>(), ["0.8.39", "0.4.26"]);
}

#[test]
fn stack_too_deep_is_retried_through_the_ir() {
    let names: Vec<String> = (0..20).map(|n| format!("a{n}")).collect();
    let (params, sum) = (names.join(", uint "), names.join(" ^ "));
    let text = format!(
        "pragma solidity 0.8.39; contract Deep {{ function f(uint {params}) external pure returns (uint) {{ return {sum}; }} }}"
    );
    let (units, failures) = compile(&Project::from_sources([("Deep.sol", text)]));
    assert!(failures.is_empty() && units[0].settings.via_ir, "{failures:?}");
}

#[test]
fn the_user_can_name_the_compiler() {
    let project = Project::from_sources([("A.sol", "contract A {}"), ("B.sol", "pragma solidity ^0.8.0;")]);
    let named = |solc: &str| compilers(CompilerOptions { solc: Some(solc.parse().unwrap()), ..Default::default() });
    let by_version = compile_with(&project, &named("v0.4.26"));
    let path = by_version.0[0].solc.program.path().to_str().unwrap().to_owned();
    for (units, failures) in [by_version, compile_with(&project, &named(&path))] {
        assert_eq!(units[0].solc.version.to_string(), "0.4.26");
        assert!(failures["B.sol"].contains("requires different compiler version"), "{failures:?}");
    }
}

#[test]
fn offline_names_the_missing_compiler() {
    let home = tempfile::tempdir().unwrap();
    let offline =
        Compilers::new(Store::under(home.path()).unwrap(), CompilerOptions { offline: true, ..Default::default() });
    let (_, failures) = compile_with(&Project::from_sources([("A.sol", "pragma solidity 0.5.1;")]), &offline);
    assert!(failures["A.sol"].starts_with("solc 0.5.1 is not on this machine; run once without --offline"));
}

#[test]
fn solc_js_takes_more_input_than_fits_on_its_stack() {
    let text = format!("pragma solidity ^0.8.19;\n{}contract Large {{}}", "// Filler.\n".repeat(250_000));
    let (units, failures) = compile(&load(&[("Large.sol", &text)]));
    assert_eq!((units.len(), failures), (1, BTreeMap::new()));
}

#[test]
fn a_later_run_takes_the_stored_output_unless_it_is_damaged() {
    let (cache, project) = (tempfile::tempdir().unwrap(), load(&[("A.sol", "pragma solidity ^0.8.19; contract A {}")]));
    let contracts = || {
        let compilers = compilers(CompilerOptions { cache: Some(cache.path().into()), ..CompilerOptions::default() });
        let (sources, selection) = (Sources::new(&project), Selection { ast: false, ..BYTECODE });
        let outcome = compilers.compile(&sources, selection, &never, &drop).unwrap().next().unwrap().unwrap();
        let Outcome::Compiled(unit) = outcome else { panic!("it does not compile") };
        unit.files.values().flat_map(|file| file.contracts.keys().cloned()).collect::<Vec<_>>()
    };
    assert_eq!(contracts(), ["A"]);
    let stored = fs::read_dir(cache.path().join("solc-v1")).unwrap().next().unwrap().unwrap().path();
    fs::write(&stored, fs::read_to_string(&stored).unwrap().replace("\"A\"", "\"Stored\"")).unwrap();
    assert_eq!(contracts(), ["Stored"]);
    fs::write(&stored, "{").unwrap();
    assert_eq!(contracts(), ["A"]);
}

#[test]
fn a_foundry_project_gets_the_newest_evm_that_its_compiler_knows() {
    let project = load(&[("foundry.toml", "[profile.default]\nsolc = '0.8.24'"), ("src/A.sol", "")]);
    let plan = compilers(CompilerOptions::default()).plan(&project).unwrap();
    assert_eq!(plan[0].settings.evm_version.as_deref(), Some("cancun"));
}

#[test]
fn a_damaged_compiler_is_not_blamed_on_the_source() {
    let dir = tempfile::tempdir().unwrap();
    let solc = crate::script(dir.path(), "[ \"$1\" = --version ] && echo 0.8.39 && exit\necho 'bad magic' >&2; exit 1");
    let options = CompilerOptions { solc: Some(solc.to_str().unwrap().parse().unwrap()), ..Default::default() };
    let (_, failures) = compile_with(&Project::from_sources([("A.sol", "contract A {}")]), &compilers(options));
    let reason = &failures["A.sol"];
    assert!(
        reason.starts_with("solc 0.8.39 cannot compile even an empty contract") && reason.contains("bad magic"),
        "{reason}"
    );
}
