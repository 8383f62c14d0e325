# Spells Base's indices as the library's selectors. They have passed Base's bounds check already.

const INDEX, SLICE, NEWAXIS, ARRAY, POINTS = Int32.((1, 2, 4, 5, 6))
const BOOL, INT64 = Int32.((1, 5))
const NONE = typemin(Int64)
const OUTER = UInt32(1)

"A column-major array is the C-order array of the reversed shape, so `data` is passed as it is."
Base.@kwdef struct Selector
    kind::Int32
    start::Int64 = NONE
    stop::Int64 = NONE
    step::Int64 = NONE
    data::Union{Vector{Int64},Vector{Bool}} = Int64[]
    shape::Vector{Int64} = Int64[]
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
    s.kind, s.data isa Vector{Bool} ? BOOL : INT64, s.start, s.stop, s.step,
    pointer(s.data), length(s.shape), pointer(s.shape), C_NULL,
)

"The number of dimensions that an index takes."
indexrank(::Any)::Int = 1
indexrank(::AbstractArray{CartesianIndex{K}}) where {K} = K

"The library reads as far as `shape` says, and an array type may be wrong about its own size."
function arrayselector(kind::Int32, data::Vector, shape::Dims)::Selector
    length(data) == prod(big, shape; init = 1) ||
        throw(DimensionMismatch("an index of size $shape has $(length(data)) values"))
    return Selector(; kind, data, shape = toaxes(shape))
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

function selector(index::AbstractArray{CartesianIndex{K}})::Selector where {K}
    data = Int64[point[d] - 1 for d in K:-1:1, point in index]
    return arrayselector(POINTS, vec(data), (K, size(index)...))
end

maskselector(mask::AbstractArray{Bool})::Selector =
    arrayselector(ARRAY, vec(Array{Bool}(mask)), size(mask))

"""
Two lists of selectors, applied one after the other. The library has no dimensions past the last,
and no index that takes none, so the first list inserts one of length 1 for each of those.
"""
function selectors(indices::Vector{Any}, rank::Int)::NTuple{2,Vector{Selector}}
    widen, select = Selector[], Selector[]
    taken = 0
    for index in indices
        count = indexrank(index)
        if count == 0
            push!(widen, Selector(kind = NEWAXIS))
            push!(select, selector(ones(Int, size(index))))
            continue
        end
        for d in (taken + 1):(taken + count)
            push!(widen, Selector(kind = d <= rank ? SLICE : NEWAXIS))
        end
        push!(select, index isa Base.LogicalIndex ? maskselector(index.mask) : selector(index))
        taken += count
    end
    for _ in (taken + 1):rank # Base lets trailing dimensions of length 1 be left out
        push!(widen, Selector(kind = SLICE))
        push!(select, selector(1))
    end
    return reverse!(widen), reverse!(select)
end
