# Strided arrays, as the library sees them.

"The memory that an array spans. It is valid while the array is preserved."
struct Buffer
    lowest::Ptr{Cvoid}
    size::Csize_t
end

function Buffer(array::StridedArray{T}) where {T}
    isbitstype(T) ||
        throw(ArgumentError("$T is not a bits type, so C must not copy it: use `runs`"))
    isempty(array) && return Buffer(C_NULL, 0)
    below, span = 0, 1
    for d in 1:ndims(array)
        reach = (size(array, d) - 1) * stride(array, d)
        below, span = below + min(reach, 0), span + abs(reach)
    end
    return Buffer(pointer(array) + below * itemsize(T), span * itemsize(T))
end

"Bytes that lie one after another, which are copied only if they do not."
contiguous(bytes::AbstractVector{UInt8}) = Vector{UInt8}(bytes)
contiguous(bytes::Union{Vector{UInt8},SubArray{UInt8,1,Vector{UInt8},Tuple{UnitRange{Int}}}}) =
    bytes

densestrides(dims::Dims)::Dims = Base.front(cumprod((1, dims...)))

"The strides of `request` broadcast to `dims`, in items."
requeststrides(request::StridedArray, dims::Dims) =
    requeststrides(size(request), strides(request), dims)

function requeststrides(size::Dims, strides::Dims, dims::Dims{R})::Dims{R} where {R}
    for d in 1:length(size)
        size[d] == 1 || size[d] == get(dims, d, 1) || throw(mismatch("the request", size, dims))
    end
    return ntuple(d -> get(size, d, 1) == 1 ? 0 : strides[d], Val(R))
end

mismatch(what::String, actual::Dims, needed::Dims) =
    DimensionMismatch("$what has size $actual, but should have size $needed")

"""
A request's strides by axis of a transform of this shape. If the ranks differ, the request is a
vector of the transform's cells.
"""
function bytestrides(shape::Vector{Int}, strides::Vector{Int}, itemsize::Int)::Vector{Int64}
    result, dense = Vector{Int64}(undef, length(shape)), 1
    for (d, extent) in enumerate(shape)
        stride = length(strides) == length(shape) ? strides[d] : dense * only(strides)
        result[end + 1 - d] = stride * itemsize
        dense *= extent
    end
    return result
end
