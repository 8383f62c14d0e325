# The gzip and zlib codecs, on the zlib that comes with Julia.

Base.@kwdef mutable struct ZStream
    next_in::Ptr{UInt8} = C_NULL
    avail_in::Cuint = 0
    total_in::Culong = 0
    next_out::Ptr{UInt8} = C_NULL
    avail_out::Cuint = 0
    total_out::Culong = 0
    msg::Ptr{UInt8} = C_NULL
    private::NTuple{4,Ptr{Cvoid}} = ntuple(_ -> C_NULL, 4)
    data_type::Cint = 0
    adler::Culong = 0
    reserved::Culong = 0
end

const Z_OK, Z_STREAM_END, Z_MEM_ERROR, Z_BUF_ERROR = Cint.((0, 1, -4, -5))
const Z_NO_FLUSH, Z_FINISH = Cint.((0, 4))
const Z_DEFLATED, Z_DEFAULT_LEVEL, Z_MEMORY_LEVEL, Z_DEFAULT_STRATEGY = Cint.((8, -1, 8, 0))

windowbits(codec::Deflate)::Cint = codec.gzip ? 15 + 16 : 15

function zlibfailure(stream::ZStream, status::Cint)::Exception
    status == Z_MEM_ERROR && return OutOfMemoryError()
    status == Z_BUF_ERROR && return ZarrPlanError(:parse, "the data is cut short")
    message = stream.msg == C_NULL ? "error $status" : unsafe_string(stream.msg)
    return ZarrPlanError(:parse, message)
end

"""
Runs `input` through a stream, with room for `capacity` bytes at first, and gives at most `limit`.
`step(left)` is told how much input is left beyond what the stream has, which counts in 32 bits.
"""
function pump(step::F, stream::ZStream, input::Vector{UInt8}, capacity::Int, limit::Int) where {F}
    output, taken, given = Vector{UInt8}(undef, capacity + 1), 0, 0
    while true
        given == length(output) && resize!(output, 2 * given)
        offered, room = min.((length(input) - taken, length(output) - given), 2^30)
        status = GC.@preserve input output begin
            stream.next_in, stream.avail_in = pointer(input) + taken, offered
            stream.next_out, stream.avail_out = pointer(output) + given, room
            step(length(input) - taken - offered)
        end
        taken, given = taken + offered - stream.avail_in, given + room - stream.avail_out
        given <= limit || throw(ZarrPlanError(:parse, "the data has more than $limit bytes"))
        status == Z_STREAM_END && return resize!(output, given)
        status == Z_OK || throw(zlibfailure(stream, status))
    end
end

function decode(codec::Deflate, bytes::Vector{UInt8}, ::String, size::Int)::Vector{UInt8}
    stream = ZStream()
    status = @ccall libz.inflateInit2_(
        stream::Ref{ZStream}, windowbits(codec)::Cint, "1"::Cstring, sizeof(ZStream)::Cint,
    )::Cint
    status == Z_OK || throw(zlibfailure(stream, status))
    # Deflate shrinks nothing by more than 1032 to 1, whatever the metadata claims.
    capacity = size < 0 ? 4 * length(bytes) : min(size, 1032 * length(bytes))
    try
        return pump(stream, bytes, capacity, size < 0 ? typemax(Int) : size) do left
            result = @ccall libz.inflate(stream::Ref{ZStream}, Z_NO_FLUSH::Cint)::Cint
            anothermember = result == Z_STREAM_END && codec.gzip && left + stream.avail_in > 0
            anothermember ? @ccall(libz.inflateReset(stream::Ref{ZStream})::Cint) : result
        end
    finally
        @ccall libz.inflateEnd(stream::Ref{ZStream})::Cint
    end
end

function encode(codec::Deflate, bytes::Vector{UInt8}, configuration::String)::Vector{UInt8}
    stream, given = ZStream(), match(r"\"level\"\s*:\s*(\d)\b", configuration)
    level = isnothing(given) ? Z_DEFAULT_LEVEL : parse(Cint, given[1])
    status = @ccall libz.deflateInit2_(
        stream::Ref{ZStream}, level::Cint, Z_DEFLATED::Cint, windowbits(codec)::Cint,
        Z_MEMORY_LEVEL::Cint, Z_DEFAULT_STRATEGY::Cint, "1"::Cstring, sizeof(ZStream)::Cint,
    )::Cint
    status == Z_OK || throw(zlibfailure(stream, status))
    try
        # The copy drops the spare room, which a store might keep.
        return copy(pump(stream, bytes, length(bytes) ÷ 2 + 64, typemax(Int)) do left
            flush = left > 0 ? Z_NO_FLUSH : Z_FINISH
            @ccall libz.deflate(stream::Ref{ZStream}, flush::Cint)::Cint
        end)
    finally
        @ccall libz.deflateEnd(stream::Ref{ZStream})::Cint
    end
end
