//! Our layouts against solc's `storageLayout`, down to the fields of structs.

use miesc_sema::layout::{Error, Layouts, Record, Size, Ty};
use miesc_sema::{Model, U256};
use miesc_toolchain::Sources;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::*;

/// How far into recursive structs to look.
const DEPTH: u32 = 5;

fn ours(layouts: &Layouts, record: &Record, depth: u32) -> Vec<Value> {
    record
        .items
        .iter()
        .map(|it| json!([*it.name, it.start.slot.to_string(), it.start.offset, our_type(layouts, &it.ty, depth)]))
        .collect()
}

fn our_type(layouts: &Layouts, ty: &Ty, depth: u32) -> Value {
    let bytes = match layouts.size(ty).unwrap() {
        Size::Bytes(bytes) => U256::from(bytes),
        Size::Slots(slots) => slots * U256::from(32),
    };
    let inside = match ty {
        Ty::Struct(id) if depth > 0 => ours(layouts, &layouts.record(*id).unwrap(), depth - 1).into(),
        Ty::Array { element: inner, .. } | Ty::Mapping { value: inner, .. } => our_type(layouts, inner, depth),
        _ => Value::Null,
    };
    json!([bytes.to_string(), inside])
}

fn theirs(types: &Value, items: &Value, depth: u32) -> Vec<Value> {
    let items = items.as_array().into_iter().flatten();
    items.map(|it| json!([it["label"], it["slot"], it["offset"], their_type(types, &it["type"], depth)])).collect()
}

fn their_type(types: &Value, id: &Value, depth: u32) -> Value {
    let ty = &types[id.as_str().unwrap()];
    let inside = match ty.get("base").or(ty.get("value")) {
        Some(inner) => their_type(types, inner, depth),
        None if ty.get("members").is_some() && depth > 0 => theirs(types, &ty["members"], depth - 1).into(),
        None => Value::Null,
    };
    json!([ty["numberOfBytes"], inside])
}

/// The numbers of contracts and of variables that were compared.
fn compare(project: &Project, solc: &str) -> (usize, usize) {
    let sources = Sources::new(project);
    let ids: Vec<_> = project.files.iter().map(|file| file.id).collect();
    let texts = project.files.iter().map(|file| (sources.name(file.id).to_owned(), file.source.as_str().to_owned()));
    let selection = json!({ "*": { "*": ["storageLayout", "transientStorageLayout"] } });
    let (_, output) =
        compile(solc, texts, json!({ "remappings": sources.remappings(&ids), "outputSelection": selection }));
    let model = Model::build(project);
    let (layouts, mut variables) = (Layouts::new(&model), 0);
    for contract in &model.contracts {
        let layout = layouts.contract(contract.id).unwrap_or_else(|error| panic!("{}: {error}", contract.name()));
        for namespace in &layout.namespaces {
            let mut constants =
                model.state_variables(contract.id).map(|id| miesc_sema::constant::of_variable(&model, id));
            assert!(
                constants.any(|slot| slot == Some(namespace.root)),
                "no constant holds the root of {}",
                namespace.id
            );
        }
        let compiled = &output["contracts"][sources.name(contract.file)][contract.name().as_str()];
        assert!(compiled["storageLayout"].is_object(), "solc has no layout of {}", contract.name());
        for (record, key) in [(&layout.storage, "storageLayout"), (&layout.transient, "transientStorageLayout")] {
            let expected = theirs(&compiled[key]["types"], &compiled[key]["storage"], DEPTH);
            assert_eq!(
                ours(&layouts, record, DEPTH),
                expected,
                "{}",
                model.text(miesc_syntax::Loc::new(contract.file, contract.ast.span))
            );
            variables += expected.len();
        }
    }
    (model.contracts.len(), variables)
}

#[test]
#[ignore = "fetches five packages and four compilers"]
fn layouts_of_real_projects_equal_solcs() {
    for (name, version, include, solc) in [
        ("@openzeppelin/contracts-upgradeable", "4.9.6", "**/*.sol", SOLC),
        ("@openzeppelin/contracts-upgradeable", "5.4.0", "**/*.sol", SOLC),
        ("@aave/core-v3", "1.19.3", "contracts/**", "0.8.10"),
        ("@uniswap/v2-core", "1.0.1", "contracts/**", "0.5.16"),
        ("@uniswap/v4-core", "1.0.2", "src/**", "0.8.26"),
    ] {
        let (contracts, variables) = compare(&load(package(name, version), &[include]), solc);
        println!("{name}@{version}: {contracts} contracts, {variables} variables");
        assert!(contracts > 10);
    }
}

fn value_type() -> impl Strategy<Value = String> + Clone {
    let named = [
        "bool",
        "address",
        "address payable",
        "Colour",
        "Price",
        "Token",
        "function() external",
        "function() internal",
    ];
    prop_oneof![
        (1..=32).prop_map(|bytes| format!("uint{}", 8 * bytes)),
        (1..=32).prop_map(|bytes| format!("int{}", 8 * bytes)),
        (1..=32).prop_map(|bytes| format!("bytes{bytes}")),
        prop::sample::select(named.to_vec()).prop_map(str::to_owned),
    ]
}

fn any_type(others: &'static [&'static str]) -> impl Strategy<Value = String> {
    let leaf = prop_oneof![3 => value_type(), 1 => prop::sample::select(others).prop_map(str::to_owned)];
    leaf.prop_recursive(3, 4, 1, |inner| {
        // A suffix would bind to a function type's results.
        let element = inner.clone().prop_filter("a function", |ty| !ty.starts_with("function"));
        let length = prop::sample::select(vec!["", "1", "3", "33", "THREE", "THREE * 2 + 1", "2 ** 4", "0x11", "1e1"]);
        prop_oneof![
            (element, length).prop_map(|(ty, length)| format!("{ty}[{length}]")),
            inner.prop_map(|ty| format!("mapping(uint => {ty})"))
        ]
    })
}

fn declarations(
    ty: BoxedStrategy<String>,
    prefix: &'static str,
    count: std::ops::Range<usize>,
) -> impl Strategy<Value = String> {
    let ty = prop_oneof![ty, value_type().boxed()];
    prop::collection::vec(ty, count)
        .prop_map(move |types| types.iter().enumerate().map(|(index, ty)| format!("{ty} {prefix}{index}; ")).collect())
}

fn source() -> impl Strategy<Value = String> {
    let fields = |others| declarations(any_type(others).boxed(), "field", 1..6);
    let state = |prefix| declarations(any_type(&["string", "Inner", "Outer"]).boxed(), prefix, 0..6);
    let transient = declarations(value_type().boxed(), "transient t", 0..4);
    let base = prop::sample::select(vec!["", "layout at 7", "layout at 2 ** 200 + 1"]);
    let parts = (
        fields(&["bytes"]),
        fields(&["Inner", "Outer[]"]),
        [state("a"), state("b"), state("c"), state("d")],
        transient,
        base,
    );
    parts.prop_map(|(inner, outer, [a, b, c, d], transient, base)| {
        format!(
            "uint constant THREE = 3; enum Colour {{ Red, Green }} type Price is uint72; interface Token {{}}
            struct Inner {{ {inner} }} struct Outer {{ {outer} }}
            contract A {{ {a} uint8 constant K = 1; }} contract B is A {{ uint8 immutable i = 1; {b} }}
            contract C is A {{ {transient} {c} }} contract D is C, B {base} {{ {d} }}"
        )
    })
}

#[test]
fn layouts_of_generated_contracts_equal_solcs() {
    let (mut runner, strategy) = (TestRunner::deterministic(), source());
    let files = (0..100).map(|index| (format!("{index}.sol"), strategy.new_tree(&mut runner).unwrap().current()));
    let (contracts, variables) = compare(&Project::from_sources(files), SOLC);
    assert!(contracts == 500 && variables > 2000, "{contracts}, {variables}");
}

#[test]
fn a_layout_that_cannot_be_known_is_refused() {
    for (source, error) in [
        ("contract A is Gone { uint x; }", Error::MissingBase("Gone".into())),
        ("contract A { Gone x; }", Error::UnknownType("Gone".into())),
        ("contract A { uint constant N = N + N; uint[N] x; }", Error::UnknownNumber("N".into())),
        ("contract A { struct S { S s; } S x; }", Error::TooLarge),
        ("contract A { uint[2 ** 255][4] x; }", Error::TooLarge),
        ("contract A { uint x y; uint z; }", Error::Syntax("A.sol".into())),
    ] {
        let check = move || {
            let project = Project::from_sources([("A.sol", source)]);
            let model = Model::build(&project);
            Layouts::new(&model).contract(model.contracts[0].id).err()
        };
        let thread = std::thread::Builder::new().stack_size(miesc_syntax::STACK_BYTES).spawn(check);
        assert_eq!(thread.unwrap().join().unwrap(), Some(error), "{source}");
    }
}
