# One uncompressed cell, without the cost of a transfer. Whatever is unusual is left to one.

"Room on the stack for the coordinates of any rank."
const Coordinates = NTuple{64,Int64}

"Where a cell is stored. `offset` counts bytes in its innermost chunk."
struct Place
    key::String
    slot::Int64
    offset::Int
end

"`point` holds coordinates of the array, or of `transform`'s domain. It is overwritten."
function locate(source::Source, transform::Union{Transform,Nothing}, point::Ptr{Int64})::Place
    (; rank), levels = source, length(source.stages) - 1
    other, slot, item = Ref{Coordinates}(), Ref{Int64}(0), Ref{Int64}()
    GC.@preserve other begin
        cell, chunk = point, Ptr{Int64}(address(other))
        if !isnothing(transform)
            cell, chunk = chunk, cell
            @library zarrplan_transform_apply(
                transform.handle::Handle, 1::Csize_t, length(transform.shape)::Csize_t,
                point::Ptr{Int64}, rank::Csize_t, cell::Ptr{Int64},
            )
        end
        # Nothing can close the layout, so that preserving it is enough.
        layout = source.layout
        isopen(layout) || throw(closederror())
        key = GC.@preserve layout begin
            @library zarrplan_layout_locate(
                layout.pointer::Ptr{Cvoid}, rank::Csize_t, cell::Ptr{Int64}, chunk::Ptr{Int64},
                levels::Csize_t, slot::Ref{Int64}, item::Ref{Int64},
            )
            chunkkey(layout.pointer, rank, Ptr{Cvoid}(chunk))
        end
    end
    return Place(fullkey(source, key), slot[], item[] * Int(source.options.item_size))
end

const UNUSUAL = Bytes(UInt8[])

"The bytes of an item as stored, which are absent for the fill value."
function fetchitem(source::Source, place::Place)::Bytes
    (; store, index, chunksize), (; key, offset) = source, place
    if isnothing(index)
        bytes, objectsize = borrow(store, key, offset, Int(source.options.item_size))
        return objectsize in (-1, chunksize) ? bytes : UNUSUAL
    end
    # A shard in memory is replaced rather than changed, so one look at the store is enough.
    store isa MemoryStore && return iteminshard(source, inplace(store, key), index, place)
    return reading(() -> iteminshard(source, store, index, place), guard(source, key))
end

function iteminshard(source::Source, from::Any, index::ShardIndex, place::Place)::Bytes
    entries, shardsize = borrow(from, place.key, index.offset, index.size)
    isabsent(entries) && return ABSENT
    start, size = try
        decodeslot(index.shard, entries, shardsize, place.slot)
    catch e
        e isa ZarrPlanError ? (return UNUSUAL) : rethrow()
    end
    size < 0 && return ABSENT
    size == source.chunksize || return UNUSUAL
    item, _ = borrow(from, place.key, start + place.offset, Int(source.options.item_size))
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

function readcell(source::Source, place::Place, fill::T)::Union{T,Nothing} where {T}
    item = fetchitem(source, place)
    isabsent(item) && return fill
    item.size == itemsize(T) || return nothing
    return swapped(GC.@preserve(item, unsafe_load(Ptr{T}(pointer(item)))), source.options.swap_size)
end

"Tells whether the cell could be changed in place."
function writecell!(source::Source, place::Place, value::T)::Bool where {T}
    return changing(guard(source, place.key)) do
        chunk = inplace(source.store, place.key)
        chunk.size == source.chunksize || return false
        stored = swapped(value, source.options.swap_size)
        GC.@preserve chunk unsafe_store!(Ptr{T}(pointer(chunk) + place.offset), stored)
        true
    end
end
