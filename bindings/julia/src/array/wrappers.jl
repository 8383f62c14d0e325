# Base's lazy wrappers of a ZarrArray, and a ZarrArray as an operand or an index. Each is read in
# bulk before anything is written, so the two sides of an assignment may overlap.

const Reshaped = Base.ReshapedArray{<:Any,<:Any,<:ZarrArray}
const Permuted{T,N} = PermutedDimsArray{T,N,<:Any,<:Any,<:ZarrArray}
const Reinterpreted = Base.ReinterpretArray{<:Any,<:Any,<:Any,<:ZarrArray}
const WRAPPERS =
    (Reshaped, Permuted, Reinterpreted, Adjoint{<:Any,<:ZarrArray}, Transpose{<:Any,<:ZarrArray})
const Lazy = Union{ZarrArray,WRAPPERS...}

"The same wrapper around other cells."
rewrap(like::Reshaped, cells::AbstractArray) = reshape(cells, size(like))
rewrap(::PermutedDimsArray{<:Any,<:Any,order}, cells::AbstractArray) where {order} =
    PermutedDimsArray(cells, order)
rewrap(::Base.ReinterpretArray{T,<:Any,<:Any,<:Any,R}, cells::AbstractArray) where {T,R} =
    R ? reinterpret(reshape, T, cells) : reinterpret(T, cells)
rewrap(::Adjoint, cells::AbstractArray) = adjoint(cells)
rewrap(::Transpose, cells::AbstractArray) = transpose(cells)

loaded(array::ZarrArray) = Array(array)
loaded(array::AbstractArray) = rewrap(array, Array(parent(array)))
loaded(array::PermutedDimsArray{<:Any,<:Any,order}) where {order} =
    permutedims(parent(array), order)

Base.broadcastable(array::Lazy) = loaded(array)

# Base calls this on a source just before it loops over all its cells, as in `cat` and `a[:] = b`.
Base.unalias(::Any, array::Lazy) = loaded(array)

Base.to_index(index::ZarrArray) = Base.to_index(Array(index))
Base.to_index(mask::ZarrArray{Bool}) = Base.to_index(Array(mask))
Base.LogicalIndex{Int}(mask::ZarrArray{Bool}) = Base.LogicalIndex{Int}(Array(mask))

"Has `assign!` give every cell of a wrapper its value in memory, and stores them in one write."
function assignall!(assign!::F, to::AbstractArray) where {F}
    cells = Array{eltype(parent(to))}(undef, size(parent(to)))
    assign!(rewrap(to, cells))
    copyto!(parent(to), cells)
    return to
end

function copyinto!(to::AbstractArray, from::AbstractArray)
    length(from) == length(to) || return copyrange!(to, 1, from, firstindex(from), length(from))
    return assignall!(cells -> copyto!(cells, from), to)
end

for Wrapper in WRAPPERS
    @eval begin
        Base.fill!(to::$Wrapper, value::Any) = assignall!(cells -> fill!(cells, value), to)
        Base.copyto!(to::$Wrapper, from::Broadcast.Broadcasted{Nothing}) =
            assignall!(cells -> copyto!(cells, from), to)
        Base.copyto!(to::$Wrapper, from::Array) = copyinto!(to, from)
        Base.copyto!(to::$Wrapper, from::ZarrArray) = copyinto!(to, from)
    end
end

# Base's own methods for this wrapper do not look for an overlap.
Base.copyto!(to::Permuted, from::AbstractArray) = copyinto!(to, from)
Base.copyto!(to::Permuted{T,N}, from::Array{T,N}) where {T,N} = copyinto!(to, from)
Base.copyto!(to::Permuted{T,N}, from::AbstractArray{T,N}) where {T,N} = copyinto!(to, from)
Base.copyto!(to::Permuted{T,N}, from::ZarrArray{T,N}) where {T,N} = copyinto!(to, from)

function copyrange!(
    to::AbstractArray, at::Integer, from::AbstractArray, start::Integer, count::Integer,
)
    count >= 0 || throw(ArgumentError("tried to copy $count cells"))
    count == 0 && return to
    checkbounds(LinearIndices(to), torange(at - 1, count))
    part = from[torange(start - 1, count)]
    to isa ZarrArray && return setindex!(to, part, torange(at - 1, count))
    return copyto!(to, at, part, 1, count)
end

function copybox!(
    to::AbstractArray, at::CartesianIndices, from::AbstractArray, box::CartesianIndices,
)
    isempty(at) && return to
    size(at) == size(box) ||
        throw(ArgumentError("the source has size $(size(box)), and the destination $(size(at))"))
    to[at] = from[box]
    return to
end

for (To, From) in ((AbstractArray, Lazy), (ZarrArray, AbstractArray), (ZarrArray, Lazy))
    @eval Base.copyto!(to::$To, at::Integer, from::$From, start::Integer, count::Integer) =
        copyrange!(to, at, from, start, count)
end

for (To, From) in
    ((:AbstractArray, :ZarrArray), (:ZarrArray, :StridedArray), (:ZarrArray, :ZarrArray))
    @eval Base.copyto!(
        to::$To{<:Any,N}, at::CartesianIndices{N}, from::$From{<:Any,N}, box::CartesianIndices{N},
    ) where {N} = copybox!(to, at, from, box)
end

# Wrappers of wrappers go cell by cell, and Base finds their overlaps by these.

function Base.dataids(array::ZarrArray)
    (; store, path) = array.source
    store isa DirectoryStore || return (hash(path, objectid(store)),)
    folder = stat(joinpath(store.path, path))
    return (hash((folder.device, folder.inode)),)
end

Base.dataids(array::Permuted) = Base.dataids(parent(array))
Base.unaliascopy(array::Permuted) = rewrap(array, Base.unaliascopy(parent(array)))

function Base.unaliascopy(array::ZarrArray{T,N})::ZarrArray{T,N} where {T,N}
    datatype = T <: Stringlike ? "bytes" : string(get(TYPE_NAMES, T, "|V$(itemsize(T))"))
    group = creategroup(MemoryStore(); format = T <: Stringlike || haskey(TYPE_NAMES, T) ? 3 : 2)
    return storecells!(createarray(T, group, "copy", size(array); datatype), array)
end
