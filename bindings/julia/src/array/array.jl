"""
    ZarrArray(store, path = ""; options...)
    ZarrArray{T}(...)
    ZarrArray{T,N}(...)

The Zarr v2 or v3 array at `path` in a store, as an `AbstractArray`. Indexing reads, and gives an
`Array`; assigning writes at once; `view` gives another `ZarrArray` and reads nothing. Beside Base's
indices it takes vectors of ranges, [`Blocks`](@ref) and a [`Selection`](@ref).

`store` is the path of a folder or a zip file, a URL, a [`DirectoryStore`](@ref), a
[`MemoryStore`](@ref), a [`ZarrGroup`](@ref), or any type with a method of
[`ZarrPlan.getobject`](@ref).

`T` and `N` must be the stored ones. Strings are `String`s, and bytes of varying length are
`Vector{UInt8}`s. For a data type that Julia lacks, such as `numpy.datetime64`, `T` is any bits type
of its size.

# Options

- `convert = true` lets `T` be another type of number. A float takes the nearest value, and any
  other value that does not fit throws an `OverflowError`.
- `codecs` holds `name => `[`Codec`](@ref) pairs, for codecs that the library lacks.
- `tasks` is the number of objects that one read or write works on at a time. By default the library
  uses every processor. A store or a codec of your own runs on Julia's tasks, by default on the
  caller's.
- `progress(done, total)` is called as a read, write or copy goes on. It cancels by throwing.
- `cachesize` is the bytes of decoded chunks and shard indexes that the store keeps: 64 MiB by
  default.
- `unchanging = true` promises that only this process's arrays of this store change it. Cached
  chunks are then not checked, and a store of your own is cached too.
- `sync = false` does not wait for a write to reach the disk.
- `storefill = true` stores chunks that hold only the fill value.
- `maxbuffer` is the bytes of the largest chunk or index to accept: 4 GiB by default.
- Byte ranges that are at most `maxgap` apart are fetched as one, up to `maxfetch` bytes.

`deepcopy` gives an array with a copy of the stored objects in memory.
"""
mutable struct ZarrArray{T,N} <: AbstractArray{T,N}
    const source::Source
    stored::Stored # these three change when it is resized
    cells::Cells
    size::Dims{N}
    const viewof::Union{Pair{Any,Tuple},Nothing}
end

"The whole of an opened array. `wanted` and `rank` are `nothing` for any."
function wholearray(
    source::Source, handle::Handle{:array}, @nospecialize(wanted::Any), @nospecialize(rank::Any),
)::ZarrArray
    stored, T = describe(handle, wanted, source)
    cells = wholecells(stored)
    N, store = cells.rank, source.store
    bytes = floatproduct(cells.transform.shape) * (isbitstype(T) ? sizeof(T) : 8)
    store isa MemoryStore && weigh!(store, bytes)
    isnothing(rank) || rank === N ||
        throw(DimensionMismatch("the array $source has $N dimensions, not $rank"))
    return ZarrArray{T,N}(source, stored, cells, (cells.transform.shape...,), nothing)
end

function openarray(
    @nospecialize(wanted::Any), @nospecialize(rank::Any), @nospecialize(store::Any), path::String,
    options::Dict{Symbol,Any},
)::ZarrArray
    source = opensource(store, path, options)
    return wholearray(source, openhandle(source), wanted, rank)
end

ZarrArray(store::Any, path::AbstractString = ""; options...) =
    openarray(nothing, nothing, store, String(path), optiontable(options))

ZarrArray{T}(store::Any, path::AbstractString = ""; options...) where {T} =
    openarray(T, nothing, store, String(path), optiontable(options))::ZarrArray{T}

ZarrArray{T,N}(store::Any, path::AbstractString = ""; options...) where {T,N} =
    openarray(T, N, store, String(path), optiontable(options))::ZarrArray{T,N}

"""
    fillvalue(array)

The value of the cells of a [`ZarrArray`](@ref) that are not stored. A chunk that holds no other is
deleted when it is written.
"""
function fillvalue(array::ZarrArray{T})::T where {T}
    (; layout, requesttype) = array.stored
    (T <: Stringlike || requesttype != C_NULL) && return blankcell(array)
    return use(layout) do _
        (; fill), zero = itemoptions(layout), zeros(UInt8, itemsize(T))
        GC.@preserve zero unsafe_load(Ptr{T}(fill == C_NULL ? pointer(zero) : fill))
    end
end

"Reads a cell of an array that has the same metadata and no chunks."
function blankcell(array::ZarrArray{T})::T where {T}
    (; path, handle, options), store = array.source, MemoryStore()
    for name in METADATA
        found = fetchbytes(handle, joinkey(path, name))
        isnothing(found) || putobject!(store, name, found.bytes)
    end
    blank = openarray(T, nothing, store, "", delete!(copy(options), :progress))
    return first(isempty(blank) ? resize!(blank, max.(size(blank), 1)) : blank)
end

const METADATA = ("zarr.json", ".zarray", ".zattrs")

"The grid of the stored objects, which for a view is that of the array that it is cut from."
Grid(array::ZarrArray) = Grid(array.stored.layout)

"""
    chunksize(array::ZarrArray)

The size of the stored array's innermost chunks, or `nothing` if they vary. That of its shards is
`chunksize(Grid(array))`.
"""
function chunksize(array::ZarrArray)::Union{Dims,Nothing}
    return closing(Grid(array)) do grid
        layout = Layout(array.stored.layout, grid)
        level = shardlevels(layout)
        level > 0 ? innerchunksize(layout; level) : chunksize(grid)
    end
end

Base.size(array::ZarrArray) = array.size

Base.parent(array::ZarrArray) = isnothing(array.viewof) ? array : first(array.viewof)
Base.parentindices(array::ZarrArray) = isnothing(array.viewof) ? axes(array) : last(array.viewof)

function Base.show(io::IO, array::ZarrArray{T}) where {T}
    print(io, Base.dims2string(size(array)), isnothing(array.viewof) ? " " : " view of a ")
    print(io, "ZarrArray{", T, "} ", array.source)
end

# Showing reads nothing, since a few cells from each corner can cost many chunks.
function Base.show(io::IO, ::MIME"text/plain", array::ZarrArray)
    show(io, array)
    (; layout), text = array.stored, dims -> isnothing(dims) ? "varying" : sizetext(dims)
    isopen(layout) || return
    print(io, "\n  chunks: ", text(chunksize(array)))
    issharded = @library(zarrplan_layout_shard_levels(layout::Handle)::Csize_t) > 0
    issharded && print(io, "\n  shards: ", text(closing(chunksize, Grid(array))))
    codecs = codecnames(layout)
    print(io, "\n  codecs: ", isempty(codecs) ? "none" : join(codecs, ", "))
end
