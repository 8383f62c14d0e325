# Times a ZarrArray of uncompressed chunks in memory beside an Array with the same cells.
#
#     julia --project bench/run.jl [EDGE CHUNK [PATTERN]]
#
# The array is EDGE^3 Float32 in chunks of CHUNK^3. Each figure is the least of interleaved rounds.

using Printf, Random, ZarrPlan

const ROUNDS = 7
const ROUND_SECONDS = 0.002

function inmemory(cells::Array{Float32,3}, chunk::Int; sharded::Bool = false)::ZarrArray
    bytes = """{"name": "bytes", "configuration": {"endian": "little"}}"""
    shard = """{"name": "sharding_indexed", "configuration": {"chunk_shape": $(fill(chunk, 3)),
        "codecs": [$bytes], "index_codecs": [$bytes, {"name": "crc32c"}]}}"""
    metadata = """{"zarr_format": 3, "node_type": "array", "shape": $([reverse(size(cells))...]),
        "data_type": "float32", "fill_value": 0, "chunk_key_encoding": {"name": "default"},
        "chunk_grid": {"name": "regular",
            "configuration": {"chunk_shape": $(fill(sharded ? 4chunk : chunk, 3))}},
        "codecs": [$(sharded ? shard : bytes)]}"""
    return copyto!(ZarrArray(MemoryStore("zarr.json" => metadata)), cells)
end

"The least seconds of each function. Results that pile up would time the system's page faults."
function race(functions::Function...)::Vector{Float64}
    least = fill(Inf, length(functions))
    for _ in 1:ROUNDS, (i, f) in enumerate(functions)
        GC.gc(false)
        spent = 0.0
        while spent < ROUND_SECONDS
            seconds = @elapsed f()
            least[i], spent = min(least[i], seconds), spent + seconds
        end
    end
    return least
end

function forms(n::Int)::Vector{Pair{String,Tuple}}
    rng, total = Xoshiro(1), n^3
    half, mask = (n ÷ 4 + 1):(3n ÷ 4), bitrand(rng, n, n, n)
    pick() = rand(rng, 1:n, n ÷ 2)
    return [
        "all" => (:, :, :),
        "box" => (half, half, half),
        "steps" => (1:2:n, 1:3:n, 1:2:n),
        "reversed" => (n:-1:1, :, :),
        "plane across dimension 1" => (n ÷ 2, :, :),
        "plane across dimension 3" => (:, :, n ÷ 2),
        "vectors" => (pick(), pick(), pick()),
        "vector of ranges" => ([i:(i + 9) for i in 1:16:(n - 9)], :, :),
        "mask of one dimension" => (:, bitrand(rng, n), :),
        "mask of two dimensions" => (bitrand(rng, n, n), :),
        "BitArray, 50%" => (mask,),
        "BitArray, 1%" => (rand(rng, Float32, n, n, n) .< 0.01,),
        "Array{Bool}, 50%" => (Array(mask),),
        "points" => (rand(rng, CartesianIndices((n, n, n)), total ÷ 16),),
        "linear, all" => (:,),
        "linear range" => (1000:(total - 1000),),
        "linear range, step 7" => (1:7:total,),
        "linear vector" => (rand(rng, 1:total, total ÷ 16),),
    ]
end

# Base has no vectors of ranges.
forbase(index::Any) = index
forbase(ranges::Vector{UnitRange{Int}}) = reduce(vcat, ranges)

columns((ours, base)::Vector{Float64})::String = @sprintf("%.2f | %.2f", 1e3ours, ours / base)

function compare(name::String, stored::ZarrArray, plain::Array, indices::Tuple)::Nothing
    same = map(forbase, indices)
    values = plain[same...]
    stored[indices...] == values || error("$name reads wrong cells")
    read = race(() -> stored[indices...], () -> plain[same...])
    values .+= 1
    write = race(() -> stored[indices...] = values, () -> plain[same...] = values)
    Array(stored) == plain || error("$name writes wrong cells")
    println("| $name | $(columns(read)) | $(columns(write)) |")
end

readcells(array::AbstractArray, cells::Vector) = sum(cell -> array[cell], cells)
writecells(array::AbstractArray, cells::Vector) = foreach(cell -> array[cell] = 1, cells)

function main(edge::Int, chunk::Int, pattern::Regex)::Nothing
    plain = rand(Xoshiro(0), Float32, edge, edge, edge)
    stored = inmemory(plain, chunk)
    println("| Index | Read, ms | Times Base's | Write, ms | Times Base's |\n|---|---|---|---|---|")
    for (name, indices) in forms(edge)
        contains(name, pattern) && compare(name, stored, plain, indices)
    end
    if contains("collect(view)", pattern)
        inner(array::AbstractArray) = collect(view(array, 2:(edge - 1), 2:(edge - 1), 2:2:edge))
        inner(stored) == inner(plain) || error("a view has wrong cells")
        read = race(() -> inner(stored), () -> inner(plain))
        println("| collect(view) | $(columns(read)) | | |")
    end
    contains("one cell", pattern) || return
    cells = rand(Xoshiro(2), CartesianIndices(plain), 10_000)
    sharded = inmemory(plain, chunk; sharded = true)
    readcells(stored, cells) == readcells(sharded, cells) == readcells(plain, cells) ||
        error("single cells are wrong")
    seconds = race(
        () -> readcells(stored, cells), () -> readcells(sharded, cells),
        () -> writecells(stored, cells),
    )
    read, shard, write = 1e6seconds / length(cells)
    @printf("\nOne cell, µs: read %.2f, read from a shard %.2f, write %.2f\n", read, shard, write)
end

main(parse(Int, get(ARGS, 1, "256")), parse(Int, get(ARGS, 2, "32")), Regex(get(ARGS, 3, "")))
