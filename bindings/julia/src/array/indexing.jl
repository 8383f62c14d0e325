"Moves cells between an array and `request`, which has the size `dims` or is broadcast to it."
function move!(
    move::M, array::ZarrArray{T}, indices::Union{Vector{Any},Nothing}, request::StridedArray{T},
    dims::Dims = size(request),
)::Nothing where {M,T}
    (; source, cells), placing = array, Placing(request, dims)
    0 in dims && return
    GC.@preserve request transfer(move, source, cells, indices, Buffer(request), placing)
end

@inline function locate(f::F, array::ZarrArray{T,N}, index::Dims{N}) where {F,T,N}
    (; transform, window), coordinates = array.cells, Ref{Coordinates}()
    GC.@preserve coordinates begin
        point, shape = Ptr{Int64}(address(coordinates)), transform.shape
        if N == 1 && length(shape) > 1
            rest = (isnothing(window) ? index[1] : window[index[1]]) - 1
            for d in eachindex(shape)
                rest, within = divrem(rest, shape[d])
                unsafe_store!(point, within, length(shape) + 1 - d)
            end
        else
            for d in 1:N
                unsafe_store!(point, index[d] - 1, N + 1 - d)
            end
        end
        return locate(f, array.source, isnothing(array.viewof) ? nothing : transform, point)
    end
end

function Base.getindex(array::ZarrArray{T,N}, index::Vararg{Int,N})::T where {T,N}
    checkbounds(array, index...)
    if array.source.located
        value = locate(place -> readcell(array.source, place, array.fill), array, index)
        isnothing(value) || return value
    end
    result = Array{T,0}(undef)
    move!(readtargets, array, Any[index...], result)
    return result[]
end

function Base.setindex!(array::ZarrArray{T,N}, given::Any, index::Vararg{Int,N}) where {T,N}
    checkbounds(array, index...)
    source, value = array.source, convert(T, given)::T
    # The fill value may empty its chunk, and two slots of a shard may share their bytes.
    if source.store isa MemoryStore && source.located && isnothing(source.index)
        value !== array.fill && locate(place -> writecell!(source, place, value), array, index) &&
            return array
    end
    move!(writetargets, array, Any[index...], fill(value))
    return array
end

onecell(array::ZarrArray, indices::Integers) = Tuple(CartesianIndices(size(array))[indices...])

function Base.getindex(array::ZarrArray{T}, given...) where {T}
    indices = checkedindices(array, given)
    indices isa Integers && return array[onecell(array, indices)...]
    result = Array{T}(undef, resultsize(indices))
    move!(readtargets, array, indexlist(indices), result)
    return result
end

function Base.setindex!(array::ZarrArray{T}, values::Any, given...) where {T}
    indices = checkedindices(array, given)
    indices isa Integers && return setindex!(array, values, onecell(array, indices)...)
    Base.setindex_shape_check(values, map(length, indices)...)
    move!(writetargets, array, indexlist(indices), asrequest(T, values, resultsize(indices)))
    return array
end

"`values`, of the right length, as a request. Whatever cannot be converted fails before any write."
function asrequest(::Type{T}, values::AbstractArray, dims::Dims) where {T}
    values isa StridedArray{T} && size(values) == dims && return values
    values isa Array{T} && return reshape(values, dims)
    return copyto!(Array{T}(undef, dims), values)
end

function Base.view(array::ZarrArray{T,<:Any,S}, given...) where {T,S}
    indices = checkedindices(array, given)
    dims = resultsize(indices)
    cells = subcells(array.cells, indexlist(indices), length(dims))
    viewof = Pair{Any,Tuple}(array, map(i -> i isa Base.LogicalIndex ? i.mask : i, indices))
    return ZarrArray{T,length(dims),S}(array.source, array.fill, cells, dims, viewof)
end

function Base.view(array::ZarrArray{T,N,S}, selection::Selection{R}) where {T,N,S,R}
    composed = withcells(outer -> Selection{N}(outer, size(array)) ∘ selection, array.cells)
    cells, viewof = Cells(composed.transform, R, nothing), Pair{Any,Tuple}(array, (selection,))
    return ZarrArray{T,R,S}(array.source, array.fill, cells, size(selection), viewof)
end

Base.getindex(array::ZarrArray, selection::Selection) = Array(view(array, selection))

function Base.setindex!(array::ZarrArray{T}, values::Any, selection::Selection) where {T}
    Base.setindex_shape_check(values, size(selection)...)
    move!(writetargets, view(array, selection), nothing, asrequest(T, values, size(selection)))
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
    movebatch!(readtargets, views, request)
    return request
end

"""
    writebatch!(views, values)

The reverse of [`readbatch`](@ref). Where views overlap, the later one wins.
"""
function writebatch!(views::AbstractVector{<:ZarrArray{T}}, values::AbstractArray) where {T}
    dims = batchsize(views)
    size(values) == dims || throw(mismatch("the batch", size(values), dims))
    movebatch!(writetargets, views, convert(Array{T}, values))
    return views
end

function batchsize(views::AbstractVector{<:ZarrArray})
    isempty(views) && throw(ArgumentError("a batch needs a view"))
    leader = first(views)
    for other in views
        other.source === leader.source || throw(ArgumentError("a batch's views are of one array"))
        size(other) == size(leader) || throw(mismatch("a view", size(other), size(leader)))
    end
    return (size(leader)..., length(views))
end

function movebatch!(move::M, views::AbstractVector, request::Array{T})::Nothing where {M,T}
    isempty(request) && return
    inner = Int[Base.front(strides(request))...]
    GC.@preserve request transfer(move, first(views).source, Buffer(request)) do targets
        for (i, each) in enumerate(views)
            placing = Placing(itemsize(T), (i - 1) * length(each), inner)
            addtargets!(targets, each.cells, Any[axes(each)...], placing)
        end
    end
end
