"Shared by the handles of one partition, and compared with `===`."
const Identity = Base.RefValue{Nothing}

"""
    Row

One chunk that a selection touches.

- `index`: its number in the [`Partition`](@ref).
- `chunk`: its `CartesianIndex` in the grid.
- `indices`: the range of the array that it holds, in each dimension.
- `codecsize`: its size as stored, which may reach past the array's edge.
- `coverage`: `:partial` if some cell of it is not selected, `:full` if each is selected once, and
  `:repeated` if each is selected and some more than once. A writer need read only `:partial` ones.
- `inner`: whether it is a chunk inside another row, from which `chunk` and `indices` count.

A row is refused where one of another partition is needed, unless it has the same cells.
"""
struct Row{N}
    index::Int
    chunk::CartesianIndex{N}
    indices::NTuple{N,UnitRange{Int}}
    codecsize::Dims{N}
    coverage::Symbol
    inner::Bool
    owner::Union{Tuple{Identity,Handle{:partition}},Nothing}
end

Row{N}(index::Any, chunk::Any, indices::Any, codecsize::Any, coverage::Any) where {N} =
    Row{N}(index, chunk, indices, codecsize, coverage, false, nothing)
Row(index::Any, chunk::CartesianIndex{N}, indices::Any, codecsize::Any, coverage::Any) where {N} =
    Row{N}(index, chunk, indices, codecsize, coverage)

description(row::Row) = (row.index, row.chunk, row.indices, row.codecsize, row.coverage)

Base.:(==)(a::Row, b::Row) = description(a) == description(b)
Base.hash(row::Row, seed::UInt) = hash(description(row), hash(:Row, seed))
Base.show(io::IO, row::Row{N}) where {N} = print(io, "Row{", N, "}", description(row))
