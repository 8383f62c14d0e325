"""
    ZarrArray(store, path = ""; codecs = (), tasks = 1, maxgap, maxfetch)
    ZarrArray{T}(...)
    ZarrArray{T,N}(...)

The Zarr v2 or v3 array at `path` in a store, as an `AbstractArray`. Indexing reads, and gives an
`Array`; assigning writes at once; `view` gives another `ZarrArray` and reads nothing. Beside Base's
indices it takes vectors of ranges, [`Blocks`](@ref) and a [`Selection`](@ref).

- `store` is a [`DirectoryStore`](@ref) or its path, a [`MemoryStore`](@ref), or any type with a
  method of [`ZarrPlan.getobject`](@ref).
- `codecs` holds `name => `[`Codec`](@ref) pairs. `gzip`, `zlib` and `crc32c` need none.
- `tasks` is the number of objects that one read or write works on at a time.
- Byte ranges that are at most `maxgap` apart are fetched as one, up to `maxfetch` bytes.

`T` and `N` must be the stored ones. For a data type that Julia lacks, such as `numpy.datetime64`,
`T` is any bits type of its size.
"""
struct ZarrArray{T,N,S} <: AbstractArray{T,N}
    source::Source{S}
    fill::T
    cells::Cells
    size::Dims{N}
    viewof::Union{Pair{Any,Tuple},Nothing}
end

const ELEMENT_TYPES = Dict{String,DataType}(
    "bool" => Bool, "int8" => Int8, "int16" => Int16, "int32" => Int32, "int64" => Int64,
    "uint8" => UInt8, "uint16" => UInt16, "uint32" => UInt32, "uint64" => UInt64,
    "float16" => Float16, "float32" => Float32, "float64" => Float64,
    "complex64" => ComplexF32, "complex128" => ComplexF64,
)

function elementtype(name::String, size::Int, wanted::Union{Type,Nothing})::DataType
    known = get(ELEMENT_TYPES, name, nothing)
    if !isnothing(known)
        isnothing(wanted) || wanted == known ||
            throw(ArgumentError("the array holds $name ($known), not $wanted"))
        return known
    end
    !isnothing(wanted) && isbitstype(wanted) && itemsize(wanted) == size && return wanted
    throw(ArgumentError(
        "the array holds $name" * (isnothing(wanted) ? "" : ", not $wanted") *
        ": open it as ZarrArray{T}, where T is a bits type of $size bytes",
    ))
end

tostore(store::Any) = store
tostore(path::AbstractString) = DirectoryStore(path)

function openarray(
    @nospecialize(wanted::Union{Type,Nothing}), rank::Union{Int,Nothing}, @nospecialize(store::Any),
    path::AbstractString = ""; @nospecialize(codecs::Any = ()), tasks::Integer = 1,
    maxgap::Limit = fetchlimits(store).maxgap, maxfetch::Limit = fetchlimits(store).maxfetch,
)
    folder = strip(path, '/')
    prefix = isempty(folder) ? "" : "$folder/"
    layout = readlayout(store, prefix)
    dims = Int[size(layout.grid)...]
    something(rank, length(dims)) == length(dims) ||
        throw(DimensionMismatch("the array has $(length(dims)) dimensions, not $rank"))
    options = readoptions(layout, maxgap, maxfetch)
    T = elementtype(datatype(layout), Int(options.item_size), wanted)
    source = Source(store, prefix, layout, Dict{String,Codec}(codecs), options, Int(tasks))
    whole = maketransform() do out
        @library zarrplan_layout_transform(layout.handle::Handle, out::Out)
    end
    return wholearray(T, source, Selection(whole))
end

function wholearray(::Type{T}, source::Source{S}, whole::Selection{N}) where {T,N,S}
    fill = use(source.layout) do _
        item = source.options.fill == C_NULL ? zeros(UInt8, itemsize(T)) :
            loadvalues(Ptr{UInt8}(source.options.fill), itemsize(T))
        GC.@preserve item unsafe_load(Ptr{T}(pointer(item)))
    end
    return ZarrArray{T,N,S}(source, fill, Cells(whole.transform, N, nothing), size(whole), nothing)
end

ZarrArray(store::Any, path::AbstractString = ""; options...) =
    openarray(nothing, nothing, tostore(store), path; options...)::ZarrArray

ZarrArray{T}(store::Any, path::AbstractString = ""; options...) where {T} =
    openarray(T, nothing, tostore(store), path; options...)::ZarrArray{T}

function ZarrArray{T,N}(given::Any, path::AbstractString = ""; options...) where {T,N}
    store = tostore(given)
    return openarray(T, N, store, path; options...)::ZarrArray{T,N,typeof(store)}
end

"""
    fillvalue(array)

The value of the cells of a [`ZarrArray`](@ref) that are not stored. A chunk that holds no other is
deleted when it is written.
"""
fillvalue(array::ZarrArray) = array.fill

"The grid of the stored objects, which for a view is that of the array that it is cut from."
Grid(array::ZarrArray) = Grid(array.source.layout)

Base.size(array::ZarrArray) = array.size

Base.parent(array::ZarrArray) = isnothing(array.viewof) ? array : first(array.viewof)
Base.parentindices(array::ZarrArray) = isnothing(array.viewof) ? axes(array) : last(array.viewof)

# Showing reads nothing, since a few cells from each corner can cost many chunks.
Base.show(io::IO, ::MIME"text/plain", array::ZarrArray) = show(io, array)

function Base.show(io::IO, array::ZarrArray{T}) where {T}
    (; store, prefix) = array.source
    print(io, Base.dims2string(size(array)), isnothing(array.viewof) ? " " : " view of a ")
    print(io, "ZarrArray{", T, "}", isempty(prefix) ? "" : " at $(chop(prefix))", " in ")
    summary(io, store)
end
