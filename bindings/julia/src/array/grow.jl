# Changing the size of a stored array.

checkwhole(array::ZarrArray, verb::String) =
    isnothing(array.viewof) || throw(ArgumentError("cannot $verb a view: use its parent"))

"Makes `array` stand for a newer handle of the same stored array. Its views keep the old one."
function adopt!(array::ZarrArray{T,N}, handle::Handle{:array}) where {T,N}
    (; stored, cells, size) = wholearray(array.source, handle, T, N)::ZarrArray{T,N}
    array.stored, array.cells, array.size = stored, cells, size
    return array
end

"""
    resize!(array::ZarrArray, dims...)

Changes the size of the stored array. New cells have the fill value, and those that are cut off are
erased. Other `ZarrArray`s of it keep their size.
"""
function Base.resize!(array::ZarrArray{<:Any,N}, dims::Integers) where {N}
    checkwhole(array, "resize")
    checkrank("the size", dims, N)
    (; handle), shape = array.stored, toaxes(dims)
    return adopt!(array, makehandle(Handle{:array}, array.source.handle) do out
        @blocking zarrplan_array_resize(handle::Handle, N::Csize_t, shape::Ptr{Int64}, out::Out)
    end)
end

Base.resize!(array::ZarrArray, dims::Integer...) = resize!(array, dims)

"""
    append!(array::ZarrArray, block; dims = ndims(array))
    append!(array::ZarrArray, blocks; dims = ndims(array))

Grows the stored array along a dimension, from the size that is stored. A block has the array's size
but for that dimension, which a single frame may leave out. A vector takes any collection of cells.

`blocks` is any iterator of them, such as a generator or a `Channel`. Each chunk is then encoded
once and each shard is written once, where separate calls would rewrite the unfinished ones each
time. Readers never see cells that are not there yet. A second `append!` meanwhile is a
`ZarrPlanError` with the status `:exists`. An array of strings is refused: grow it with `resize!`.
"""
function Base.append!(array::ZarrArray{T,N}, items::Any; dims::Integer = N) where {T,N}
    isblock = items isa AbstractArray && !(eltype(items) <: AbstractArray) &&
              !any(item -> item isa AbstractArray, eltype(items) == Any ? items : ())
    return appendblocks!(array, isblock ? (items,) : items, Int(dims))
end

Base.append!(array::ZarrArray{T,1}, items::Any; dims::Integer = 1) where {T} =
    appendblocks!(array, (vec(collect(T, items)),), Int(dims))

# Base would resize from the handle's length, and so cut off what others have appended.
Base.push!(array::ZarrArray{<:Any,1}, item::Any) = append!(array, (item,))
Base.push!(array::ZarrArray{<:Any,1}, item::Any, others::Any...) = append!(array, (item, others...))

function appendblocks!(array::ZarrArray{T,N}, blocks::Any, d::Int) where {T,N}
    checkwhole(array, "append to")
    d in 1:N || throw(ArgumentError("the array has no dimension $d"))
    T <: Stringlike && throw(ArgumentError(
        "cannot append to an array of strings: grow it with resize!, and assign the new cells",
    ))
    (; handle, requesttype), out = array.stored, Ref(C_NULL)
    @blocking zarrplan_appender_create(handle::Handle, (N - d)::Csize_t, out::Out)
    appender = out[]
    GC.@preserve handle try
        for block in blocks
            cells = convert(Array{T}, block)
            count = blocklength(size(array), size(cells), d)
            @blocking zarrplan_appender_write(
                appender::Ptr{Cvoid}, count::Int64, requesttype::Ptr{UInt8}, cells::Ptr{Cvoid},
                sizeof(cells)::Csize_t,
            )
        end
        @blocking zarrplan_appender_flush(appender::Ptr{Cvoid})
    finally
        # This stores the blocks that came before a failure.
        @blocking zarrplan_appender_free(appender::Ptr{Cvoid})::Cvoid
        adopt!(array, openhandle(array.source))
    end
    return array
end

"The length of a block along dimension `d` of an array of size `dims`."
function blocklength(dims::Dims, block::Dims, d::Int)::Int
    others(sizes::Dims) = (sizes[1:(d - 1)]..., sizes[(d + 1):end]...)
    block == others(dims) && return 1
    length(block) == length(dims) && others(block) == others(dims) && return block[d]
    throw(DimensionMismatch("cannot append size $block to size $dims along dimension $d"))
end
