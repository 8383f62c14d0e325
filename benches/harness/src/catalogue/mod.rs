//! Every workload and its targets, for the table and for Criterion alike.

mod cliffs;
mod copying;
mod flat;
mod hosts;
mod planning;
mod transfers;
mod twins;

use crate::case::Case;
use crate::task::Task;
use crate::workload::{Run, Target, Workload};

const MILLION: usize = 1_000_000;

pub struct Group {
    pub name: &'static str,
    pub title: &'static str,
    /// For the geometric mean over the whole group, of the claims with each subject.
    pub mean: Option<Target>,
    pub workloads: Vec<Workload>,
}

pub fn groups() -> Vec<Group> {
    let group = |name, title, workloads| Group { name, title, mean: None, workloads };
    let flat = group("flat", "Against NumPy on an array in one piece", flat::workloads());
    let copier = group("copier", "The same through a copier", flat::through_a_copier());
    vec![
        Group { mean: Some(Target::AtMost(0.58)), ..flat },
        Group { mean: Some(Target::AtMost(0.58)), ..copier },
        group("resident", "Chunks that are all in memory", flat::resident()),
        group("hdf5", "Whole reads against HDF5", transfers::from_memory()),
        group("files", "Sharded files against TensorStore", transfers::from_files()),
        group("planning", "Planning", planning::targets()),
        group("copying", "Copying", copying::targets()),
        group("swapping", "Swapping bytes", copying::swapping()),
        group("ranges", "Ranges, runs and diagonals", twins::ranges()),
        group("twins", "Awkward work beside its plain twin", twins::cliffs()),
        group("planning-neighbours", "Planning other sizes and ranks", planning::neighbours()),
        group("copying-neighbours", "Copying other sizes, ranks and items", copying::neighbours()),
        group("cliffs", "Sparse grids, uneven edges and ten times the input", cliffs::scaling()),
        group("short", "Short index lists", cliffs::short_lists()),
        group("shards", "Subdividing shards", hosts::subdivision()),
        group("allocator", "The allocator's defaults", hosts::allocator()),
        group("projections", "Walking projections", hosts::projections()),
        group("adapter", "zarr-python, end to end", hosts::adapter()),
    ]
}

fn runs<T: Into<Task> + Copy>(tasks: &[T], case: &Case) -> Vec<Run> {
    tasks.iter().map(|&task| Run::new(task, case)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn names_select_one_thing_and_labels_one_run() {
        let mut names = HashSet::new();
        for group in super::groups() {
            assert!(names.insert(group.name.to_owned()), "{}", group.name);
            for workload in &group.workloads {
                assert!(names.insert(workload.name.clone()), "{}", workload.name);
                let runs = workload.runs(|_| true);
                let labels: HashSet<_> = runs.iter().map(|run| &run.label).collect();
                assert_eq!(labels.len(), runs.len(), "{}", workload.name);
            }
        }
    }
}
