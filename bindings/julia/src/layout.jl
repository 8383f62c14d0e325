"""
    Layout(metadata)

What an array's `zarr.json` or `.zarray` says about addressing: its [`Grid`](@ref), its
[`chunkkey`](@ref)s, its [`chunkorder`](@ref) and its shards. `metadata` is the file's contents, as
a string or bytes.
"""
struct Layout
    handle::Handle{:layout}
end

function Layout(metadata::AbstractString)
    text = String(metadata)
    handle = makehandle(Handle{:layout}) do out
        @library zarrplan_layout_from_json(text::Ptr{UInt8}, sizeof(text)::Csize_t, out::Out)
    end
    return Layout(handle)
end

# String would empty the caller's vector.
Layout(metadata::AbstractVector{UInt8}) = Layout(String(collect(metadata)))

Grid(layout::Layout) =
    makegrid(out -> @library(zarrplan_layout_grid(layout.handle::Handle, out::Out)))

"""
    chunkkey(layout, chunk::CartesianIndex)
    chunkkey(layout, row)

The key of a stored object, relative to the array: `"c/1/23"` for `CartesianIndex(24, 2)`.
"""
function chunkkey(layout::Layout, chunk::CartesianIndex{N})::String where {N}
    coordinates, size = toaxes(chunk), Ref{Csize_t}()
    write!(buffer::Vector{UInt8}) = @library zarrplan_layout_chunk_key(
        layout.handle::Handle, N::Csize_t, coordinates::Ptr{Int64},
        buffer::Ptr{UInt8}, length(buffer)::Csize_t, size::Ref{Csize_t},
    )
    write!(UInt8[])
    key = zeros(UInt8, size[] + 1)
    write!(key)
    return String(resize!(key, size[]))
end

chunkkey(layout::Layout, row::Row)::String = chunkkey(layout, row.chunk)

"""
    chunkorder(layout)

The dimensions of an innermost decoded chunk from fastest to slowest, for a [`Copier`](@ref). It is
`(1, 2, ...)` unless the metadata asks for F order or a transpose.
"""
function chunkorder(layout::Layout)::Dims
    order = zeros(Int64, closing(ndims, Grid(layout)))
    @library zarrplan_layout_chunk_order(
        layout.handle::Handle, length(order)::Csize_t, order::Ptr{Int64},
    )
    return todims(length(order) .- order)
end

"""
    shardlevels(layout)

How deeply shards are nested: 0 for an array without them.
"""
shardlevels(layout::Layout)::Int =
    @library zarrplan_layout_shard_levels(layout.handle::Handle)::Csize_t

"""
    innerchunksize(layout; level = 1)

The size of the chunks inside a shard, where level 1 is the outermost.
"""
function innerchunksize(layout::Layout; level::Integer = 1)::Dims
    checkbounds(1:shardlevels(layout), level)
    shape = zeros(Int64, closing(ndims, Grid(layout)))
    @library zarrplan_layout_inner_chunk_shape(
        layout.handle::Handle, (level - 1)::Csize_t, length(shape)::Csize_t, shape::Ptr{Int64},
    )
    return todims(shape)
end

Base.close(layout::Layout) = close(layout.handle)
Base.broadcastable(layout::Layout) = Ref(layout)
Base.show(io::IO, ::Layout) = print(io, "Layout")
