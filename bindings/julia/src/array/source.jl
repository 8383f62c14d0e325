struct CExtension
    name::Cstring
    configuration::Cstring
end

struct COptions
    item_size::Csize_t
    swap_size::Csize_t
    fill::Ptr{Cvoid} # owned by the layout
    max_gap::Int64
    max_fetch::Int64
    flags::UInt32
end

"The index that all shards of an array have in common."
struct ShardIndex
    shard::Handle{:shard}
    offset::Int
    size::Int
    slots::Int
end

"What an array shares with its views. It has no element type, so that transfers compile once."
mutable struct Source{S}
    const store::S
    const prefix::String
    const layout::Handle{:layout}
    const rank::Int
    const options::COptions
    const stages::Vector{Vector{Stage}} # by level, from the stored object inwards
    const located::Bool # whether a cell can be fetched without a transfer, and if so:
    const chunksize::Int # the bytes of an innermost chunk
    const chunkdims::Vector{Int} # its cells, by dimension
    const chunkcounts::Vector{Int} # the innermost chunks, by dimension
    const objectcounts::Vector{Int} # the stored objects, likewise
    const index::Union{ShardIndex,Nothing}
    const residence::Residence
    const guards::Vector{Guard}
    const tasks::Int
end

const GUARDS = 64

guardnumber(key::String)::UInt8 = hash(key) % GUARDS + 1
guard(source::Source, key::String)::Guard = source.guards[guardnumber(key)]

fullkey(source::Source, key::String)::String = isempty(source.prefix) ? key : source.prefix * key

function readlayout(store::Any, prefix::String)::Layout
    for name in ("zarr.json", ".zarray")
        metadata = getobject(store, prefix * name)
        isnothing(metadata) || return Layout(metadata)
    end
    throw(ArgumentError("$(summary(store)) has neither $(prefix)zarr.json nor $(prefix).zarray"))
end

function datatype(layout::Layout)::String
    out = Ref{CExtension}()
    return use(layout.handle) do handle
        @library zarrplan_layout_data_type(handle::Ptr{Cvoid}, out::Ref{CExtension})
        unsafe_string(out[].name)
    end
end

function readstages(layout::Layout, level::Int, codecs::Dict{String,Codec})::Vector{Stage}
    out, stages = Ref{CExtension}(), Stage[]
    use(layout.handle) do handle
        count = @library zarrplan_layout_codec_count(handle::Ptr{Cvoid}, level::Csize_t)::Csize_t
        for i in 1:count
            @library zarrplan_layout_codec(
                handle::Ptr{Cvoid}, level::Csize_t, (i - 1)::Csize_t, out::Ref{CExtension},
            )
            name = unsafe_string(out[].name)
            push!(stages, Stage(name, unsafe_string(out[].configuration), findcodec(name, codecs)))
        end
    end
    return stages
end

const Limit = Union{Integer,Nothing}

function readoptions(layout::Layout, maxgap::Limit, maxfetch::Limit)::COptions
    out = Ref{COptions}()
    @library zarrplan_layout_options(layout.handle::Handle, out::Ref{COptions})
    (; item_size, swap_size, fill, max_gap, max_fetch, flags) = out[]
    gap, fetch = something(maxgap, max_gap), something(maxfetch, max_fetch)
    gap >= 0 || throw(ArgumentError("maxgap is $gap"))
    fetch > 0 || throw(ArgumentError("maxfetch is $fetch"))
    return COptions(item_size, swap_size, fill, gap, fetch, flags)
end

function ShardIndex(layout::Layout)
    partition = layout.grid[map(one, size(layout.grid))...]
    shard = Shard(layout, partition, partition[1])
    info = indexinfo(shard)
    return ShardIndex(shard.handle, info.location == :end ? -info.size : 0, info.size, info.slots)
end

function Source(
    store::Any, prefix::String, layout::Layout, codecs::Dict{String,Codec}, options::COptions,
    tasks::Int,
)
    tasks >= 1 || throw(ArgumentError("tasks is $tasks"))
    stages = [readstages(layout, level, codecs) for level in 0:shardlevels(layout)]
    (; grid), sharded = layout, length(stages) > 1
    located = all(isempty, stages) && length(stages) <= 2 && !isnothing(chunksize(grid)) &&
              !(0 in size(grid))
    dims = Int[(!located ? () : sharded ? innerchunksize(layout) : chunksize(grid))...]
    bytes = foldl(Base.checked_mul, dims; init = Int(options.item_size))
    index = located && sharded ? ShardIndex(layout) : nothing
    return Source(
        store, prefix, layout.handle, ndims(grid), options, stages, located, bytes, dims,
        Int[cld(n, edge) for (n, edge) in zip(size(grid), dims)], Int[size(chunkindices(grid))...],
        index, Residence(), [Guard() for _ in 1:GUARDS], tasks,
    )
end

"Cells of the array, and where they lie in a request: in bytes, and by axis."
struct Target
    transform::Transform
    offset::Int64
    strides::Vector{Int64}
end

struct CTarget
    transform::Ptr{Cvoid}
    offset::Int64
    strides::Ptr{Int64}
end

"Valid while `target` is preserved. Only its maker can close its transform."
function CTarget(target::Target)
    handle = target.transform.handle
    isopen(handle) || throw(closederror())
    return CTarget(handle.pointer, target.offset, pointer(target.strides))
end
