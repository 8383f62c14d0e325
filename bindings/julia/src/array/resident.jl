# Uncompressed chunks in memory, which the library reads or writes in one call, without steps.

# Looking a chunk up costs about as much as moving this many cells, and a transfer as some lookups.
const CELLS_PER_LOOKUP, LOOKUPS_PER_TRANSFER = 32, 8

"Several tasks share the steps of a transfer instead."
function chunktable(source::Source, targets::Vector{Target})::Union{ChunkTable,Nothing}
    source.store isa MemoryStore && source.located && source.tasks == 1 || return nothing
    cells = sum(target -> floatproduct(target.transform.shape), targets; init = 0.0)
    return chunktable(source, cells / CELLS_PER_LOOKUP + LOOKUPS_PER_TRANSFER)
end

"Tells whether the targets could be read in one call."
function gatherall(
    source::Source, targets::Vector{Target}, list::Vector{CTarget}, request::Buffer,
)::Bool
    table = chunktable(source, targets)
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
    # Two slots of a shard may share their bytes.
    table = isnothing(source.index) ? chunktable(source, targets) : nothing
    return !isnothing(table) && table.iswhole && tryalone(source.guards) do
        table === (@atomic source.residence.table) || return false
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
