"""
    Selection(dims)

A lazy view of an array of size `dims`, at first the whole of it. Indexing it as an `Array` gives
another `Selection`, so views chain; `Partition(grid, selection)` resolves one.

Integers, ranges of any step, `:`, arrays of integers, masks, `CartesianIndex` and arrays of those
all work as in Base, each dimension independently. To select points, index with
`CartesianIndex.(is, js)`. A single linear index works too, but lists every cell that it selects.

```julia
Selection((100, 60))[2:2:end, :][[3, 1], end]
```
"""
struct Selection{N}
    handle::Handle{:transform}
    size::Dims{N}
end

function Selection(dims::NTuple{N,Integer})::Selection{N} where {N}
    handle = makehandle(Handle{:transform}) do out
        @library zarrplan_transform_create(
            N::Csize_t, C_NULL::Ptr{Int64}, toaxes(dims)::Ptr{Int64}, out::Out,
        )
    end
    return Selection{N}(handle, dims)
end

const Indexable{N} = Union{Grid{N},Selection{N}}

Base.size(x::Indexable) = x.size
Base.size(x::Indexable, d::Integer) = size(CartesianIndices(x.size), d)
Base.ndims(::Indexable{N}) where {N} = N
Base.length(x::Indexable) = foldl(Base.checked_mul, x.size; init = 1)
Base.axes(x::Indexable, d::Integer) = Base.OneTo(size(x, d))
Base.firstindex(::Indexable, ::Integer = 1) = 1
Base.lastindex(x::Indexable) = length(x)
Base.lastindex(x::Indexable, d::Integer) = size(x, d)
Base.broadcastable(x::Indexable) = Ref(x)

"Has Base convert and check the indices, so that it alone decides what is valid."
function checkedindices(x::Indexable{N}, @nospecialize(given::Tuple))::Vector{Any} where {N}
    cells = CartesianIndices(size(x))
    indices = try
        to_indices(cells, given)
    catch e
        e isa InexactError ? throw(BoundsError(x, given)) : rethrow() # too large for an Int
    end
    checkbounds(Bool, cells, indices...) || throw(BoundsError(x, indices))
    linear = N != 1 && length(indices) == 1 && indexrank(only(indices)) == 1
    return Any[(linear ? to_indices(cells, (cartesian(cells, only(indices)),)) : indices)...]
end

cartesian(cells::CartesianIndices, index::Any) = cells[index]
cartesian(cells::CartesianIndices, index::Base.LogicalIndex) = reshape(index.mask, size(cells))

function select(transform::Handle{:transform}, list::Vector{Selector})::Handle{:transform}
    return makehandle(Handle{:transform}) do out
        GC.@preserve list @library zarrplan_transform_select(
            transform::Handle, length(list)::Csize_t, map(CSelector, list)::Ptr{CSelector},
            OUTER::UInt32, out::Out,
        )
    end
end

function select(transform::Handle{:transform}, rank::Int, indices::Vector{Any})::Selection
    widen, list = selectors(indices, rank)
    handle = if length(widen) == rank
        select(transform, list)
    else
        closing(widened -> select(widened, list), select(transform, widen))
    end
    shape = zeros(Int64, @library zarrplan_transform_request_rank(handle::Handle)::Csize_t)
    @library zarrplan_transform_domain(
        handle::Handle, length(shape)::Csize_t, C_NULL::Ptr{Int64}, shape::Ptr{Int64},
    )
    return Selection(handle, todims(shape))
end

Base.getindex(selection::Selection{N}, @nospecialize(indices...)) where {N} =
    select(selection.handle, N, checkedindices(selection, indices))

Base.close(selection::Selection) = close(selection.handle)

Base.show(io::IO, selection::Selection) = print(io, sizetext(selection.size), " Selection")
Base.summary(io::IO, x::Indexable) = show(io, x)
