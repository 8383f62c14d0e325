"Moves cells between an array and `request`, which has the size `dims` or is broadcast to it."
function move!(
    direction::Direction, array::ZarrArray{T}, indices::Union{Vector{Any},Nothing},
    request::StridedArray{T}, dims::Dims = size(request),
)::Nothing where {T}
    (; stored, cells), placing = array, Placing(request, dims)
    0 in dims && return
    T <: Stringlike && return withview(stored, cells, indices) do view
        direction == READ ? readstrings!(request, view) :
        writestrings(view, broadcast!(identity, Array{T}(undef, dims), request))
    end
    GC.@preserve request transfer(direction, stored, cells, indices, Buffer(request), placing)
end

const BoxIndex =
    Union{Int,UnitRange{Int},StepRange{Int,Int},Base.OneTo{Int},Base.Slice{Base.OneTo{Int}}}

"Whether `movebox!` can take these checked indices."
isbox(array::ZarrArray{T,N}, indices::Tuple) where {T,N} =
    !(T <: Stringlike) && indices isa NTuple{N,BoxIndex} && N > 0 &&
    length(array.cells.transform.shape) == N && isnothing(array.cells.window)

@inline function movebox!(direction::Direction, array::ZarrArray, indices::Tuple, request::Buffer)
    byaxis = reverse(indices)
    steps = map(i -> i isa StepRange && length(i) > 1 ? step(i) : 1, byaxis)
    box = Ref((map(i -> first(i) - 1, byaxis), map(length, byaxis), steps))
    GC.@preserve box transferbox(
        direction, array.stored, array.cells.transform, Ptr{Int64}(address(box)), request,
    )
end

function Base.getindex(array::ZarrArray{T,N}, index::Vararg{Int,N})::T where {T,N}
    checkbounds(array, index...)
    if isbox(array, index)
        cell = Ref{T}()
        GC.@preserve cell movebox!(READ, array, index, Buffer(address(cell), itemsize(T)))
        return cell[]
    end
    result = Array{T,0}(undef)
    move!(READ, array, Any[index...], result)
    return result[]
end

function Base.setindex!(array::ZarrArray{T,N}, value::Any, index::Vararg{Int,N}) where {T,N}
    checkbounds(array, index...)
    write!(array, index, fill(convert(T, value)::T))
    return array
end

"Writes `request` to the cells of checked indices."
function write!(array::ZarrArray{T}, indices::Tuple, request::StridedArray{T})::Nothing where {T}
    request isa Array && !isempty(request) && isbox(array, indices) ||
        return move!(WRITE, array, indexlist(indices), request)
    GC.@preserve request movebox!(WRITE, array, indices, Buffer(request))
end

onecell(array::ZarrArray, indices::Integers) = Tuple(CartesianIndices(size(array))[indices...])

function Base.getindex(array::ZarrArray{T}, given...) where {T}
    indices = checkedindices(array, given)
    indices isa Integers && return array[onecell(array, indices)...]
    result = Array{T}(undef, resultsize(indices))
    if isbox(array, indices) && !isempty(result)
        GC.@preserve result movebox!(READ, array, indices, Buffer(result))
    else
        move!(READ, array, indexlist(indices), result)
    end
    return result
end

function Base.setindex!(array::ZarrArray{T}, values::Any, given...) where {T}
    indices = checkedindices(array, given)
    indices isa Integers && return setindex!(array, values, onecell(array, indices)...)
    Base.setindex_shape_check(values, map(length, indices)...)
    write!(array, indices, asrequest(T, values, resultsize(indices)))
    return array
end

"`values`, of the right length, as a request. Whatever cannot be converted fails before any write."
function asrequest(::Type{T}, values::AbstractArray, dims::Dims) where {T}
    values isa StridedArray{T} && size(values) == dims && return values
    values isa Array{T} && return reshape(values, dims)
    return copyto!(Array{T}(undef, dims), values)
end

function Base.view(array::ZarrArray{T}, given...) where {T}
    indices = checkedindices(array, given)
    dims = resultsize(indices)
    cells = subcells(array.cells, indexlist(indices), length(dims))
    viewof = Pair{Any,Tuple}(array, map(i -> i isa Base.LogicalIndex ? i.mask : i, indices))
    return ZarrArray{T,length(dims)}(array.source, array.stored, cells, dims, viewof)
end

function Base.view(array::ZarrArray{T,N}, selection::Selection{R}) where {T,N,R}
    composed = withcells(outer -> Selection{N}(outer, size(array)) ∘ selection, array.cells)
    cells, viewof = Cells(composed.transform, R, nothing), Pair{Any,Tuple}(array, (selection,))
    return ZarrArray{T,R}(array.source, array.stored, cells, size(selection), viewof)
end

Base.getindex(array::ZarrArray, selection::Selection) = Array(view(array, selection))

function Base.setindex!(array::ZarrArray{T}, values::Any, selection::Selection) where {T}
    Base.setindex_shape_check(values, size(selection)...)
    move!(WRITE, view(array, selection), nothing, asrequest(T, values, size(selection)))
    return array
end

Base.vec(array::ZarrArray) = ndims(array) == 1 ? array : view(array, :)

"""
    readbatch(views)

Reads [`ZarrArray`](@ref) views of one array and one size, and stacks them along a new last
dimension. It is one transfer, so a chunk that several of them touch is fetched and decoded once.

```julia
readbatch([view(image, x:x+31, y:y+31) for (x, y) in corners])
```
"""
function readbatch(views::AbstractVector{<:ZarrArray{T}}) where {T}
    request = Array{T}(undef, batchsize(views))
    movebatch!(READ, views, request)
    return request
end

"""
    writebatch!(views, values)

The reverse of [`readbatch`](@ref). Where views overlap, the later one wins.
"""
function writebatch!(views::AbstractVector{<:ZarrArray{T}}, values::AbstractArray) where {T}
    dims = batchsize(views)
    size(values) == dims || throw(mismatch("the batch", size(values), dims))
    movebatch!(WRITE, views, convert(Array{T}, values))
    return views
end

function batchsize(views::AbstractVector{<:ZarrArray})
    isempty(views) && throw(ArgumentError("a batch needs a view"))
    leader = first(views)
    for other in views
        other.stored === leader.stored || throw(ArgumentError("a batch's views are of one array"))
        size(other) == size(leader) || throw(mismatch("a view", size(other), size(leader)))
    end
    return (size(leader)..., length(views))
end

function movebatch!(direction::Direction, views::AbstractVector, request::Array{T}) where {T}
    isempty(request) && return
    # The library moves strings for one view at a time.
    T <: Stringlike && return foreach(enumerate(views)) do (i, each)
        move!(direction, each, nothing, selectdim(request, ndims(request), i))
    end
    inner = Int[Base.front(strides(request))...]
    GC.@preserve request transfer(direction, first(views).stored, Buffer(request)) do targets
        for (i, each) in enumerate(views)
            placing = Placing(itemsize(T), (i - 1) * length(each), inner)
            addtargets!(targets, each.cells, Any[axes(each)...], placing)
        end
    end
end
