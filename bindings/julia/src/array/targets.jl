# From indices to the targets of a transfer. This is compiled once, whatever the indices' types.

"""
The cells that an array or a view shows, in `rank` dimensions. A linear range is seldom one box, so
it is kept apart as a `window` on the transform's cells.
"""
struct Cells
    transform::Transform
    rank::Int
    window::Union{StepRange{Int,Int},Nothing}
end

function wholecells(stored::Stored)::Cells
    transform = maketransform() do out
        @library zarrplan_array_transform(stored.handle::Handle, out::Out)
    end
    return Cells(transform, length(transform.shape), nothing)
end

"Lends `f` a transform of just these cells."
function withcells(f::F, cells::Cells) where {F}
    isnothing(cells.window) && return f(cells.transform)
    return closing(f, selectlinear(cells.transform, cells.window))
end

"The same indices as an index of the transform's cells, if that is what the window makes of them."
function throughwindow(cells::Cells, indices::Vector{Any})::Tuple{Cells,Vector{Any}}
    (isnothing(cells.window) || length(indices) != 1) && return cells, indices
    index = only(indices)
    indexrank(index)::Int == 1 || return cells, indices
    inner = index isa Base.LogicalIndex ? findall(index.mask) : index
    return Cells(cells.transform, 1, nothing), Any[cells.window[inner]]
end

selectcells(cells::Cells, indices::Vector{Any})::Transform =
    withcells(transform -> select(transform, cells.rank, indices), cells)

"The cells of a view, which has `rank` dimensions."
function subcells(outer::Cells, given::Vector{Any}, rank::Int)::Cells
    cells, indices = throughwindow(outer, given)
    if isnothing(cells.window) && islinear(cells.transform, indices)
        index = only(indices)
        if index isa AbstractRange{<:Integer} && length(index) > 1 && step(index) != 0
            return Cells(cells.transform, 1, Int(first(index)):Int(step(index)):Int(last(index)))
        end
    end
    return Cells(selectcells(cells, indices), rank, nothing)
end

"Where a request's first item lies in its buffer, and its strides, in items."
struct Placing
    itemsize::Int
    offset::Int
    strides::Vector{Int}
end

function Placing(request::StridedArray{T}, dims::Dims) where {T}
    offset = 0
    for d in 1:ndims(request)
        offset -= min((size(request, d) - 1) * stride(request, d), 0)
    end
    return Placing(itemsize(T), offset, Int[requeststrides(request, dims)...])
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

Target(transform::Transform, (; itemsize, offset, strides)::Placing) =
    Target(transform, offset * itemsize, bytestrides(transform.shape, strides, itemsize))

"Adds the targets of checked indices. Their transforms are new ones."
function addtargets!(targets::Vector{Target}, outer::Cells, given::Vector{Any}, placing::Placing)
    cells, indices = throughwindow(outer, given)
    (; transform), (; itemsize, offset, strides) = cells, placing
    linear = isnothing(cells.window) && islinear(transform, indices)
    found = linear ? boxes(transform.shape, only(indices))::Union{Vector{Box},Nothing} : nothing
    isnothing(found) && return push!(targets, Target(selectcells(cells, indices), placing))
    stride = only(strides)
    for box in found
        inner = Placing(itemsize, offset + box.offset * stride, box.strides .* stride)
        push!(targets, Target(selectbox(transform, box.ranges), inner))
    end
    return targets
end

@enum Direction READ WRITE

function transfer(
    direction::Direction, stored::Stored, count::Int, targets::Ptr{CTarget}, request::Buffer,
)::Nothing
    (; handle, requesttype), (; lowest, size) = stored, request
    stored.tasks > 1 && return transferontasks(direction, stored, count, targets, request)
    if direction == READ
        @blocking zarrplan_array_read_targets(
            handle::Handle, requesttype::Ptr{UInt8}, count::Csize_t, targets::Ptr{CTarget},
            lowest::Ptr{Cvoid}, size::Csize_t,
        )
    else
        @blocking zarrplan_array_write_targets(
            handle::Handle, requesttype::Ptr{UInt8}, count::Csize_t, targets::Ptr{CTarget},
            lowest::Ptr{Cvoid}, size::Csize_t,
        )
    end
end

@noinline function transferontasks(
    direction::Direction, stored::Stored, count::Int, targets::Ptr{CTarget}, request::Buffer,
)::Nothing
    (; requesttype), (; lowest, size), out = stored, request, Ref(C_NULL)
    # Each job would report a progress of its own.
    quiet = makehandle(Handle{:array}) do out
        @library zarrplan_array_with_monitor(
            stored.handle::Handle, CMonitor()::Ref{CMonitor}, out::Out,
        )
    end
    closing(quiet) do quiet
        if direction == READ
            @blocking zarrplan_array_read_jobs(
                quiet::Handle, requesttype::Ptr{UInt8}, count::Csize_t, targets::Ptr{CTarget},
                lowest::Ptr{Cvoid}, size::Csize_t, out::Out,
            )
        else
            @blocking zarrplan_array_write_jobs(
                quiet::Handle, requesttype::Ptr{UInt8}, count::Csize_t, targets::Ptr{CTarget},
                lowest::Ptr{Cvoid}, size::Csize_t, out::Out,
            )
        end
    end
    GC.@preserve stored owning(Val(:jobs), out[]) do jobs
        runjobs(jobs, stored.tasks, stored.progress)
    end
end

function transfer(direction::Direction, stored::Stored, targets::Vector{Target}, request::Buffer)
    list = CTarget[CTarget(target) for target in targets]
    GC.@preserve targets list transfer(direction, stored, length(list), pointer(list), request)
end

"Moves the cells of the targets that `add!` makes."
function transfer(add!::F, direction::Direction, stored::Stored, request::Buffer)::Nothing where {F}
    targets = Target[]
    try
        add!(targets)
        transfer(direction, stored, targets, request)
    finally
        foreach(target -> close(target.transform), targets)
    end
end

"Moves the cells of checked indices, or with `nothing` all of them."
function transfer(
    direction::Direction, stored::Stored, cells::Cells, indices::Union{Vector{Any},Nothing},
    request::Buffer, placing::Placing,
)::Nothing
    if isnothing(indices) && isnothing(cells.window)
        return transfer(direction, stored, [Target(cells.transform, placing)], request)
    end
    list = isnothing(indices) ? Any[1:length(cells.window)] : indices
    return transfer(direction, stored, request) do targets
        addtargets!(targets, cells, list, placing)
    end
end

"""
Moves a box to or from a dense request, and allocates nothing, since one cell is such a box. `box`
has the starts by axis, then the counts, and then the steps.
"""
function transferbox(
    direction::Direction, stored::Stored, transform::Transform, box::Ptr{Int64}, request::Buffer,
)::Nothing
    rank, out = length(transform.shape), Ref(C_NULL)
    @library zarrplan_transform_slice(
        transform.handle::Handle, rank::Csize_t, box::Ptr{Int64}, (box + 8rank)::Ptr{Int64},
        (box + 16rank)::Ptr{Int64}, out::Out,
    )
    owning(Val(:transform), out[]) do selected
        target = Ref(CTarget(selected, 0, C_NULL))
        GC.@preserve target transfer(direction, stored, 1, Ptr{CTarget}(address(target)), request)
    end
end

"Lends `f` a handle to the cells of checked indices, or with `nothing` to all of them."
function withview(f::F, stored::Stored, cells::Cells, indices::Union{Vector{Any},Nothing}) where {F}
    lend(transform::Transform) = closing(f, makehandle(Handle{:array}, stored.handle) do out
        @library zarrplan_array_with_transform(
            stored.handle::Handle, transform.handle::Handle, out::Out,
        )
    end)
    isnothing(indices) && return withcells(lend, cells)
    return closing(lend, selectcells(throughwindow(cells, indices)...))
end
