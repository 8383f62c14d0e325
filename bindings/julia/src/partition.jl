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
struct Partition{N,R} <: AbstractVector{Row{N}}
    handle::Handle{:partition}
    requestsize::Dims{R}
    shape::Vector{Int} # of the transform
    inner::Bool
    identity::Identity
end

function Partition(grid::Grid{N}, selection::Selection{R})::Partition{N,R} where {N,R}
    handle = resolve(grid.handle, selection.transform)
    return Partition{N,R}(handle, size(selection), selection.transform.shape, false, Ref(nothing))
end

function resolve(grid::Handle{:grid}, transform::Transform)::Handle{:partition}
    return makehandle(Handle{:partition}) do out
        @library zarrplan_partition_create(transform.handle::Handle, grid::Handle, out::Out)
    end
end

function Base.getindex(grid::Grid, given...)
    indices = checkedindices(grid, given)
    whole = Selection(size(grid))
    selection = subselect(whole, indices)
    partition = Partition(grid, selection)
    close(whole)
    close(selection)
    return partition
end

"""
    requestsize(partition)

The size of the selection's result.
"""
requestsize(partition::Partition) = partition.requestsize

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
    return Row{N}(
        index, CartesianIndex(chunk .+ 1), indices, codecsize, COVERAGES[coverage[] + 1],
        partition.inner, (partition.identity, handle),
    )
end

"Refuses a row of another partition, as far as the two are still open to tell."
@inline function checkrow(partition::Partition, row::Row)::Nothing
    isnothing(row.owner) || first(row.owner) !== partition.identity || return
    return checkforeignrow(partition, row)
end

@noinline function checkforeignrow(@nospecialize(partition::Partition), @nospecialize(row::Row))
    isopen(partition.handle) || return
    same = partition[row.index] == row
    if same && !isnothing(row.owner) && isopen(last(row.owner))
        same = row.inner == partition.inner &&
               projection(partition.handle, row.index) == projection(last(row.owner), row.index)
    end
    same || throw(ArgumentError("$row is a row of another partition"))
    return
end

"""
    projection(partition, row) -> (; chunk, request)

A row's cells as two [`Selection`](@ref)s of one size: of its chunk, and of the request. For a
linear index that selects a box, the request is seen as that box.
"""
function projection(partition::Partition, row::Row)
    checkrow(partition, row)
    return projection(partition.handle, row.index)
end

function projection(partition::Handle{:partition}, row::Int)
    handle = makehandle(Handle{:projection}) do out
        @library zarrplan_partition_projection(partition::Handle, (row - 1)::Int64, out::Out)
    end
    chunk, request = closing(handle) do handle
        makeselections() do chunk, request
            @library zarrplan_projection_transforms(handle::Handle, chunk::Out, request::Out)
        end
    end
    return (; chunk, request)
end

"""
    subdivide(partition, row, chunkdims)

Partitions one row's cells again, by chunks that divide its `codecsize`. Chunks and indices count
from that row's chunk; the request stays the same.
"""
function subdivide(partition::P, row::Row, chunkdims::Integers)::P where {P<:Partition}
    checkrow(partition, row)
    handle = makehandle(Handle{:partition}) do out
        @library zarrplan_partition_subdivide(
            partition.handle::Handle, (row.index - 1)::Int64, length(chunkdims)::Csize_t,
            toaxes(chunkdims)::Ptr{Int64}, out::Out,
        )
    end
    return P(handle, partition.requestsize, partition.shape, true, Ref(nothing))
end

Base.close(partition::Partition) = close(partition.handle)
