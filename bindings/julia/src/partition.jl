"""
    Row

One chunk that a selection touches.

- `index`: its number in the [`Partition`](@ref).
- `chunk`: its `CartesianIndex` in the grid.
- `indices`: the range of the array that it holds, in each dimension.
- `codecsize`: its size as stored, which may reach past the array's edge.
- `coverage`: `:partial` if some cell of it is not selected, `:full` if each is selected once, and
  `:repeated` if each is selected and some more than once. A writer need read only `:partial` ones.
"""
struct Row{N}
    index::Int
    chunk::CartesianIndex{N}
    indices::NTuple{N,UnitRange{Int}}
    codecsize::Dims{N}
    coverage::Symbol
end

const COVERAGES = (:partial, :full, :repeated)

# In the order of the library's numbers.
const COLUMNS = (
    :chunk, :chunkstart, :chunkextent, :codecextent, :full, :localstart, :extent, :origin,
    :pointer, :index, :local, :positions, :blockcoordinates,
)

function columnid(name::Symbol)::Int32
    id = findfirst(==(name), COLUMNS)
    isnothing(id) && throw(ArgumentError("there is no column :$name, only $COLUMNS"))
    return id
end

"""
    Partition(grid, selection)
    Partition(shard)
    grid[indices...]

A selection resolved on a grid: a vector with a [`Row`](@ref) for each touched chunk. Rows are
computed on demand from a few small [`tables`](@ref).
"""
struct Partition{N} <: AbstractVector{Row{N}}
    handle::Handle{:partition}
    requestsize::Dims
end

function makepartition(create::Function, ::Val{N})::Partition{N} where {N}
    handle = makehandle(create, Handle{:partition})
    shape = zeros(Int64, @library zarrplan_partition_request_rank(handle::Handle)::Csize_t)
    @library zarrplan_partition_domain(
        handle::Handle, length(shape)::Csize_t, C_NULL::Ptr{Int64}, shape::Ptr{Int64},
    )
    return Partition{N}(handle, todims(shape))
end

function Partition(grid::Grid{N}, selection::Selection)::Partition{N} where {N}
    transform = selection.handle
    plan = makehandle(Handle{:plan}) do out
        @library zarrplan_plan_create(transform::Handle, grid.handle::Handle, out::Out)
    end
    return closing(plan) do plan
        makepartition(out -> @library(zarrplan_plan_partition(plan::Handle, out::Out)), Val(N))
    end
end

Base.getindex(grid::Grid, @nospecialize(indices...)) =
    partition(grid, checkedindices(grid, indices))

function partition(grid::Grid{N}, indices::Vector{Any})::Partition{N} where {N}
    selection = closing(whole -> select(whole.handle, N, indices), Selection(size(grid)))
    return closing(selection -> Partition(grid, selection), selection)
end

"""
    requestsize(partition)

The size of the selection's result.
"""
requestsize(partition::Partition)::Dims = partition.requestsize

function Base.size(partition::Partition)
    count = Ref{Int64}()
    @library zarrplan_partition_row_count(partition.handle::Handle, count::Ref{Int64})
    return (Int(count[]),)
end

Base.IndexStyle(::Type{<:Partition}) = IndexLinear()

function Base.getindex(partition::Partition{N}, index::Int)::Row{N} where {N}
    checkbounds(partition, index)
    handle, values, coverage = partition.handle, zeros(Int64, N), Ref{UInt8}()
    chunk, start, extent, codecsize = map((:chunk, :chunkstart, :chunkextent, :codecextent)) do name
        @library zarrplan_partition_rows(
            handle::Handle, columnid(name)::Int32, (index - 1)::Int64, 1::Csize_t,
            values::Ptr{Int64}, N::Csize_t,
        )
        todims(values, Val(N))
    end
    @library zarrplan_partition_coverage(
        handle::Handle, (index - 1)::Int64, 1::Csize_t, coverage::Ref{UInt8},
    )
    indices = map(torange, start, extent)
    return Row{N}(index, CartesianIndex(chunk .+ 1), indices, codecsize, COVERAGES[coverage[] + 1])
end

"""
    subdivide(partition, row, chunkdims)

Partitions one row's cells again, by chunks that divide its `codecsize`. Chunks and indices count
from that row's chunk; the request stays the same.
"""
function subdivide(partition::Partition{N}, row::Row, chunkdims::Integers)::Partition{N} where {N}
    return makepartition(Val(N)) do out
        @library zarrplan_partition_subdivide(
            partition.handle::Handle, (row.index - 1)::Int64, length(chunkdims)::Csize_t,
            toaxes(chunkdims)::Ptr{Int64}, out::Out,
        )
    end
end

Base.close(partition::Partition) = close(partition.handle)
