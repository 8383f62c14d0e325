"""
    creategroup(store, path = ""; format, attributes, options...)

Makes a [`ZarrGroup`](@ref), and any that are missing above it. `format` is 2 or 3: by default that
of the nearest group above, or else 3. `attributes` are as for [`ZarrPlan.setattributes!`](@ref).
Nothing is overwritten: that is a `ZarrPlanError` with the status `:exists`.
"""
function creategroup(
    store::Any, path::AbstractString = "";
    format::Integer = 0, attributes::Any = nothing, options...,
)::ZarrGroup
    source = opensource(store, String(path), optiontable(options))
    @blocking zarrplan_store_create_group(
        source.handle::Handle, source.path::Cstring, format::Int32,
    )
    group = ZarrGroup(source.store, source.path; source.options...)
    return isnothing(attributes) ? group : setattributes!(group, attributes)
end

"""
    createarray(T, store, [path], dims; chunks, shards, fillvalue, encoding, dimensionnames,
                attributes, datatype, options...)
    createarray(store, path, metadata; options...)

Makes a [`ZarrArray`](@ref) of element type `T` and size `dims`, or from the text of a `zarr.json`
or a `.zarray`. Groups that are missing above it are made too, and it has their format. Nothing is
overwritten: that is a `ZarrPlanError` with the status `:exists`.

- `chunks` is the size of a chunk, which by default holds about 1 MiB. `shards` is that of a shard.
- `fillvalue` is by default zero, or `""`.
- `encoding` is the JSON list of a chunk's codecs, which by default are `bytes` and `zstd`.
- `attributes` are as for [`ZarrPlan.setattributes!`](@ref).
- `datatype` is the stored type if `T` does not tell it, such as `"<M8[s]"` or `"<U8"`.

```julia
createarray(Float32, "weather.zarr", "rain", (360, 180, 0); chunks = (90, 90, 24), fillvalue = NaN)
```
"""
function createarray(
    ::Type{T}, store::Any, path::AbstractString, dims::NTuple{N,Integer};
    chunks::Union{Integers,Nothing} = nothing, shards::Union{Integers,Nothing} = nothing,
    fillvalue::Any = nothing, encoding::Any = nothing, dimensionnames::Any = nothing,
    attributes::Any = nothing, datatype::Union{AbstractString,Nothing} = nothing, options...,
) where {T,N}
    members = String[]
    fill = isnothing(fillvalue) || !isnothing(datatype) ? fillvalue : convert(T, fillvalue)
    isnothing(fill) || push!(members, "\"fill_value\": $(json(fill))")
    isnothing(encoding) || push!(members, "\"codecs\": $(jsontext(encoding))")
    isnothing(attributes) || push!(members, "\"attributes\": $(jsontext(attributes))")
    isnothing(dimensionnames) ||
        push!(members, "\"dimension_names\": $(json(reverse(collect(dimensionnames))))")
    source = opensource(store, String(path), optiontable(options))
    sizes = (toaxes(dims), shapeof("chunks", chunks, N), shapeof("shards", shards, N))
    name = isnothing(datatype) ? typename(T) : String(datatype)
    # A type that does not suit the array is refused before the store has changed.
    isnothing(datatype) || trycreate(T, source, name)
    return wholearray(source, createhandle(source, name, sizes, members), T, N)::ZarrArray{T,N}
end

createarray(T::Type, store::Any, dims::Integers; keywords...) =
    createarray(T, store, "", dims; keywords...)

function createarray(store::Any, path::AbstractString, metadata::AbstractString; options...)
    source = opensource(store, String(path), optiontable(options))
    handle = makehandle(Handle{:array}, source.handle) do out
        @blocking zarrplan_array_create_from_json(
            source.handle::Handle, source.path::Cstring, metadata::Cstring, out::Out,
        )
    end
    return wholearray(source, handle, nothing, nothing)
end

const Shape = Union{Vector{Int64},Ptr{Int64}}

shapeof(::String, ::Nothing, ::Int)::Shape = Ptr{Int64}(0)
shapeof(name::String, dims::Integers, rank::Int)::Shape =
    (checkrank(name, dims, rank); toaxes(dims))

function typename(@nospecialize(T::Type))::String
    T <: Stringlike && return T === String ? "string" : "bytes"
    haskey(TYPE_NAMES, T) || throw(ArgumentError("Zarr has no type for $T: pass a datatype"))
    return String(TYPE_NAMES[T])
end

function createhandle(
    source::Source, datatype::String, (shape, chunks, shards)::NTuple{3,Shape},
    members::Vector{String},
)::Handle{:array}
    (; handle, path), text = source, "{$(join(members, ", "))}"
    return makehandle(Handle{:array}, handle) do out
        @blocking zarrplan_array_create(
            handle::Handle, path::Cstring, datatype::Cstring, length(shape)::Csize_t,
            shape::Ptr{Int64}, chunks::Ptr{Int64}, shards::Ptr{Int64}, text::Cstring, out::Out,
        )
    end
end

function trycreate(@nospecialize(T::Type), like::Source, datatype::String)::Nothing
    source = opensource(MemoryStore(), like.path, copy(like.options))
    describe(createhandle(source, datatype, ([1], [1], Ptr{Int64}(0)), String[]), T, source)
    return
end
