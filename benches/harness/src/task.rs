//! What each worker can time.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Task {
    Ours(Ours),
    Zarrs(Zarrs),
    Python(Python),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ours {
    /// Select, plan, partition and free. Boxes read CHUNK for every row; index selections borrow
    /// CHUNK, POINTER, POSITIONS and LOCAL.
    Plan,
    /// `partition_from_slice`, CHUNK for every row, and free.
    PlanSlice,
    /// CHUNK for every row of a partition made beforehand.
    ReadRows,
    /// Select, plan, partition and free, without columns.
    Partition,
    /// Subdivides every row of a partition made beforehand.
    Subdivide,
    /// Select, plan, partition, and a projection for each row.
    Project,
    /// The same, also taking out each projection's two transforms.
    ProjectAndUnpack,
    Gather,
    GatherFortran,
    Scatter,
    Fill,
    /// Copies as many bytes as the request holds.
    Memcpy,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Zarrs {
    /// Each chunk's subset, overlap and relative subsets.
    Subsets,
    /// zarrs plans no index lists: this groups points by its grid's lookups.
    Lookups,
    /// `retrieve_array_subset_into` from a memory store.
    Retrieve,
    /// A host's own loop over zarrs' subsets and views, from decoded chunks.
    Views,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Python {
    ZarrSetup,
    ZarrOuterSetup,
    ZarrWalk,
    ZarrIndexing,
    Projections,
    ZarrLoop,
    TensorStoreRead,
    TensorStoreInto,
    AdapterRead,
    AdapterWrite,
    DefaultRead,
    DefaultWrite,
    FusedRead,
    FusedWrite,
}

impl Task {
    pub fn label(self) -> &'static str {
        match self {
            Self::Ours(task) => match task {
                Ours::Plan | Ours::PlanSlice => "plan",
                Ours::ReadRows => "read rows",
                Ours::Partition => "first partition",
                Ours::Subdivide => "subdivide",
                Ours::Project => "projections",
                Ours::ProjectAndUnpack => "with transform handles",
                Ours::Gather => "gather",
                Ours::GatherFortran => "gather, F order",
                Ours::Scatter => "scatter",
                Ours::Fill => "fill",
                Ours::Memcpy => "memcpy",
            },
            Self::Zarrs(task) => match task {
                Zarrs::Subsets | Zarrs::Retrieve => "zarrs",
                Zarrs::Lookups => "zarrs lookups",
                Zarrs::Views => "zarrs views",
            },
            Self::Python(task) => match task {
                Python::ZarrSetup => "zarr setup",
                Python::ZarrOuterSetup => "zarr outer setup",
                Python::ZarrWalk => "zarr walk",
                Python::ZarrIndexing | Python::Projections => "zarr-indexing",
                Python::ZarrLoop => "zarr",
                Python::DefaultRead => "zarr read",
                Python::DefaultWrite => "zarr write",
                Python::TensorStoreRead => "TensorStore read",
                Python::TensorStoreInto => "TensorStore",
                Python::AdapterRead => "adapter read",
                Python::AdapterWrite => "adapter write",
                Python::FusedRead => "zarr fused read",
                Python::FusedWrite => "zarr fused write",
            },
        }
    }
}

impl From<Ours> for Task {
    fn from(task: Ours) -> Self {
        Self::Ours(task)
    }
}

impl From<Zarrs> for Task {
    fn from(task: Zarrs) -> Self {
        Self::Zarrs(task)
    }
}

impl From<Python> for Task {
    fn from(task: Python) -> Self {
        Self::Python(task)
    }
}
