"""
    Layout(metadata)

What an array's `zarr.json` or `.zarray` says about addressing: its [`Grid`](@ref), its
[`chunkkey`](@ref)s, its [`chunkorder`](@ref) and its shards. `metadata` is the file's contents, as
a string or bytes.
"""
struct Layout
    handle::Handle{:layout}
    grid::Grid
end

function Layout(metadata::AbstractString)
    text = String(metadata)
    handle = makehandle(Handle{:layout}) do out
        @library zarrplan_layout_from_json(text::Ptr{UInt8}, sizeof(text)::Csize_t, out::Out)
    end
    return Layout(handle, Grid(handle))
end

# String would empty the caller's vector.
Layout(metadata::AbstractVector{UInt8}) = Layout(String(collect(metadata)))

Grid(layout::Layout) = Grid(layout.handle)
Grid(layout::Handle{:layout}) =
    makegrid(out -> @library(zarrplan_layout_grid(layout::Handle, out::Out)))

"""
    chunkkey(layout, chunk::CartesianIndex)
    chunkkey(layout, row)

The key of a stored object, relative to the array: `"c/1/23"` for `CartesianIndex(24, 2)`.
A row of another grid is refused, and so is one of a shard or from [`subdivide`](@ref): an inner
chunk has no key of its own.
"""
function chunkkey(layout::Layout, chunk::CartesianIndex{N})::String where {N}
    return readtext() do buffer, capacity, size
        @library zarrplan_layout_chunk_key(
            layout.handle::Handle, N::Csize_t, toaxes(chunk)::Ptr{Int64},
            buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
        )
    end
end

function chunkkey(layout::Layout, row::Row)::String
    row.inner && throw(ArgumentError("an inner chunk has no key: use the row of its shard"))
    key = chunkkey(layout, row.chunk)
    ongrid(row, layout.grid) || throw(ArgumentError("the row is not of the layout's grid"))
    return key
end

"Whether the chunk lies where the grid has it. The array may have been resized since."
function ongrid(row::Row, grid::Grid)::Bool
    row.chunk in chunkindices(grid) || return true
    (; start, stored) = chunkspec(grid, row.chunk)
    return first.(row.indices) == start .+ 1 && row.codecsize == stored
end

"""
    chunkorder(layout)

The dimensions of an innermost decoded chunk from fastest to slowest, for a [`Copier`](@ref). It is
`(1, 2, ...)` unless the metadata asks for F order or a transpose.
"""
function chunkorder(layout::Layout)::Dims
    order = zeros(Int64, ndims(layout.grid))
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
    shape = zeros(Int64, ndims(layout.grid))
    @library zarrplan_layout_inner_chunk_shape(
        layout.handle::Handle, (level - 1)::Csize_t, length(shape)::Csize_t, shape::Ptr{Int64},
    )
    return todims(shape)
end

Base.close(layout::Layout) = (close(layout.grid); close(layout.handle))
Base.broadcastable(layout::Layout) = Ref(layout)
Base.show(io::IO, ::Layout) = print(io, "Layout")
