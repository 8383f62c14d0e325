# Uncompressed chunks in memory, which the library reads or writes in one call, without steps.

# Looking a chunk up costs about as much as moving this many cells, and a transfer as some lookups.
const CELLS_PER_LOOKUP, LOOKUPS_PER_TRANSFER = 32, 8

"Whether an array can have a table. Several tasks share the steps of a transfer instead."
isresident(source::Source)::Bool =
    source.store isa MemoryStore && source.located && isnothing(source.index) && source.tasks == 1

"The array's table, once transfers have cost as much as making it. Any change of the store ends it."
function chunktable(source::Source{MemoryStore}, targets::Vector{Target})::Union{ChunkTable,Nothing}
    (; store, prefix, layout, chunkcounts) = source
    cells = sum(target -> floatproduct(target.transform.shape), targets; init = 0.0)
    residence = @lock store.lock begin
        found = get(store.residences, prefix, nothing)
        if isnothing(found) || found.layout !== layout
            found = store.residences[prefix] = Residence(layout, 0, nothing)
        end
        isnothing(found.table) || return found.table
        found.credit += cells / CELLS_PER_LOOKUP + LOOKUPS_PER_TRANSFER
        found.credit < floatproduct(chunkcounts) && return nothing
        found.credit = 0
        found
    end
    keys = chunkkeys(source)
    return @lock store.lock residence.table = ChunkTable(store, keys, source.chunksize)
end

function chunkkeys(source::Source)::Vector{String}
    (; chunkcounts, rank), coordinates = source, zeros(Int64, source.rank)
    return use(source.layout) do layout
        map(0:(prod(chunkcounts) - 1)) do number
            for d in 1:rank
                number, coordinates[rank + 1 - d] = divrem(number, chunkcounts[d])
            end
            chunk = Ptr{Cvoid}(pointer(coordinates))
            fullkey(source, GC.@preserve coordinates chunkkey(layout, rank, chunk))
        end
    end
end

"It is `nothing` if a chunk is damaged, which a transfer can name."
function ChunkTable(store::MemoryStore, keys::Vector{String}, chunksize::Int)
    owners = [Bytes(get(store.objects, key, nothing)) for key in keys]
    all(chunk -> isabsent(chunk) || chunk.size == chunksize, owners) || return nothing
    chunks = [CChunk(isabsent(chunk) ? C_NULL : pointer(chunk), chunksize) for chunk in owners]
    return ChunkTable(keys, owners, chunks, similar(keys, Csize_t), !any(isabsent, owners))
end

"Tells whether the targets could be read in one call."
function gatherall(
    source::Source, targets::Vector{Target}, list::Vector{CTarget}, request::Buffer,
)::Bool
    table = isresident(source) ? chunktable(source, targets) : nothing
    isnothing(table) && return false
    GC.@preserve table @library zarrplan_layout_gather(
        source.layout::Handle, source.options::Ref{COptions},
        length(list)::Csize_t, list::Ptr{CTarget},
        length(table.chunks)::Csize_t, table.chunks::Ptr{CChunk},
        request.lowest::Ptr{Cvoid}, request.size::Csize_t,
    )
    return true
end

"Tells whether the targets could be written in one call, which no other writer may be beside."
function scatterall(
    source::Source, targets::Vector{Target}, list::Vector{CTarget}, request::Buffer,
)::Bool
    return isresident(source) && tryalone(source.guards) do
        table = chunktable(source, targets)
        !isnothing(table) && table.iswhole || return false
        (; emptied), count = table, Ref{Csize_t}()
        GC.@preserve table @library zarrplan_layout_scatter(
            source.layout::Handle, source.options::Ref{COptions},
            length(list)::Csize_t, list::Ptr{CTarget},
            length(table.chunks)::Csize_t, table.chunks::Ptr{CChunk},
            request.lowest::Ptr{Cvoid}, request.size::Csize_t,
            emptied::Ptr{Csize_t}, count::Ref{Csize_t},
        )
        foreach(i -> deleteobject!(source.store, table.keys[emptied[i] + 1]), 1:count[])
        true
    end
end
