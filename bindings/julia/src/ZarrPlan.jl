"""
Tells which chunks of a chunked array a selection touches, which cells of each, and where they land
in the result; and moves those cells. It binds the zarrplan C library.

Index a [`Grid`](@ref) as you would an `Array` to get a [`Partition`](@ref), a vector of the touched
chunks. With a [`Copier`](@ref), [`gather!`](@ref) and [`scatter!`](@ref) move cells between decoded
chunks and the *request*, which is the result of the selection.

Indices count from 1. Dimensions are in the reverse of the order in Zarr metadata, so that a decoded
chunk is an ordinary column-major `Array`.

Objects are immutable, and tasks may share them. The garbage collector frees them, or `close` does
so at once, in any order; using a closed object throws an `ArgumentError`.
"""
module ZarrPlan

using Libdl

export Grid, chunkindices, chunksize, chunkedges, chunkranges, findchunk, resize
export Layout, chunkkey, chunkorder, shardlevels, innerchunksize
export Selection, Partition, Row, requestsize, subdivide
export Table, tables, column
export Copier, gather!, scatter!, pad!, runs, directindex
export Shard, slot, indexinfo, decodeindex, encodeindex, mergeranges
export ZarrPlanError

include("library.jl")
include("errors.jl")
include("handle.jl")
include("convert.jl")
include("grid.jl")
include("selectors.jl")
include("selection.jl")
include("partition.jl")
include("layout.jl")
include("table.jl")
include("copier.jl")
include("move.jl")
include("ranges.jl")
include("shard.jl")

end
