# Compiling for every rank and kind of index would take longer than the tests.
@nospecialize

numbered(dims) = reshape(collect(1:prod(dims)), dims)

"A row's decoded chunk of `array`, with -1 past the edge."
function chunkof(array, row)
    chunk = fill(-1, row.codecsize)
    copyto!(view(chunk, Base.OneTo.(length.(row.indices))...), view(array, row.indices...))
    return chunk
end

"Gathers a partition of `array`, calling `between` after each step."
function readall(array, partition; between = () -> nothing)
    between()
    request = fill(0, requestsize(partition))
    copier = Copier(partition, request)
    for row in partition
        between()
        gather!(request, copier, row, chunkof(array, row))
    end
    return request
end

"What Base gives, as an array even for one cell."
function expected(array, indices...)
    if VERSION < v"1.12" # Base in 1.10 refuses a matrix mask that follows an integer
        indices = map(i -> i isa AbstractMatrix{Bool} ? findall(i) : i, indices)
    end
    result = array[indices...]
    return result isa AbstractArray ? result : fill(result)
end

@specialize

const BYTES = """{"name": "bytes", "configuration": {"endian": "little"}}"""

v3(shape, chunkshape, codecs = BYTES; type = "uint8", fill = 0) = """{"zarr_format": 3,
    "node_type": "array", "shape": $shape, "data_type": "$type", "fill_value": $fill,
    "chunk_key_encoding": {"name": "default"},
    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": $chunkshape}},
    "codecs": [$codecs]}"""

sharding(inner, codec = BYTES; location = "end") = """{"name": "sharding_indexed", "configuration":
    {"chunk_shape": $inner, "codecs": [$codec], "index_location": "$location",
     "index_codecs": [$BYTES, {"name": "crc32c"}]}}"""

"A store of its own kind, which notes what it is asked for."
struct Recorder
    inner::MemoryStore
    fetched::Vector{String}
    stored::Vector{String}
end

Recorder(metadata::String) = Recorder(MemoryStore("zarr.json" => metadata), [], [])

ZarrPlan.getobject(store::Recorder, key) =
    (push!(store.fetched, key); ZarrPlan.getobject(store.inner, key))
ZarrPlan.putobject!(store::Recorder, key::String, bytes) =
    (push!(store.stored, key); ZarrPlan.putobject!(store.inner, key, bytes))
ZarrPlan.deleteobject!(store::Recorder, key::String) = ZarrPlan.deleteobject!(store.inner, key)

"An empty array of `Int64` in memory, of the Julia size `dims`."
function inmemory(dims, chunks, codecs = BYTES; options...)
    metadata = v3([reverse(dims)...], [reverse(chunks)...], codecs; type = "int64", fill = -1)
    return ZarrArray(MemoryStore("zarr.json" => metadata); options...)
end

const COUNTED = """$BYTES, {"name": "counted"}"""

"The codecs for `COUNTED`, and how often they have decoded and encoded."
function counting()
    counts = [0, 0]
    coder(i) = (bytes, _) -> (counts[i] += 1; bytes)
    return ["counted" => Codec(coder(1), coder(2))], counts
end
