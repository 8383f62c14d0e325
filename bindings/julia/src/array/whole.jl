# What Base would do cell by cell, as transfers.

Base.collect(array::ZarrArray) = Array(array)

function copycells!(to::AbstractArray, from::ZarrArray{T}) where {T}
    to isa StridedArray{T} && size(to) == size(from) && !hasrepeats(to) || return copyvia!(to, from)
    move!(READ, from, nothing, to)
    return to
end

"Whether a view shows one item in several places, which a read must not be given."
hasrepeats(array::StridedArray)::Bool =
    !isempty(array) && any((strides(array) .== 0) .& (size(array) .> 1))

copyvia!(to::AbstractArray, from::ZarrArray{T}) where {T} =
    copyto!(to, copycells!(Array{T}(undef, size(from)), from))

function storecells!(to::ZarrArray{T}, from::AbstractArray) where {T}
    length(from) == length(to) || return setindex!(to, vec(from), 1:length(from))
    move!(WRITE, to, nothing, asrequest(T, from, size(to)))
    return to
end

Base.copyto!(to::AbstractArray, from::ZarrArray) = copycells!(to, from)
Base.copyto!(to::ZarrArray, from::AbstractArray) = storecells!(to, from)
Base.copyto!(to::PermutedDimsArray, from::ZarrArray) = copyvia!(to, from)
Base.copyto!(to::PermutedDimsArray{T,N}, from::ZarrArray{T,N}) where {T,N} = copyvia!(to, from)

function Base.fill!(array::ZarrArray{T}, value::Any) where {T}
    move!(WRITE, array, nothing, fill(convert(T, value)::T), size(array))
    return array
end

Base.permutedims(array::ZarrArray, order::Any) = array[permutedims(Selection(size(array)), order)]

function Base.copyto!(to::ZarrArray{T}, from::Broadcast.Broadcasted{Nothing}) where {T}
    axes(to) == axes(from) || throw(mismatch("the destination", size(to), size(from)))
    if from.f === identity && from.args isa Tuple{StridedArray{T}}
        move!(WRITE, to, nothing, only(from.args), size(to))
        return to
    end
    return storecells!(to, copyto!(Array{T}(undef, size(to)), from))
end

# Iterating and reducing hold this many bytes at a time.
const PIECE_BYTES = 64 * 2^20

"The number of cells to read at a time: whole layers of chunks, if one fits."
function piecelength(array::ZarrArray{T})::Int where {T}
    most = max(PIECE_BYTES ÷ itemsize(T), 1)
    (length(array) <= most || !isnothing(array.viewof)) && return most
    thickness = closing(grid -> last(fixedsizes(grid))::Int, Grid(array))
    layer = widemul(length(array) ÷ last(size(array)), thickness)
    return 0 < layer <= most ? most - most % Int(layer) : most
end

piece(array::ZarrArray, done::Int, count::Int) =
    array[torange(done, min(count, length(array) - done))]

function Base.iterate(array::ZarrArray{T}, (held, taken, done) = (T[], 0, 0)) where {T}
    if taken == length(held)
        done == length(array) && return nothing
        held, taken = piece(array, done, piecelength(array)), 0
    end
    return held[taken + 1], (held, taken + 1, done + 1)
end

function Base.mapreduce(f::Any, op::Any, array::ZarrArray; dims::Any = :, init...)
    count = piecelength(array)
    dims isa Colon && length(array) > count || return mapreduce(f, op, Array(array); dims, init...)
    parts = (mapreduce(f, op, piece(array, done, count)) for done in 0:count:(length(array) - 1))
    return foldl(op, parts; init...)
end

Base.mapreducedim!(f::Any, op::Any, result::AbstractArray, array::ZarrArray) =
    Base.mapreducedim!(f, op, result, Array(array))

# These visit every cell, but neither iterate nor copy. Base has methods for vectors alone, too.
for Z in (ZarrArray, ZarrArray{<:Any,1})
    for f in (
        :cumsum, :cumprod, :diff, :findall, :findmax, :findmin, :reverse, :sort, :sortperm,
        :sortslices, :repeat,
    )
        @eval Base.$f(array::$Z; options...) = $f(Array(array); options...)
    end
    for f in (:reverse!, :sort!)
        @eval Base.$f(array::$Z; options...) = copyto!(array, $f(Array(array); options...))
    end
end

for f in (:accumulate, :filter, :findmax, :findmin, :mapslices)
    @eval Base.$f(f::Any, array::ZarrArray; options...) = $f(f, Array(array); options...)
end

Base.findall(f::Function, array::ZarrArray) = findall(f, Array(array))
Base.findall(f::Base.Fix2{typeof(in)}, array::ZarrArray) = findall(f, Array(array))
Base.repeat(array::ZarrArray, counts::Integer...) = repeat(Array(array), counts...)
Base.hash(array::ZarrArray, seed::UInt) = hash(Array(array), seed)
