//! What each worker can time.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Task {
    Ours(Ours),
    /// The same job, on another build of the library.
    Baseline(Ours),
    /// The same job, with the allocator settings that peers get.
    Tuned(Ours),
    Zarrs(Zarrs),
    Hdf5(Hdf5),
    Python(Python),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ours {
    /// Select, plan, partition and free. Boxes read CHUNK for every row; index selections borrow
    /// CHUNK, POINTER, POSITIONS and LOCAL.
    Plan,
    /// The same with CHUNK for every row and no columns, whatever the selection.
    PlanRows,
    /// A `partition_from_slice` and its rows for each box or range.
    PlanEach,
    /// `partition_from_slice`, CHUNK for every row, and free.
    PlanSlice,
    /// CHUNK for every row of a partition made beforehand.
    ReadRows,
    /// Select, plan, partition and free, without columns.
    Partition,
    /// Subdivides every row of a partition made beforehand.
    Subdivide,
    /// The same, with a copier for each.
    SubdivideAndBind,
    /// Grows an axis edge by edge, with `grid_resize`.
    Resize,
    /// Select, plan, partition, and a projection for each row.
    Project,
    /// The same, also taking out each projection's two transforms.
    ProjectAndUnpack,
    Gather,
    GatherFortran,
    /// Every row from the same buffer, as from a decoder's.
    GatherCached,
    Scatter,
    /// Of a value for each position on the first axis.
    ScatterColumn,
    ScatterScalar,
    Fill,
    /// Select and `layout_gather`, from a table of every chunk.
    GatherAll,
    ScatterAll,
    /// A whole transfer: select, create, every step with its key, and free.
    Read,
    /// The same from chunks in the other byte order.
    ReadSwapped,
    /// A whole write to chunks in memory: select, create, every part with its key, and free.
    Write,
    /// A whole write into one shard, with `WRITE_APPEND`.
    Append,
    /// Applies a mask to an array in one piece, by `memchr` and `memcpy`.
    MaskLoop,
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

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Hdf5 {
    /// A hyperslab and an `H5Dread` for each box or range.
    EachBox,
    /// One hyperslab with a stride and a block.
    Blocks,
    Elements,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Python {
    NumpyRead,
    NumpyWrite,
    TensorStoreFiles,
    TensorStoreRewrite,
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
    /// The library runs with the allocator's defaults, as it does in hosts.
    pub fn tunes_malloc(self) -> bool {
        use Python::{AdapterRead, AdapterWrite};
        !matches!(
            self,
            Self::Ours(_) | Self::Baseline(_) | Self::Python(AdapterRead | AdapterWrite)
        )
    }

    /// Seconds that are added to its time. NumPy is allowed some for the calls that chunks take.
    pub fn allowance(self) -> f64 {
        if matches!(self, Self::Python(Python::NumpyRead | Python::NumpyWrite)) {
            2e-6
        } else {
            0.0
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Ours(task) | Self::Baseline(task) | Self::Tuned(task) => match task {
                Ours::Plan | Ours::PlanRows | Ours::PlanSlice => "plan",
                Ours::PlanEach => "loop of slices",
                Ours::Resize => "resize",
                Ours::Read => "read",
                Ours::ReadSwapped => "swapping read",
                Ours::Write => "write",
                Ours::Append => "append",
                Ours::MaskLoop => "memchr and memcpy",
                Ours::ReadRows => "read rows",
                Ours::Partition => "first partition",
                Ours::Subdivide | Ours::SubdivideAndBind => "subdivide",
                Ours::Project => "projections",
                Ours::ProjectAndUnpack => "with transform handles",
                Ours::Gather | Ours::GatherCached => "gather",
                Ours::GatherFortran => "gather, F order",
                Ours::Scatter | Ours::ScatterColumn | Ours::ScatterScalar => "scatter",
                Ours::GatherAll => "layout_gather",
                Ours::ScatterAll => "layout_scatter",
                Ours::Fill => "fill",
                Ours::Memcpy => "memcpy",
            },
            Self::Zarrs(task) => match task {
                Zarrs::Subsets | Zarrs::Retrieve => "zarrs",
                Zarrs::Lookups => "zarrs lookups",
                Zarrs::Views => "zarrs views",
            },
            Self::Hdf5(task) => match task {
                Hdf5::EachBox => "HDF5",
                Hdf5::Blocks => "HDF5 blocks",
                Hdf5::Elements => "HDF5 elements",
            },
            Self::Python(task) => match task {
                Python::NumpyRead => "NumPy read",
                Python::NumpyWrite => "NumPy write",
                Python::TensorStoreFiles | Python::TensorStoreRewrite => "TensorStore",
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

impl From<Hdf5> for Task {
    fn from(task: Hdf5) -> Self {
        Self::Hdf5(task)
    }
}

impl From<Python> for Task {
    fn from(task: Python) -> Self {
        Self::Python(task)
    }
}
