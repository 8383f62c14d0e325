"""
Reads and writes Zarr arrays through the zarrplan C library.

A [`ZarrArray`](@ref) is an `AbstractArray` over a store. Below it, index a [`Grid`](@ref) as you
would an `Array` to get a [`Partition`](@ref), a vector of the touched chunks. With a
[`Copier`](@ref), [`gather!`](@ref) and [`scatter!`](@ref) move cells between decoded chunks and the
*request*, which is the result of the selection.

Indices count from 1. Dimensions are in the reverse of the order in Zarr metadata, so that a decoded
chunk is an ordinary column-major `Array`.

Tasks may share any object. The garbage collector frees them, or `close` frees those of the planner
at once, in any order; using a closed object throws an `ArgumentError`.
"""
module ZarrPlan

using Libdl
using LinearAlgebra: Adjoint, Transpose
using Serialization: Serialization, AbstractSerializer, deserialize, serialize

export Grid, chunkindices, chunksize, chunkedges, chunkranges, findchunk, resize
export Layout, chunkkey, chunkorder, shardlevels, innerchunksize
export Selection, Partition, Row, requestsize, subdivide
export Table, tables, column
export Copier, gather!, scatter!, pad!, runs, directindex
export Shard, slot, indexinfo, decodeindex, encodeindex, mergeranges
export ZarrPlanError
export ZarrArray, DirectoryStore, MemoryStore, Codec, fillvalue, readbatch, writebatch!
export ZarrGroup, createarray, creategroup
export Blocks, IndexMap, indexmaps, boundingbox, sourcecells, projection, decodeslot

include("library.jl")
include("errors.jl")
include("handle.jl")
include("convert.jl")
include("buffer.jl")

include("grid.jl")
include("indices.jl")
include("selectors.jl")
include("transform.jl")
include("linear.jl")
include("selection.jl")
include("maps.jl")
include("algebra.jl")
include("serialization.jl")
include("row.jl")
include("partition.jl")
include("layout.jl")
include("table.jl")
include("copier.jl")
include("move.jl")
include("ranges.jl")
include("shard.jl")

include("array/blocking.jl")
include("array/tasks.jl")
include("array/strings.jl")
include("array/stores.jl")
include("array/connection.jl")
include("array/codecs.jl")
include("array/source.jl")
include("array/stored.jl")
include("array/targets.jl")
include("array/array.jl")
include("array/indexing.jl")
include("array/whole.jl")
include("array/wrappers.jl")
include("array/copies.jl")
include("array/group.jl")
include("array/json.jl")
include("array/attributes.jl")
include("array/create.jl")
include("array/grow.jl")

include("precompile.jl")

end
