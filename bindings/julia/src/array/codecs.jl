"""
    Codec(decode, encode = nothing)

A codec for the `codecs` of a [`ZarrArray`](@ref). Both functions take `(bytes, configuration)` and
return bytes. `bytes` is a `Vector{UInt8}` that they may change, and `configuration` is the codec's
JSON object as text. Without `encode`, the array can only be read.

```julia
using CodecZstd
zstd = Codec((bytes, _) -> transcode(ZstdDecompressor, bytes),
             (bytes, _) -> transcode(ZstdCompressor, bytes))
ZarrArray("image.zarr"; codecs = Dict("zstd" => zstd))
```
"""
struct Codec
    decode::Any
    encode::Any
end

Codec(decode::Any) = Codec(decode, nothing)

"The codec of `crc32c`."
struct Checksum end

"The codec of `gzip`, or of `zlib`."
struct Deflate
    gzip::Bool
end

const STANDARD_CODECS = Dict(
    "crc32c" => Checksum(), "gzip" => Deflate(true), "zlib" => Deflate(false),
    "numcodecs.crc32c" => Checksum(), "numcodecs.gzip" => Deflate(true),
    "numcodecs.zlib" => Deflate(false),
)

"One codec of an array."
struct Stage
    name::String
    configuration::String
    codec::Union{Codec,Checksum,Deflate}
end

function findcodec(name::String, codecs::Dict{String,Codec})
    haskey(codecs, name) && return codecs[name]
    haskey(STANDARD_CODECS, name) && return STANDARD_CODECS[name]
    throw(ZarrPlanError(
        :unsupported, "unknown codec \"$name\": pass codecs = Dict(\"$name\" => Codec(...))",
    ))
end

"Undoes a level's codecs, in a new vector. `size` is that of the result, or -1 if it is not known."
function decode(stages::Vector{Stage}, encoded::Bytes, size::Int, key::String)::Vector{UInt8}
    bytes = tovector(encoded)
    for i in reverse(eachindex(stages))
        (; name, configuration, codec) = stages[i]
        try
            bytes = decode(codec, bytes, configuration, i == 1 ? size : -1)::Vector{UInt8}
        catch e
            e isa ZarrPlanError || rethrow()
            throw(ZarrPlanError(e.status, "$key: $name: $(e.msg)"))
        end
    end
    return bytes
end

function encode(stages::Vector{Stage}, bytes::Vector{UInt8})::Vector{UInt8}
    for (; configuration, codec) in stages
        bytes = encode(codec, bytes, configuration)::Vector{UInt8}
    end
    return bytes
end

decode(codec::Codec, bytes::Vector{UInt8}, configuration::String, ::Int)::Vector{UInt8} =
    codec.decode(bytes, configuration)

encode(codec::Codec, bytes::Vector{UInt8}, configuration::String)::Vector{UInt8} =
    codec.encode(bytes, configuration)

checksum(bytes::Vector{UInt8})::Vector{UInt8} = reinterpret(UInt8, [htol(crc32c(bytes))])

# Only numcodecs has this setting.
checksumleads(configuration::String)::Bool =
    contains(configuration, r"\"location\"\s*:\s*\"start\"")

function decode(::Checksum, bytes::Vector{UInt8}, configuration::String, ::Int)::Vector{UInt8}
    length(bytes) >= 4 || throw(ZarrPlanError(:parse, "the checksum is cut short"))
    stored = splice!(bytes, torange(checksumleads(configuration) ? 0 : length(bytes) - 4, 4))
    stored == checksum(bytes) || throw(ZarrPlanError(:parse, "the checksum does not match"))
    return bytes
end

encode(::Checksum, bytes::Vector{UInt8}, configuration::String)::Vector{UInt8} =
    checksumleads(configuration) ? [checksum(bytes); bytes] : [bytes; checksum(bytes)]
