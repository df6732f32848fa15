//! For tools that come with one old compiler of their own, and read one file without imports.

use miesc_project::File;
use miesc_syntax::FileId;
use miesc_toolchain::Result;
use semver::Version;

use crate::session::{Refused, Session};

/// Calls `analyze` on each file in scope that `compiler` can build by itself. The others are gaps.
pub(crate) fn each_file(session: &Session, compiler: &Version, analyze: impl Fn(&File) -> Result<()>) -> Result<()> {
    let one = |files: &[FileId]| analyze(session.project().file(files[0])).map(|()| Refused::new());
    for file in session.project().files_in_scope() {
        if file.imports.is_empty() && file.versions.contains(compiler) {
            session.in_batches(&[file.id], &one)?;
        } else {
            session.unsupported(file.id, &format!("files without imports that solc {compiler} can compile"));
        }
    }
    Ok(())
}
