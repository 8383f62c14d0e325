# Times a ZarrArray of uncompressed chunks in memory beside an Array with the same cells.
#
#     julia --project bench/run.jl [EDGE CHUNK]
#
# The array is EDGE^3 of Float32 in chunks of CHUNK^3: by default 256^3 in chunks of 32^3. Each
# figure is the least of interleaved rounds.

using Printf, Random, ZarrPlan

const ROUNDS = 15

"The least seconds of each function. Results that pile up would time the system's page faults."
function race(functions::Function...)::Vector{Float64}
    least = fill(Inf, length(functions))
    for _ in 1:ROUNDS, (i, f) in enumerate(functions)
        GC.gc(false)
        least[i] = min(least[i], @elapsed f())
    end
    return least
end

columns((ours, base)::Vector{Float64})::String = @sprintf("%.2f | %.2f", 1e3ours, ours / base)

function compare(stored::ZarrArray, plain::Array, range::UnitRange{Int})::Nothing
    box = (range, range, range)
    values = plain[box...]
    stored[box...] == values || error("a box reads wrong cells")
    read = race(() -> stored[box...], () -> plain[box...])
    values .+= 1
    write = race(() -> stored[box...] = values, () -> plain[box...] = values)
    Array(stored) == plain || error("a box writes wrong cells")
    println("| $range | $(columns(read)) | $(columns(write)) |")
end

readcells(array::AbstractArray, cells::Vector) = sum(cell -> array[cell], cells)
writecells(array::AbstractArray, cells::Vector) = foreach(cell -> array[cell] = 1, cells)

function main(edge::Int = 256, chunk::Int = 32)::Nothing
    plain, chunks = rand(Xoshiro(0), Float32, edge, edge, edge), (chunk, chunk, chunk)
    encoding = """[{"name": "bytes", "configuration": {"endian": "little"}}]"""
    inmemory(shards::Any) =
        copyto!(createarray(Float32, MemoryStore(), size(plain); chunks, shards, encoding), plain)
    stored, sharded = inmemory(nothing), inmemory(4 .* chunks)
    cells = rand(Xoshiro(2), CartesianIndices(plain), 2000)
    readcells(stored, cells) == readcells(sharded, cells) == readcells(plain, cells) ||
        error("single cells are wrong")

    println("| Box | Read, ms | Times Base's | Write, ms | Times Base's |\n|---|---|---|---|---|")
    for range in (1:edge, (edge ÷ 4 + 1):(3edge ÷ 4), 11:min(110, edge))
        compare(stored, plain, range)
    end
    seconds = race(
        () -> readcells(stored, cells), () -> readcells(sharded, cells),
        () -> writecells(stored, cells),
    )
    read, shard, write = 1e6seconds / length(cells)
    @printf("\nOne cell, µs: read %.2f, read from a shard %.2f, write %.2f\n", read, shard, write)
end

main(parse.(Int, ARGS)...)
