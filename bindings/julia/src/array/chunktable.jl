# The addresses of all the uncompressed chunks of an array in memory, which spare it their keys.

# A table may have this many entries, and so many more for each that can be stored.
const SMALL_TABLE, ENTRIES_PER_STORED = 2^16, 16

slotcount(source::Source)::Int = isnothing(source.index) ? 1 : source.index.slots

"""
The table of an array whose cells can be located, once `lookups` and those before have cost as much
as making it. Any change of the store ends it.
"""
chunktable(::Source, ::Float64) = nothing

@inline function chunktable(source::Source{MemoryStore}, lookups::Float64)
    table = @atomic source.residence.table
    return isnothing(table) ? earntable!(source, lookups) : table
end

@noinline function earntable!(source::Source, lookups::Float64)::Union{ChunkTable,Nothing}
    (; store, prefix, residence), slots = source, slotcount(source)
    # Tasks may lose each other's credit, which only delays the table.
    credit = (@atomic :monotonic residence.credit) + lookups
    entries = floatproduct(source.objectcounts) * slots
    @atomic :monotonic residence.credit = credit < entries ? credit : 0.0
    credit < entries && return nothing
    stored = @lock store.lock length(store.objects)
    entries <= SMALL_TABLE + ENTRIES_PER_STORED * float(slots) * stored || return nothing
    keys, order = objectkeys(source), libraryorder(source)
    @lock store.lock begin
        # Arrays that were opened before would otherwise keep their tables for good.
        evict!(get(store.residences, prefix, residence))
        store.residences[prefix] = residence
        return @atomic residence.table = ChunkTable(source, keys, order)
    end
end

"The place of a cell's chunk in a table's `starts`."
@inline function entry(source::Source, place::Place)::Int
    (; objectcounts, rank), number = source, 0
    for axis in 1:rank
        number = number * objectcounts[rank + 1 - axis] + unsafe_load(place.object, axis)
    end
    return number * slotcount(source) + place.slot + 1
end

"Maps `f` over the coordinates of a grid's cells, times `edges`, in C order."
function mapgrid(f::F, ::Type{R}, counts::Vector{Int}, edges::Vector{Int})::Vector{R} where {F,R}
    rank, found = length(counts), Vector{R}(undef, prod(counts))
    coordinates = zeros(Int64, rank)
    GC.@preserve coordinates for i in eachindex(found)
        rest = i - 1
        for d in 1:rank
            rest, within = divrem(rest, counts[d])
            coordinates[rank + 1 - d] = within * edges[d]
        end
        found[i] = f(pointer(coordinates))
    end
    return found
end

objectkeys(source::Source)::Vector{String} = use(source.layout) do _
    mapgrid(object -> objectkey(source, object), String, source.objectcounts, ones(Int, source.rank))
end

"The entry of each innermost chunk, in the order in which the library takes them."
libraryorder(source::Source)::Vector{Int} =
    mapgrid(Int, source.chunkcounts, source.chunkdims) do corner
        locate(place -> entry(source, place), source, nothing, corner)
    end

"It is `nothing` if an object is damaged, which a transfer can name. The store is locked."
function ChunkTable(source::Source{MemoryStore}, keys::Vector{String}, order::Vector{Int})
    owners = [Bytes(get(source.store.objects, key, nothing)) for key in keys]
    starts = fill(Ptr{UInt8}(0), slotcount(source), length(keys))
    for (number, object) in enumerate(owners)
        isabsent(object) || findchunks!(view(starts, :, number), source, object) || return nothing
    end
    chunks = [CChunk(starts[i], source.chunksize) for i in order]
    guards, emptied = map(guardnumber, keys), Vector{Csize_t}(undef, length(keys))
    return ChunkTable(keys, guards, owners, vec(starts), chunks, emptied, !any(isabsent, owners))
end

"Notes where an object's chunks start, and tells whether it is sound."
function findchunks!(starts::AbstractVector{Ptr{UInt8}}, source::Source, object::Bytes)::Bool
    (; index, chunksize) = source
    if isnothing(index)
        starts[1] = pointer(object)
        return object.size == chunksize
    end
    offsets, sizes = try
        decodeslots(index.shard, slice(object, index.offset, index.size), object.size, index.slots)
    catch e
        e isa ZarrPlanError ? (return false) : rethrow()
    end
    starts .= ifelse.(sizes .< 0, starts, pointer(object) .+ offsets)
    return all(size -> size < 0 || size == chunksize, sizes)
end
