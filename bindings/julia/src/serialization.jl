# Grids and selections are written as plain values, from which the library builds them again.

function Serialization.serialize(stream::AbstractSerializer, grid::Grid)
    sizes = fixedsizes(grid)
    chunking = Any[size < 0 ? chunkedges(grid, d) : size for (d, size) in enumerate(sizes)]
    Serialization.serialize_type(stream, typeof(grid))
    serialize(stream, (size(grid), chunking))
end

function Serialization.deserialize(stream::AbstractSerializer, ::Type{Grid{N}}) where {N}
    dims, chunking = deserialize(stream)
    all(chunks -> chunks isa Int, chunking) && return Grid(dims, Tuple(chunking))
    # Only metadata can say that a dimension varies although its edges are equal.
    list(items::Any) = "[$(join(items, ','))]"
    axis(size::Int) = string(size)
    axis(edges::Vector) = list(list(run) for run in edges)
    metadata = """{"zarr_format": 3, "node_type": "array", "shape": $(list(reverse(dims))),
        "data_type": "uint8", "fill_value": 0, "chunk_key_encoding": "default",
        "chunk_grid": {"name": "rectilinear", "configuration":
            {"kind": "inline", "chunk_shapes": $(list(map(axis, reverse(chunking))))}}}"""
    return closing(Grid, Layout(metadata))::Grid{N}
end

function Serialization.serialize(stream::AbstractSerializer, selection::Selection)
    maps = indexmaps(selection.transform)
    Serialization.serialize_type(stream, typeof(selection))
    serialize(stream, (size(selection), selection.transform.shape, maps))
end

function Serialization.deserialize(stream::AbstractSerializer, ::Type{Selection{N}}) where {N}
    dims, shape, maps = deserialize(stream)
    return Selection{N}(Transform(shape, maps), dims)
end
