# Spells indices as the library's selectors. They have passed Base's bounds check already.

const INDEX, SLICE, NEWAXIS, ARRAY, POINTS, RANGES = Int32.((1, 2, 4, 5, 6, 7))
const BOOL, INT32, INT64, UINT16, BIT = Int32.((1, 4, 5, 7, 10))
const NONE = typemin(Int64)
const OUTER = UInt32(1)

const NO_VALUES = Int64[]

"A column-major array is the C-order array of the reversed shape, so `data` is passed as it is."
Base.@kwdef struct Selector
    kind::Int32
    dtype::Int32 = INT64
    start::Int64 = NONE
    stop::Int64 = NONE
    step::Int64 = NONE
    data::Union{Vector{UInt16},Vector{Int32},Vector{Int64},Vector{Bool},Vector{UInt64}} = NO_VALUES
    shape::Vector{Int64} = NO_VALUES
    strides::Vector{Int64} = NO_VALUES # in bytes, unless they are those of C order
end

struct CSelector
    kind::Int32
    dtype::Int32
    start::Int64
    stop::Int64
    step::Int64
    data::Ptr{Cvoid}
    rank::Csize_t
    shape::Ptr{Int64}
    strides::Ptr{Int64}
end

"Valid while `s` is preserved."
CSelector(s::Selector) = CSelector(
    s.kind, s.dtype, s.start, s.stop, s.step,
    pointer(s.data), length(s.shape), pointer(s.shape),
    isempty(s.strides) ? C_NULL : pointer(s.strides),
)

"The library reads as far as `shape` says, and an array type may be wrong about its own size."
function arrayselector(kind::Int32, data::Vector{T}, shape::Dims)::Selector where {T}
    length(data) == foldl(Base.checked_mul, shape; init = 1) ||
        throw(DimensionMismatch("an index of size $shape has $(length(data)) values"))
    dtype = T == UInt16 ? UINT16 : T == Int32 ? INT32 : INT64
    return Selector(; kind, dtype, data, shape = toaxes(shape))
end

"""
Points of an array of this shape, as many as `dims` holds. `write!` gets a matrix with a column for
each dimension, for their coordinates from 0.
"""
function pointselector(write!::F, shape::Vector{Int}, rank::Int, dims::Dims)::Selector where {F}
    function withtype(::Type{I})::Selector where {I}
        count = foldl(Base.checked_mul, dims; init = 1)
        data = Vector{I}(undef, Base.checked_mul(count, rank))
        write!(view(reshape(data, count, rank), :, rank:-1:1))
        dense = arrayselector(POINTS, data, (rank, dims...))
        strides = toaxes(sizeof(I) .* (count, densestrides(dims)...))
        return Selector(; dense.kind, dense.dtype, data, dense.shape, strides)
    end
    return withnarrowest(withtype, shape)
end

"Calls `f` with the narrowest type that holds the coordinates of this shape."
function withnarrowest(f::F, shape::Vector{Int})::Selector where {F}
    widest = maximum(shape; init = 0)
    return widest <= 2^16 ? f(UInt16) : widest <= 2^31 ? f(Int32) : f(Int64)
end

selector(index::Integer)::Selector = Selector(kind = INDEX, start = index - 1)

selector(index::AbstractArray)::Selector =
    arrayselector(ARRAY, vec(Int64[Base.to_index(i) - 1 for i in index]), size(index))

function selector(index::AbstractRange{<:Integer})::Selector
    isempty(index) && return Selector(kind = SLICE, start = 0, stop = 0)
    stride = length(index) == 1 ? 1 : Int64(step(index))
    stride == 0 && return selector(collect(index))
    stop = Int64(last(index)) - 1 + sign(stride)
    # A stop of -1 would count from the end.
    return Selector(
        kind = SLICE, start = first(index) - 1, stop = stop < 0 ? NONE : stop, step = stride,
    )
end

selector(index::Any, ::Vector{Int})::Selector = selector(index)
selector(index::Base.LogicalIndex, ::Vector{Int})::Selector = selector(index)

function selector(index::Vector{Int}, shape::Vector{Int})::Selector
    narrowed(::Type{I}) where {I} = arrayselector(ARRAY, (index .- 1) .% I, size(index))
    return withnarrowest(narrowed, shape)
end

function selector(index::AbstractArray{CartesianIndex{K}}, shape::Vector{Int})::Selector where {K}
    points = index isa Array ? vec(index) : vec(collect(index))
    return pointselector(out -> splitpoints!(out, points), shape, K, size(index))
end

function splitpoints!(out::AbstractMatrix{I}, points::Vector{CartesianIndex{K}}) where {I,K}
    checkcount(out, points)
    @inbounds @simd ivdep for i in eachindex(points)
        ntuple(d -> @inbounds(out[i, d] = (points[i][d] - 1) % I), Val(K))
    end
end

checkcount(out::AbstractMatrix, cells::Vector) = size(out, 1) == length(cells) ||
    throw(DimensionMismatch("an index of $(size(out, 1)) cells has $(length(cells)) values"))

function selector(index::Ranges)::Selector
    data = Int64[side == 1 ? first(r) - 1 : last(r) for side in 1:2, r in index.ranges]
    return arrayselector(RANGES, vec(data), size(data))
end

selector(index::Base.LogicalIndex)::Selector = maskselector(index.mask, Int[size(index.mask)...])

maskselector(mask::AbstractArray{Bool}, shape::Vector{Int}) = maskselector(BitArray(mask), shape)
maskselector(mask::Array{Bool}, shape::Vector{Int})::Selector =
    Selector(kind = ARRAY, dtype = BOOL, data = vec(mask), shape = toaxes(shape))
maskselector(mask::BitArray, shape::Vector{Int})::Selector =
    Selector(kind = ARRAY, dtype = BIT, start = 0, data = mask.chunks, shape = toaxes(shape))
