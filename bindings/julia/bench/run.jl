# Times a ZarrArray of uncompressed chunks in memory beside an Array with the same cells.
#
#     julia --project bench/run.jl [EDGE CHUNK [PATTERN [RANK [TYPE]]]]
#
# The array is EDGE^RANK in chunks of CHUNK^RANK: by default 256^3 of "float32" in chunks of 32^3.
# Each figure is the least of interleaved rounds.

using Printf, Random, ZarrPlan

const ROUNDS = 7
const ROUND_SECONDS = 0.002

function inmemory(cells::Array{T,N}, chunk::Int; sharded::Bool = false)::ZarrArray where {T,N}
    bytes = """{"name": "bytes", "configuration": {"endian": "little"}}"""
    shard = """{"name": "sharding_indexed", "configuration": {"chunk_shape": $(fill(chunk, N)),
        "codecs": [$bytes], "index_codecs": [$bytes, {"name": "crc32c"}]}}"""
    metadata = """{"zarr_format": 3, "node_type": "array", "shape": $([reverse(size(cells))...]),
        "data_type": "$(lowercase(string(T)))", "fill_value": 0,
        "chunk_key_encoding": {"name": "default"},
        "chunk_grid": {"name": "regular",
            "configuration": {"chunk_shape": $(fill(sharded ? 4chunk : chunk, N))}},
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

function forms(dims::Dims{N})::Vector{Pair{String,Tuple}} where {N}
    rng, n, total = Xoshiro(1), first(dims), prod(dims)
    half, mask = (n ÷ 4 + 1):(3n ÷ 4), bitrand(rng, dims)
    # Some indices from dimension `d` on, and colons for the others.
    from(d::Int, some...) = ntuple(i -> get(some, i - d + 1, :), N)
    all = [
        "all" => from(1),
        "box" => map(_ -> half, dims),
        "steps" => ntuple(d -> 1:(3 - d % 2):n, N),
        "reversed" => from(1, n:-1:1),
        "plane across dimension 1" => from(1, n ÷ 2),
        "plane across dimension $N" => from(N, n ÷ 2),
        "vectors" => map(_ -> rand(rng, 1:n, n ÷ 2), dims),
        "vector of ranges" => from(1, [i:(i + 9) for i in 1:16:(n - 9)]),
        "mask of one dimension" => from(min(2, N), bitrand(rng, n)),
        "mask of two dimensions" => N > 2 ? Base.front(from(1, bitrand(rng, n, n))) : (),
        "BitArray, 50%" => (mask,),
        "BitArray, 1%" => (rand(rng, Float32, dims) .< 0.01,),
        "Array{Bool}, 50%" => (Array(mask),),
        "points" => (rand(rng, CartesianIndices(dims), total ÷ 16),),
        "linear, all" => (:,),
        "linear range" => (1000:(total - 1000),),
        "linear range, step 7" => (1:7:total,),
        "linear vector" => (rand(rng, 1:total, total ÷ 16),),
    ]
    return filter(form -> !(last(form) isa Tuple{Vararg{Int}}), all)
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
    values .+= one(eltype(values))
    write = race(() -> stored[indices...] = values, () -> plain[same...] = values)
    Array(stored) == plain || error("$name writes wrong cells")
    println("| $name | $(columns(read)) | $(columns(write)) |")
end

readcells(array::AbstractArray, cells::Vector) = sum(cell -> array[cell], cells)
writecells(array::AbstractArray, cells::Vector) = foreach(cell -> array[cell] = 1, cells)

function main(edge::Int, chunk::Int, pattern::Regex, rank::Int, type::DataType)::Nothing
    plain = rand(Xoshiro(0), type, ntuple(_ -> edge, rank))
    stored = inmemory(plain, chunk)
    println("| Index | Read, ms | Times Base's | Write, ms | Times Base's |\n|---|---|---|---|---|")
    for (name, indices) in forms(size(plain))
        contains(name, pattern) && compare(name, stored, plain, indices)
    end
    if contains("collect(view)", pattern)
        ranges = ntuple(d -> d < rank ? (2:(edge - 1)) : (2:2:edge), rank)
        inner(array::AbstractArray) = collect(view(array, ranges...))
        inner(stored) == inner(plain) || error("a view has wrong cells")
        read = race(() -> inner(stored), () -> inner(plain))
        println("| collect(view) | $(columns(read)) | | |")
    end
    if contains("small box", pattern)
        box = ntuple(_ -> 2:5, rank)
        values = plain[box...]
        read, write = 1e6race(() -> stored[box...], () -> stored[box...] = values)
        @printf("\nA box of 4^%d, µs: read %.1f, write %.1f\n", rank, read, write)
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

number(place::Int, default::String)::Int = parse(Int, get(ARGS, place, default))

main(
    number(1, "256"), number(2, "32"), Regex(get(ARGS, 3, "")), number(4, "3"),
    ZarrPlan.ELEMENT_TYPES[get(ARGS, 5, "float32")],
)
