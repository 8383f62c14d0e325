# Linear indices, which the library does not have, as boxes where that is cheap and else as cells.

islinear(transform::Transform, indices::Vector{Any})::Bool =
    length(transform.shape) > 1 && length(indices) == 1 && indexrank(only(indices))::Int == 1

"Cells of an array, and where they lie in a vector: `offset` items in, and `strides` apart."
struct Box
    ranges::Vector{StepRange{Int,Int}}
    offset::Int
    strides::Vector{Int}
end

# Fewer cells than this in a box are quicker as points.
const CELLS_PER_BOX = 1024
# Up to this step, a mask of the cells is dense enough to be walked in one pass.
const DENSE_STEP = 32

"The boxes that make up a linear index, or `nothing` if they would be too many."
boxes(::Vector{Int}, ::Any) = nothing

function boxes(shape::Vector{Int}, index::AbstractRange{<:Integer})::Union{Vector{Box},Nothing}
    (isempty(index) || step(index) == 0) && return nothing
    count = Int(length(index))
    stride = count == 1 ? 1 : Int(step(index))
    # Each box visits the chunks again, so many of them are slower than one mask.
    found, budget, gap = Box[], 4 * length(shape)^2, abs(stride)
    cells = Int(minimum(index)):gap:Int(maximum(index))
    cutrange!(found, shape, cells, 0, budget) < 0 && return nothing
    passes = min(length(found), gap ÷ gcd(gap, first(shape)))
    count > CELLS_PER_BOX && gap <= DENSE_STEP && passes > 3 && return nothing
    return stride > 0 ? found : [mirrored(box, count) for box in found]
end

function boxes(shape::Vector{Int}, index::Union{Ranges,Blocks})::Union{Vector{Box},Nothing}
    found, offset = Box[], 0
    for range in unitranges(index)
        length(found) >= length(index) ÷ CELLS_PER_BOX && return nothing
        cutrange!(found, shape, first(range):1:last(range), offset, typemax(Int))
        offset += length(range)
    end
    return found
end

"The same cells where the vector, of `count` items, is reversed."
function mirrored(box::Box, count::Int)::Box
    reach = sum((length(range) - 1) * stride for (range, stride) in zip(box.ranges, box.strides))
    return Box(map(reverse, box.ranges), count - 1 - box.offset - reach, box.strides)
end

"""
Adds the boxes of an ascending range whose cells start at `offset` in the vector. Each try costs one
of `budget`, and what is left of that is returned: less than 0 if the boxes are incomplete.
"""
function cutrange!(
    found::Vector{Box}, shape::Vector{Int}, cells::StepRange{Int,Int}, offset::Int, budget::Int,
)::Int
    origin, gap, rank = first(cells) - 1, step(cells), length(shape)
    cuts = Cuts(shape, origin, gap, fill(1:1:1, rank), ones(Int, rank), offset, found, budget)
    # Ends that are less than a step from the edge of a slab take that slab whole.
    spare = min(gap - 1, foldl(Base.checked_mul, shape) - last(cells))
    cut!(cuts, rank, 0, max(origin - gap + 1, 0), last(cells) - 1 + spare)
    return cuts.budget
end

"The state of `cutrange!`. `ranges` and `strides` are those of the box that is being chosen."
mutable struct Cuts
    const shape::Vector{Int}
    const origin::Int
    const step::Int
    const ranges::Vector{StepRange{Int,Int}}
    const strides::Vector{Int}
    const offset::Int
    const found::Vector{Box}
    budget::Int
end

"Cuts the cells from `low` to `high` of the `d`-dimensional slab at `base`, all counted from 0."
function cut!(cuts::Cuts, d::Int, base::Int, low::Int, high::Int)::Nothing
    (; origin, step, ranges, strides) = cuts
    (cuts.budget -= 1) < 0 && return
    if d == 1
        start = low + mod(origin - base - low, step)
        start <= high || return
        ranges[1] = (start + 1):step:(high + 1)
        offset = cuts.offset + (base + start - origin) ÷ step
        push!(cuts.found, Box(copy(ranges), offset, copy(strides)))
        return
    end
    width = prod(view(cuts.shape, 1:(d - 1)))
    firstwhole, lastwhole = cld(low, width), fld(high + 1, width) - 1
    # Whole slabs have their cells in the same places if they are a period apart.
    period = step ÷ gcd(step, width)
    strides[d] = width ÷ gcd(step, width)
    for slab in firstwhole:(firstwhole + min(lastwhole - firstwhole, period - 1))
        cuts.budget < 0 && return
        ranges[d] = (slab + 1):period:(lastwhole + 1)
        cut!(cuts, d - 1, base + slab * width, 0, width - 1)
    end
    head, tail = low ÷ width, high ÷ width
    for slab in head:max(tail - head, 1):tail
        firstwhole <= slab <= lastwhole && continue
        ranges[d], start = (slab + 1):1:(slab + 1), slab * width
        cut!(cuts, d - 1, base + start, max(low - start, 0), min(high - start, width - 1))
    end
end

selectlinear(transform::Transform, index::Integer)::Transform =
    selectouter(transform, Any[Tuple(CartesianIndices(Tuple(transform.shape))[index])...])

selectlinear(transform::Transform, index::Base.LogicalIndex)::Transform =
    select(transform, [maskselector(index.mask, transform.shape)])

selectlinear(transform::Transform, index::AbstractArray)::Transform =
    select(transform, [pointselector(transform.shape, index)])

function selectlinear(transform::Transform, index::AbstractRange{<:Integer})::Transform
    shape = transform.shape
    found = boxes(shape, index)
    isnothing(found) || length(found) > 1 || return selectbox(transform, only(found).ranges)
    (isempty(index) || step(index) == 0) && return select(transform, [pointselector(shape, index)])
    cells = Int(first(index)):Int(step(index)):Int(last(index))
    step(cells) > 0 && return selectascending(transform, [cells], cells)
    # The same cells ascend where every dimension is reversed.
    ascending = (prod(shape) + 1) .- cells
    return closing(selectbox(transform, [extent:-1:1 for extent in shape])) do reversed
        selectascending(reversed, [ascending], ascending)
    end
end

function selectlinear(transform::Transform, index::Union{Ranges,Blocks})::Transform
    ranges = StepRange{Int,Int}[range for range in unitranges(index) if !isempty(range)]
    ascends = all(i -> last(ranges[i - 1]) < first(ranges[i]), 2:length(ranges))
    ascends && !isempty(ranges) && return selectascending(transform, ranges, index)
    return select(transform, [pointselector(transform.shape, index)])
end

"One transform cannot hold several boxes, but a mask of the slabs that they lie in is small."
function selectascending(
    transform::Transform, ranges::Vector{StepRange{Int,Int}}, cells::AbstractVector{Int},
)::Transform
    shape = transform.shape
    width = prod(view(shape, 1:(lastindex(shape) - 1)))
    slabs = cld(first(cells), width):1:cld(last(cells), width)
    sparse = length(slabs) * width ÷ 64 > length(cells)
    sparse && return select(transform, [pointselector(shape, cells)])
    mask = falses(length(slabs) * width)
    for range in ranges
        setbits!(mask, range .- (first(slabs) - 1) * width)
    end
    around = [d == length(shape) ? slabs : 1:1:extent for (d, extent) in enumerate(shape)]
    return closing(selectbox(transform, around)) do box
        select(box, [maskselector(mask, box.shape)])
    end
end

function setbits!(mask::BitVector, cells::StepRange{Int,Int})::Nothing
    low, high, gap = first(cells), last(cells), step(cells)
    gap == 1 && return (fill!(view(mask, low:high), true); nothing)
    # Whole words repeat after `gap` of them, so all but the first of those are copied.
    firstword, lastword, words = cld(low - 1, 64) + 1, high ÷ 64, mask.chunks
    copied = (firstword + gap):lastword
    head = isempty(copied) ? cells : low:gap:(64 * (first(copied) - 1))
    fill!(view(mask, head), true)
    isempty(copied) && return
    done = first(copied)
    while done <= lastword
        count = min(done - firstword, lastword + 1 - done)
        copyto!(words, done, words, firstword, count)
        done += count
    end
    fill!(view(mask, high:(-gap):(64lastword + 1)), true)
    return
end

function pointselector(shape::Vector{Int}, index::AbstractArray)::Selector
    cells = linearcells(index)
    return pointselector(out -> unravel!(out, shape, cells), shape, length(shape), size(index))
end

linearcells(index::Array{Int})::Vector{Int} = vec(index)
linearcells(index::AbstractArray)::Vector{Int} =
    vec(Int[i isa CartesianIndex ? i[1] : Base.to_index(i) for i in index])

"Writes the coordinates of each cell, counted from 0."
function unravel!(out::AbstractMatrix, shape::Vector{Int}, cells::Vector{Int})::Nothing
    checkcount(out, cells)
    # Dividing 32 bits is vector code.
    U = floatproduct(shape) <= typemax(UInt32) ? UInt32 : UInt64
    return unravel!(out, [Base.multiplicativeinverse(U(max(n, 1))) for n in shape], cells, U[])
end

function unravel!(
    out::AbstractMatrix{I}, extents::Vector, cells::Vector{Int}, rest::Vector{U},
)::Nothing where {I,U}
    @inbounds for done in 0:1024:(length(cells) - 1)
        count = min(1024, length(cells) - done)
        resize!(rest, count)
        @simd for i in 1:count
            rest[i] = (cells[done + i] - 1) % U
        end
        for d in 1:(length(extents) - 1)
            extent = extents[d]
            @simd ivdep for i in 1:count
                rest[i], within = divrem(rest[i], extent)
                out[done + i, d] = within % I
            end
        end
        @simd ivdep for i in 1:count
            out[done + i, length(extents)] = rest[i] % I
        end
    end
end
