# What may stand between brackets: Base's indices, and two kinds that are not listed cell by cell.

"""
    Blocks(starts::AbstractRange, length)

An index of `length` consecutive cells from each of `starts`, as in an HDF5 hyperslab. It is a
vector of those cells, but costs only as much as the chunks that it touches.

```julia
Blocks(1:10:21, 2) == [1, 2, 11, 12, 21, 22]
```
"""
struct Blocks <: AbstractVector{Int}
    starts::StepRangeLen{Int,Int,Int,Int}
    length::Int

    function Blocks(starts::AbstractRange{<:Integer}, count::Integer)
        count >= 0 || throw(ArgumentError("a block's length is $count"))
        Base.checked_mul(Int(length(starts)), Int(count))
        isempty(starts) || Base.checked_add(Int(maximum(starts)), Int(count) - 1)
        return new(StepRangeLen(Int(first(starts)), Int(step(starts)), Int(length(starts))), count)
    end
end

Base.size(blocks::Blocks) = (length(blocks.starts) * blocks.length,)

function Base.getindex(blocks::Blocks, i::Int)::Int
    @boundscheck checkbounds(blocks, i)
    block, within = divrem(i - 1, blocks.length)
    return blocks.starts[block + 1] + within
end

Base.checkindex(::Type{Bool}, axis::AbstractUnitRange, blocks::Blocks) =
    isempty(blocks) ||
    checkindex(Bool, axis, minimum(blocks.starts):(maximum(blocks.starts) + blocks.length - 1))

"A vector of ranges as the vector of their cells. `stops` is where each range ends in it."
struct Ranges <: AbstractVector{Int}
    ranges::Vector{UnitRange{Int}}
    stops::Vector{Int}
end

function Ranges(given::AbstractVector{<:AbstractUnitRange})
    ranges = UnitRange{Int}[range for range in given if !isempty(range)]
    return Ranges(ranges, accumulate(Base.checked_add, map(Base.checked_length, ranges)))
end

Base.size(index::Ranges) = (isempty(index.stops) ? 0 : last(index.stops),)

function Base.getindex(index::Ranges, i::Int)::Int
    @boundscheck checkbounds(index, i)
    number = searchsortedfirst(index.stops, i)
    return last(index.ranges[number]) - (index.stops[number] - i)
end

Base.checkindex(::Type{Bool}, axis::AbstractUnitRange, index::Ranges) =
    all(range -> checkindex(Bool, axis, range), index.ranges)

unitranges(index::Ranges) = index.ranges
unitranges(index::Blocks) = (start:(start + index.length - 1) for start in index.starts)

extendindex(index::Any) = index
extendindex(ranges::AbstractVector{<:AbstractUnitRange{<:Integer}}) = Ranges(ranges)
extendindex(ranges::AbstractVector{<:AbstractRange{<:Integer}}) = Int[i for r in ranges for i in r]

"Has Base convert and check the indices into `x`, so that it alone decides what is valid."
@inline function checkedindices(x::Any, given::Tuple)
    indices = checkedindices(size(x), given)
    return isnothing(indices) ? throw(BoundsError(x, given)) : indices
end

function checkedindices(dims::Dims, given::Tuple)
    cells = CartesianIndices(dims)
    length(given) == 1 && only(given) isa Colon && foldl(Base.checked_mul, dims; init = 1)
    indices = try
        to_indices(cells, map(extendindex, given))
    catch e
        e isa InexactError ? (return nothing) : rethrow() # too large for an Int
    end
    return checkbounds(Bool, cells, indices...) ? indices : nothing
end

"The size of what checked indices select."
resultsize(::Tuple{})::Dims = ()
resultsize(indices::Tuple) = (map(Int, size(first(indices)))..., resultsize(Base.tail(indices))...)

"The number of dimensions that an index takes."
indexrank(::Any)::Int = 1
indexrank(::AbstractArray{CartesianIndex{K}}) where {K} = K

"Checked indices in the one type that the rest is compiled for."
function indexlist(@nospecialize(indices::Tuple))::Vector{Any}
    list = Any[]
    for i in 1:nfields(indices)
        index = getfield(indices, i)
        index isa CartesianIndices && ndims(index) > 0 ? push!(list, index.indices...) :
        push!(list, index)
    end
    return list
end
