"""
    Shard(layout, partition, row; level = 1)

One row seen as a shard. `Partition(shard)` gives the inner chunks that are touched, and
[`slot`](@ref) and [`decodeindex`](@ref) tell where they are stored. At level 1 `partition` is over
the layout's grid; at level `n + 1` it is the partition of a shard of level `n`.
"""
struct Shard{N,R}
    handle::Handle{:shard}
    inner::Partition{N,R} # never given out, so that it is open as long as the shard
end

function Shard(layout::Layout, partition::Partition, row::Row; level::Integer = 1)
    checkbounds(1:shardlevels(layout), level)
    checkrow(partition, row)
    handle = makehandle(Handle{:shard}) do out
        @library zarrplan_shard_create(
            layout.handle::Handle, (level - 1)::Csize_t,
            partition.handle::Handle, (row.index - 1)::Int64, out::Out,
        )
    end
    return Shard(handle, shardpartition(handle, partition, Ref(nothing)))
end

Partition(shard::Shard) = shardpartition(shard.handle, shard.inner, shard.inner.identity)

function shardpartition(shard::Handle{:shard}, outer::P, identity::Identity)::P where {P<:Partition}
    handle = makehandle(Handle{:partition}) do out
        @library zarrplan_shard_partition(shard::Handle, out::Out)
    end
    return P(handle, outer.requestsize, outer.shape, true, identity)
end

"""
    slot(shard, row)
    slots(shard)

The place in the shard's index of a row of `Partition(shard)`, or of each of its rows.
"""
function slot(shard::Shard, row::Row)::Int
    checkrow(shard.inner, row)
    return only(slots(shard, row.index:row.index))
end

function slots(shard::Shard, rows::UnitRange{Int} = 1:length(shard.inner))::Vector{Int}
    out = zeros(Int64, length(rows))
    @library zarrplan_shard_slots(
        shard.handle::Handle, (first(rows) - 1)::Int64, length(rows)::Csize_t, out::Ptr{Int64},
    )
    return out .+= 1
end

@doc (@doc slot) slots

"""
    indexinfo(shard) -> (; slots, size, location)

The number of slots in the shard's index, its size in bytes, and whether it is at the shard's
`:start` or `:end`.
"""
function indexinfo(shard::Shard)::@NamedTuple{slots::Int, size::Int, location::Symbol}
    slots, offset, size = Ref{Int64}(), Ref{Int64}(), Ref{Int64}()
    @library zarrplan_shard_index_range(
        shard.handle::Handle, slots::Ref{Int64}, offset::Ref{Int64}, size::Ref{Int64},
    )
    return (slots = slots[], size = size[], location = offset[] < 0 ? :end : :start)
end

"""
    decodeindex(shard, index; shardsize = nothing)

For each slot, the range of the shard's bytes that holds the inner chunk, counted from 1, or
`nothing` if it is not stored. A damaged index, or a range past `shardsize`, throws a
[`ZarrPlanError`](@ref).
"""
function decodeindex(
    shard::Shard, index::AbstractVector{UInt8}; shardsize::Union{Integer,Nothing} = nothing,
)::Vector{ByteRange}
    bytes, (; slots, size) = convert(Vector{UInt8}, index), indexinfo(shard)
    # Checked here too, because metadata can ask for more slots than fit in memory.
    length(bytes) == size || throw(
        ZarrPlanError(:parse, "the shard index has $(length(bytes)) bytes, but should have $size"),
    )
    offsets, sizes = zeros(Int64, slots), zeros(Int64, slots)
    @library zarrplan_shard_decode_index(
        shard.handle::Handle, bytes::Ptr{UInt8}, size::Csize_t, something(shardsize, -1)::Int64,
        slots::Csize_t, offsets::Ptr{Int64}, sizes::Ptr{Int64},
    )
    return byterange.(offsets, sizes)
end

"""
    decodeslot(shard, index, slot; shardsize = nothing)

One entry of [`decodeindex`](@ref), without decoding the others.
"""
function decodeslot(
    shard::Shard, index::AbstractVector{UInt8}, slot::Integer;
    shardsize::Union{Integer,Nothing} = nothing,
)::ByteRange
    bytes, offset, size = contiguous(index), Ref{Int64}(), Ref{Int64}()
    @library zarrplan_shard_decode_slot(
        shard.handle::Handle, bytes::Ptr{UInt8}, length(bytes)::Csize_t,
        something(shardsize, -1)::Int64, (Int64(slot) - 1)::Int64, offset::Ref{Int64},
        size::Ref{Int64},
    )
    return byterange(offset[], size[])
end

"""
    encodeindex(shard, ranges)

The bytes of an index: the reverse of [`decodeindex`](@ref).
"""
function encodeindex(shard::Shard, ranges::AbstractVector)::Vector{UInt8}
    (offsets, sizes), (; slots, size) = splitranges(ranges), indexinfo(shard)
    length(offsets) == slots ||
        throw(DimensionMismatch("there are $(length(offsets)) ranges for $slots slots"))
    index = zeros(UInt8, size)
    @library zarrplan_shard_encode_index(
        shard.handle::Handle, slots::Csize_t, offsets::Ptr{Int64}, sizes::Ptr{Int64},
        index::Ptr{UInt8}, size::Csize_t,
    )
    return index
end

Base.close(shard::Shard) = (close(shard.inner); close(shard.handle))
Base.broadcastable(shard::Shard) = Ref(shard)
Base.show(io::IO, ::Shard{N}) where {N} = print(io, N, "-dimensional Shard")
