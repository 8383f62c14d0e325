"""
    Grid(dims, chunkdims)
    Grid(dims, edges)
    Grid(layout)

Divides an array of size `dims` into chunks. With `edges`, chunks vary in size: each dimension has a
vector of sizes and `size => count` pairs, which add up to at least its length.

`grid[indices...]` is the [`Partition`](@ref) of those indices. They mean what they do for an
`Array`, and a bad one throws a `BoundsError`. Grids compare, hash and serialize by value.

```julia
Grid((100, 60), (10, 25))[end:-3:1, [7, 2]]
Grid((100, 60), ([10 => 4, 60], [30, 30]))
```
"""
struct Grid{N}
    handle::Handle{:grid}
    size::Dims{N}
    chunkcounts::Dims{N}
end

makegrid(create::Function)::Grid = Grid(makehandle(create, Handle{:grid}))
makegrid(create::Function, rank::Val)::Grid = Grid(makehandle(create, Handle{:grid}), rank)

Grid(handle::Handle{:grid}) =
    Grid(handle, Val(Int(@library zarrplan_grid_rank(handle::Handle)::Csize_t)))

function Grid(handle::Handle{:grid}, ::Val{N})::Grid{N} where {N}
    shape, counts = zeros(Int64, N), zeros(Int64, N)
    @library zarrplan_grid_shape(handle::Handle, N::Csize_t, shape::Ptr{Int64}, counts::Ptr{Int64})
    return Grid{N}(handle, todims(shape, Val(N)), todims(counts, Val(N)))
end

function Grid(dims::NTuple{N,Integer}, chunkdims::Integers)::Grid{N} where {N}
    checkrank("chunkdims", chunkdims, N)
    return makegrid(Val(N)) do out
        @library zarrplan_grid_create(
            N::Csize_t, toaxes(dims)::Ptr{Int64}, toaxes(chunkdims)::Ptr{Int64}, out::Out,
        )
    end
end

edgerun(edge::Integer)::Pair{Int64,Int64} = edge => 1
edgerun(run::Pair{<:Integer,<:Integer})::Pair{Int64,Int64} = run

function Grid(
    dims::NTuple{N,Integer}, edges::Tuple{AbstractVector,Vararg{AbstractVector}},
)::Grid{N} where {N}
    checkrank("edges", edges, N)
    axisruns = [Pair{Int64,Int64}[edgerun(edge) for edge in axis] for axis in reverse(edges)]
    counts, allruns = Csize_t.(length.(axisruns)), reduce(vcat, axisruns)
    return makegrid(Val(N)) do out
        @library zarrplan_grid_create_rectilinear(
            N::Csize_t, toaxes(dims)::Ptr{Int64}, counts::Ptr{Csize_t},
            first.(allruns)::Ptr{Int64}, last.(allruns)::Ptr{Int64}, out::Out,
        )
    end
end

"""
    resize(grid, dims)

The grid of the same array with another size.
"""
function resize(grid::Grid{N}, dims::Integers)::Grid{N} where {N}
    return makegrid(Val(N)) do out
        @library zarrplan_grid_resize(
            grid.handle::Handle, length(dims)::Csize_t, toaxes(dims)::Ptr{Int64}, out::Out,
        )
    end
end

"""
    chunkindices(grid)

The `CartesianIndices` of the grid's chunks.
"""
chunkindices(grid::Grid)::CartesianIndices = CartesianIndices(grid.chunkcounts)

"""
    chunksize(grid)

The size of a regular grid's chunks, or `nothing` if they vary: see [`chunkedges`](@ref).
"""
function chunksize(grid::Grid{N})::Union{Dims{N},Nothing} where {N}
    sizes = fixedsizes(grid)
    return any(<(0), sizes) ? nothing : sizes
end

"The chunk size of each dimension, or -1 where it varies."
function fixedsizes(grid::Grid{N})::Dims{N} where {N}
    shape = zeros(Int64, N)
    @library zarrplan_grid_chunk_shape(grid.handle::Handle, N::Csize_t, shape::Ptr{Int64})
    return todims(shape, Val(N))
end

"""
    chunkedges(grid, d)

The chunk sizes along dimension `d`, as `size => count` pairs.
"""
function chunkedges(grid::Grid{N}, d::Integer)::Vector{Pair{Int64,Int64}} where {N}
    checkbounds(1:N, d)
    count = Ref{Csize_t}()
    read!(edges::Vector{Int64}, repeats::Vector{Int64}) = @library zarrplan_grid_axis_runs(
        grid.handle::Handle, (N - d)::Csize_t, edges::Ptr{Int64}, repeats::Ptr{Int64},
        length(edges)::Csize_t, count::Ref{Csize_t},
    )
    read!(Int64[], Int64[])
    edges, repeats = zeros(Int64, count[]), zeros(Int64, count[])
    read!(edges, repeats)
    return edges .=> repeats
end

"""
    findchunk(grid, cell::CartesianIndex)

The `CartesianIndex` of the chunk that holds a cell.
"""
function findchunk(grid::Grid, cell::CartesianIndex{N})::CartesianIndex{N} where {N}
    chunk = zeros(Int64, N)
    @library zarrplan_grid_find_chunk(
        grid.handle::Handle, N::Csize_t, toaxes(cell)::Ptr{Int64}, chunk::Ptr{Int64},
    )
    return CartesianIndex(todims(chunk, Val(N)) .+ 1)
end

"""
    chunkranges(grid, chunk::CartesianIndex)

The range of the array that a chunk holds, in each dimension.
"""
function chunkranges(grid::Grid, chunk::CartesianIndex{N})::NTuple{N,UnitRange{Int}} where {N}
    (; start, extent) = chunkspec(grid, chunk)
    return map(torange, start, extent)
end

function chunkspec(grid::Grid, chunk::CartesianIndex{N}) where {N}
    start, extent, stored = zeros(Int64, N), zeros(Int64, N), zeros(Int64, N)
    @library zarrplan_grid_chunk_spec(
        grid.handle::Handle, N::Csize_t, toaxes(chunk)::Ptr{Int64},
        start::Ptr{Int64}, extent::Ptr{Int64}, stored::Ptr{Int64},
    )
    return map(values -> todims(values, Val(N)), (; start, extent, stored))
end

Base.:(==)(a::Grid, b::Grid) =
    @library(zarrplan_grid_equal(a.handle::Handle, b.handle::Handle)::Int32) == 1

Base.hash(grid::Grid, seed::UInt) =
    hash(@library(zarrplan_grid_hash(grid.handle::Handle)::UInt64), seed)

Base.close(grid::Grid) = close(grid.handle)

Base.show(io::IO, grid::Grid) =
    print(io, sizetext(grid.size), " Grid of ", sizetext(grid.chunkcounts), " chunks")

function Base.show(io::IO, ::MIME"text/plain", grid::Grid)
    show(io, grid)
    isopen(grid.handle) || return
    for d in 1:ndims(grid)
        edges = chunkedges(grid, d)
        print(io, "\n  ", d, ": ", join(Iterators.take(edges, 8), ", "))
        length(edges) > 8 && print(io, ", …")
    end
end
