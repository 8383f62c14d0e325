# The loop of a write: make each part anew from its old bytes, and store or delete it.

const PART_CHUNK = Int32(1)
const SEGMENT_OLD, SEGMENT_INDEX = -1, -2

struct CPart
    kind::Int32
    needs_old::Int32
    level::Csize_t
    offset::Int64
    size::Int64
    chunk_size::Int64
    index_offset::Int64
    index_size::Int64
end

struct CSegment
    source::Int64
    offset::Int64
    size::Int64
end

"One part of a write handle."
struct Part
    write::Ptr{Cvoid}
    number::Int64
    info::CPart
end

function Part(write::Ptr{Cvoid}, number::Int64)
    out = Ref{CPart}()
    @library zarrplan_write_part(write::Ptr{Cvoid}, number::Int64, out::Ref{CPart})
    return Part(write, number, out[])
end

partcount(write::Ptr{Cvoid})::Int64 = @library zarrplan_write_part_count(write::Ptr{Cvoid})::Int64

function writetargets(source::Source, targets::Vector{Target}, request::Buffer)::Nothing
    for stages in source.stages, (; name, codec) in stages
        codec isa Codec && isnothing(codec.encode) &&
            throw(ZarrPlanError(:unsupported, "the codec \"$name\" was given no encoder"))
    end
    list, out = CTarget[CTarget(target) for target in targets], Ref(C_NULL)
    GC.@preserve(targets, scatterall(source, targets, list, request)) && return
    GC.@preserve targets @library zarrplan_write_create(
        source.layout::Handle, source.options::Ref{COptions},
        length(list)::Csize_t, list::Ptr{CTarget}, out::Out,
    )
    owning(Val(:write), out[]) do write
        foreachnumber(partcount(write), source.tasks) do number
            part = Part(write, number)
            key = partkey(source, part)
            changing(() -> writeobject(source, part, key, request), guard(source, key))
        end
    end
end

function partkey(source::Source, part::Part)::String
    key = readtext() do buffer, capacity, size
        @library zarrplan_write_key(
            part.write::Ptr{Cvoid}, part.number::Int64,
            buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
        )
    end
    return fullkey(source, key)
end

function writeobject(source::Source, part::Part, key::String, request::Buffer)::Nothing
    (; store), (; kind, needs_old, chunk_size) = source, part.info
    own = kind == PART_CHUNK && isempty(source.stages[1]) ? inplace(store, key) : ABSENT
    if own.size == chunk_size
        writechunk!(own.data, part, needs_old == 1, request) && deleteobject!(store, key)
    else
        old = needs_old == 1 ? first(borrow(store, key, 0, -1)) : ABSENT
        new = rewrite(source, part, key, old, request)
        isabsent(new) ? deleteobject!(store, key) : handover!(store, key, new.data)
    end
    return
end

"A part's new encoded bytes, which are absent if it holds nothing but the fill value."
function rewrite(source::Source, part::Part, key::String, old::Bytes, request::Buffer)::Bytes
    (; kind, level, chunk_size), stored = part.info, !isabsent(old)
    stages = source.stages[level + 1]
    if kind == PART_CHUNK
        chunk = stored ? decode(stages, old, chunk_size, key) : Vector{UInt8}(undef, chunk_size)
        length(chunk) == chunk_size || throw(ZarrPlanError(
            :parse, "$key: a chunk has $(length(chunk)) bytes, but should have $chunk_size",
        ))
        return writechunk!(chunk, part, stored, request) ? ABSENT : Bytes(encode(stages, chunk))
    end
    decoded = stored && !isempty(stages) ? Bytes(decode(stages, old, -1, key)) : old
    pieces = rewriteshard(source, part, key, decoded, request)
    return isempty(pieces) ? ABSENT : Bytes(encode(stages, joinbytes(pieces)))
end

"Tells whether the chunk then holds nothing but the fill value."
function writechunk!(chunk::Vector{UInt8}, part::Part, hasold::Bool, request::Buffer)::Bool
    isfill = Ref{Int32}()
    @library zarrplan_write_chunk(
        part.write::Ptr{Cvoid}, part.number::Int64, hasold::Int32,
        chunk::Ptr{UInt8}, length(chunk)::Csize_t,
        request.lowest::Ptr{Cvoid}, request.size::Csize_t, isfill::Ref{Int32},
    )
    return isfill[] == 1
end

"The pieces of a new decoded shard."
function rewriteshard(
    source::Source, shard::Part, key::String, old::Bytes, request::Buffer,
)::Vector{Bytes}
    index, out = slice(old, shard.info.index_offset, shard.info.index_size), Ref(C_NULL)
    GC.@preserve index @library zarrplan_write_open(
        shard.write::Ptr{Cvoid}, shard.number::Int64,
        (isabsent(old) ? C_NULL : pointer(index))::Ptr{UInt8}, max(index.size, 0)::Csize_t,
        old.size::Int64, out::Out,
    )
    return owning(Val(:write), out[]) do write
        bodies = Vector{Bytes}(undef, partcount(write))
        for i in eachindex(bodies)
            part = Part(write, i - 1)
            (; needs_old, offset, size) = part.info
            inner = needs_old == 1 ? slice(old, offset, size) : ABSENT
            bodies[i] = rewrite(source, part, key, inner, request)
        end
        assemble(write, bodies, old, shard.info.index_size)
    end
end

function assemble(write::Ptr{Cvoid}, bodies::Vector{Bytes}, old::Bytes, indexsize::Int64)
    sizes, index = Int64[body.size for body in bodies], Vector{UInt8}(undef, indexsize)
    segments, count = Vector{CSegment}(undef, indexsize ÷ 16 + 2), Ref{Csize_t}()
    @library zarrplan_write_assemble(
        write::Ptr{Cvoid}, length(sizes)::Csize_t, sizes::Ptr{Int64},
        index::Ptr{UInt8}, indexsize::Csize_t,
        segments::Ptr{CSegment}, length(segments)::Csize_t, count::Ref{Csize_t},
    )
    return Bytes[
        source == SEGMENT_OLD ? slice(old, offset, size) :
        source == SEGMENT_INDEX ? Bytes(index) : bodies[source + 1]
        for (; source, offset, size) in resize!(segments, count[])
    ]
end
