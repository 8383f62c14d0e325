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
    offset = -sum(min.((size(request) .- 1) .* strides(request), 0); init = 0)
    return Placing(itemsize(T), offset, Int[requeststrides(request, dims)...])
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

"Runs `move`, which is `readtargets` or `writetargets`, on the targets that `add!` makes."
function transfer(add!::F, move::M, source::Source, request::Buffer)::Nothing where {F,M}
    targets = Target[]
    try
        add!(targets)
        move(source, targets, request)
    finally
        foreach(target -> close(target.transform), targets)
    end
    return
end

"Moves the cells of checked indices, or with `nothing` all of them."
function transfer(
    move::M, source::Source, cells::Cells, indices::Union{Vector{Any},Nothing}, request::Buffer,
    placing::Placing,
)::Nothing where {M}
    if isnothing(indices) && isnothing(cells.window)
        return move(source, [Target(cells.transform, placing)], request)
    end
    list = isnothing(indices) ? Any[1:length(cells.window)] : indices
    return transfer(targets -> addtargets!(targets, cells, list, placing), move, source, request)
end
