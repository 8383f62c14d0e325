//! Times zarrplan's C interface beside its peers.
//!
//! The [`catalogue`] defines each workload once, as claims about runs. A [`session`] hands the runs
//! to worker processes (ours, zarrs, HDF5 and Python), which check their answers and then time themselves
//! on request, so that no figure includes a pipe or another language's calls.

pub mod case;
pub mod catalogue;
pub mod cells;
pub mod chunks;
pub mod files;
pub mod input;
pub mod key;
pub mod measure;
pub mod ours;
pub mod report;
pub mod results;
pub mod session;
pub mod task;
pub mod worker;
pub mod workload;
