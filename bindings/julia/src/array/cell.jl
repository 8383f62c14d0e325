# One uncompressed cell, without the cost of a transfer. Whatever is unusual is left to one.

"Room on the stack for the coordinates of any rank."
const Coordinates = NTuple{64,Int64}

"Where a cell is stored: its object's coordinates, and the bytes before it in its innermost chunk."
struct Place
    object::Ptr{Int64}
    slot::Int64
    offset::Int
end

"""
Lends `f` the place of `point`, which holds coordinates of the array, or of `transform`'s domain. It
is overwritten.
"""
@inline function locate(
    f::F, source::Source, transform::Union{Transform,Nothing}, point::Ptr{Int64},
) where {F}
    (; rank, layout), levels = source, isnothing(source.index) ? 0 : 1
    other, slot, item = Ref{Coordinates}(), Ref{Int64}(0), Ref{Int64}()
    # Nothing can close the layout, so that preserving it is enough.
    isopen(layout) || throw(closederror())
    GC.@preserve other layout begin
        cell, object = point, Ptr{Int64}(address(other))
        if !isnothing(transform)
            cell, object = object, cell
            @library zarrplan_transform_apply(
                transform.handle::Handle, 1::Csize_t, length(transform.shape)::Csize_t,
                point::Ptr{Int64}, rank::Csize_t, cell::Ptr{Int64},
            )
        end
        @library zarrplan_layout_locate(
            layout.pointer::Ptr{Cvoid}, rank::Csize_t, cell::Ptr{Int64}, object::Ptr{Int64},
            levels::Csize_t, slot::Ref{Int64}, item::Ref{Int64},
        )
        return f(Place(object, slot[], item[] * Int(source.options.item_size)))
    end
end

objectkey(source::Source, object::Ptr{Int64})::String =
    fullkey(source, chunkkey(source.layout.pointer, source.rank, Ptr{Cvoid}(object)))

const UNUSUAL = Bytes(UInt8[])

"The bytes of an item as stored, which are absent for the fill value."
function fetchitem(source::Source, place::Place)::Bytes
    (; store, index, chunksize), key = source, objectkey(source, place.object)
    if isnothing(index)
        bytes, objectsize = borrow(store, key, place.offset, Int(source.options.item_size))
        return objectsize in (-1, chunksize) ? bytes : UNUSUAL
    end
    # A shard in memory is replaced rather than changed, so one look at the store is enough.
    store isa MemoryStore && return iteminshard(source, inplace(store, key), key, place)
    return reading(() -> iteminshard(source, store, key, place), guard(source, key))
end

function iteminshard(source::Source, from::Any, key::String, place::Place)::Bytes
    index = source.index::ShardIndex
    entries, shardsize = borrow(from, key, index.offset, index.size)
    isabsent(entries) && return ABSENT
    start, size = try
        decodeslot(index.shard, entries, shardsize, place.slot)
    catch e
        e isa ZarrPlanError ? (return UNUSUAL) : rethrow()
    end
    size < 0 && return ABSENT
    size == source.chunksize || return UNUSUAL
    item, _ = borrow(from, key, start + place.offset, Int(source.options.item_size))
    return isabsent(item) ? UNUSUAL : item
end

"Converts between the stored byte order and the machine's."
@inline function swapped(value::T, groupsize::Csize_t)::T where {T}
    groupsize == 0 && return value
    box = Ref(value)
    GC.@preserve box for group in 0:Int(groupsize):(sizeof(T) - 1), i in 1:(Int(groupsize) ÷ 2)
        start, mirror = Ptr{UInt8}(address(box)) + group, Int(groupsize) + 1 - i
        low, high = unsafe_load(start, i), unsafe_load(start, mirror)
        unsafe_store!(start, high, i)
        unsafe_store!(start, low, mirror)
    end
    return box[]
end

loadcell(::Type{T}, source::Source, item::Ptr{UInt8}) where {T} =
    swapped(unsafe_load(Ptr{T}(item)), source.options.swap_size)

@inline function readcell(source::Source, place::Place, fill::T)::Union{T,Nothing} where {T}
    table = chunktable(source, 1.0)
    if !isnothing(table)
        start = table.starts[entry(source, place)]
        return start == C_NULL ? fill : GC.@preserve table loadcell(T, source, start + place.offset)
    end
    item = fetchitem(source, place)
    isabsent(item) && return fill
    item.size == itemsize(T) || return nothing
    return GC.@preserve item loadcell(T, source, pointer(item))
end

"Tells whether the cell, of an array without shards, could be changed in place."
@inline function writecell!(source::Source, place::Place, value::T)::Bool where {T}
    table, stored = chunktable(source, 1.0), swapped(value, source.options.swap_size)
    isnothing(table) && return writebykey!(source, place, stored)
    number = entry(source, place)
    start = table.starts[number]
    return start != C_NULL && changing(source.guards[table.guards[number]]) do
        # Another writer may have deleted the chunk while this one waited.
        table === (@atomic source.residence.table) || return false
        GC.@preserve table unsafe_store!(Ptr{T}(start + place.offset), stored)
        true
    end
end

function writebykey!(source::Source, place::Place, stored::T)::Bool where {T}
    key = objectkey(source, place.object)
    return changing(guard(source, key)) do
        chunk = inplace(source.store, key)
        chunk.size == source.chunksize || return false
        GC.@preserve chunk unsafe_store!(Ptr{T}(pointer(chunk) + place.offset), stored)
        true
    end
end
