use miesc_engine::SelectionError;

use crate::*;

fn select(layers: &[Layer], only: &[&str], skip: &[&str]) -> Result<Vec<&'static str>, SelectionError> {
    let analyzers =
        [Scripted::new("fuzz", find).in_layer(Layer::Fuzzing), Scripted::new("a", find), Scripted::new("b", find)];
    let [only, skip] = [only, skip].map(|names| names.iter().map(|&name| name.into()).collect());
    let selected = registry(analyzers).select(&Selection { layers: layers.into(), only, skip })?;
    Ok(selected.iter().map(|selected| selected.analyzer.info().name).collect())
}

#[test]
fn layers_names_and_skips_narrow_the_choice() {
    assert_eq!(select(&[], &[], &[]).unwrap(), ["a", "b", "fuzz"]);
    assert_eq!(select(&[Layer::Static], &[], &["a"]).unwrap(), ["b"]);
    assert_eq!(select(&[], &["fuzz", "b"], &[]).unwrap(), ["b", "fuzz"]);
}

#[test]
fn a_choice_that_cannot_be_met_is_refused() {
    assert_eq!(select(&[], &[], &["c"]), Err(SelectionError::Unknown { name: "c".into(), known: "a, b, fuzz".into() }));
    assert_eq!(select(&[Layer::Static], &["fuzz"], &[]), Err(SelectionError::RuledOut("fuzz".into())));
    assert_eq!(select(&[Layer::Formal], &[], &[]), Err(SelectionError::Empty));
}
