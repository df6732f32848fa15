//! Files on disk as a [`Store`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use miesc_syntax::SourceText;

use crate::graph::{Description, Store};
use crate::layout::Layout;
use crate::resolve::Resolver;
use crate::{ProblemKind, Subproject, Unsaved, paths};

pub(crate) const OUTSIDE_ROOTS: &str = "it leads outside the folders given by --root";

pub(crate) struct DiskFile {
    /// Through the links that led here, which is the name that solc would know it by.
    pub reached: PathBuf,
    pub real: PathBuf,
    /// The project that it is compiled in.
    pub layout: Arc<Layout>,
}

pub(crate) struct Disk<'a> {
    pub base: &'a Path,
    pub roots: &'a [PathBuf],
    pub resolver: Resolver<'a>,
    pub unsaved: &'a Unsaved,
}

impl Store for Disk<'_> {
    type File = DiskFile;
    type Identity = std::ffi::OsString;

    fn identity(&self, file: &DiskFile) -> Self::Identity {
        file.real.as_os_str().into()
    }

    fn describe(&self, file: &DiskFile) -> Description {
        Description {
            path: paths::relative(&file.real, self.base),
            disk_path: Some(file.real.clone()),
            subproject: Subproject { path: paths::relative(&file.layout.root, self.base), kind: file.layout.kind },
            compilers: file.layout.compilers(),
            unit_name: paths::relative(&file.reached, &file.layout.root),
        }
    }

    fn read(&self, file: &DiskFile) -> Result<SourceText, ProblemKind> {
        self.unsaved.read(&file.real)
    }

    fn resolve(&self, importer: &DiskFile, import: &str) -> Result<DiskFile, String> {
        let file = self.resolver.resolve(importer, import)?;
        if paths::is_within(&file.real, self.roots) { Ok(file) } else { Err(OUTSIDE_ROOTS.into()) }
    }
}
