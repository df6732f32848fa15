//! A project together with its model, as one value that can be kept and shared.

use std::sync::Arc;

use miesc_project::Project;
use rayon::prelude::*;

use crate::Model;

self_cell::self_cell!(
    struct ProjectWithModel {
        owner: Arc<Project>,
        #[covariant]
        dependent: Model,
    }
);

pub struct Analysis(ProjectWithModel);

impl Analysis {
    pub fn new(project: Arc<Project>) -> Self {
        Self(ProjectWithModel::new(project, |project| Model::build(project)))
    }

    pub fn model(&self) -> &Model<'_> {
        self.0.borrow_dependent()
    }
}

impl Drop for Analysis {
    /// The bodies of functions are most of the model's allocations, and freeing them shows in a scan's time.
    fn drop(&mut self) {
        self.0.with_dependent_mut(|_, model| model.functions.par_drain(..).with_min_len(64).for_each(drop));
    }
}
