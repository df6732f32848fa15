//! Compiles the files in scope with the outputs that running them needs.

use miesc_engine::{Context, Error};
use miesc_project::File;
use miesc_toolchain::{Compilers, Outcome, Sources, Unit};

use crate::artifacts;

/// The files in scope, for [`with_targets`](crate::with_targets). Those that do not compile are recorded in `cx`.
pub fn compile(compilers: &Compilers, sources: &Sources, cx: &Context) -> Result<Vec<Unit>, Error> {
    some(compilers, sources, cx, &|_| true)
}

pub(crate) fn some(
    compilers: &Compilers,
    sources: &Sources,
    cx: &Context,
    is_needed: &dyn Fn(&File) -> bool,
) -> Result<Vec<Unit>, Error> {
    let error = |error: miesc_toolchain::Error| match error {
        miesc_toolchain::Error::Stopped => Error::Stopped,
        error => Error::Failed(error.to_string()),
    };
    let (stop, notify) = (|| cx.should_stop(), |message: String| cx.notify(message));
    let (mut units, mut first_failure) = (Vec::new(), None);
    for outcome in compilers
        .compile_only(sources, &|file, _| is_needed(file), artifacts::SELECTION, &stop, &notify)
        .map_err(error)?
    {
        match outcome.map_err(error)? {
            Outcome::Compiled(unit) => units.push(*unit),
            Outcome::Failed(file, reason) => {
                first_failure.get_or_insert_with(|| format!("{}: {reason}", cx.project().file(file).path));
                cx.file_not_examined(file, reason);
            }
        }
    }
    first_failure.filter(|_| units.is_empty()).map_or(Ok(units), |reason| Err(Error::Failed(reason)))
}
