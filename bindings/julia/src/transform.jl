"A transform of the library with its origin at zero. `shape` is its domain, by dimension."
struct Transform
    handle::Handle{:transform}
    shape::Vector{Int}
end

function Transform(handle::Handle{:transform})
    return use(handle) do transform
        rank = @library zarrplan_transform_request_rank(transform::Ptr{Cvoid})::Csize_t
        shape = Vector{Int64}(undef, rank)
        @library zarrplan_transform_domain(
            transform::Ptr{Cvoid}, rank::Csize_t, C_NULL::Ptr{Int64}, shape::Ptr{Int64},
        )
        Transform(handle, reverse!(shape))
    end
end

@inline maketransform(create::Function) = Transform(makehandle(create, Handle{:transform}))

Base.close(transform::Transform) = close(transform.handle)

storagerank(transform::Transform)::Int =
    @library zarrplan_transform_storage_rank(transform.handle::Handle)::Csize_t

function identitytransform(shape::Vector{Int})::Transform
    return maketransform() do out
        @library zarrplan_transform_create(
            length(shape)::Csize_t, C_NULL::Ptr{Int64}, toaxes(shape)::Ptr{Int64}, out::Out,
        )
    end
end

"Applies one selector to each dimension, or to each group of them."
function select(transform::Transform, selectors::Vector{Selector})::Transform
    list = CSelector[CSelector(s) for s in Iterators.reverse(selectors)]
    return maketransform() do out
        GC.@preserve selectors @library zarrplan_transform_select(
            transform.handle::Handle, length(list)::Csize_t, list::Ptr{CSelector},
            OUTER::UInt32, out::Out,
        )
    end
end

"Applies checked indices, dimension by dimension."
function selectouter(transform::Transform, indices::Vector{Any})::Transform
    rank, taken = length(transform.shape), 0
    selectors, added, blocks = Selector[], Int[], Pair{Int,Blocks}[]
    sizehint!(selectors, max(rank, length(indices)))
    for index in indices
        count = indexrank(index)::Int
        # The library has no dimensions past the last, and no index that takes none, so one of
        # length 1 is added for each of those.
        if count == 0
            push!(added, taken += 1)
            push!(selectors, selector(ones(Int, size(index))))
            continue
        end
        for _ in 1:count
            (taken += 1) > rank + length(added) && push!(added, taken)
        end
        index isa Blocks && push!(blocks, taken => index)
        chosen = index isa Blocks ? Selector(kind = SLICE) : selector(index, transform.shape)
        push!(selectors, chosen::Selector)
    end
    for _ in (taken + 1):(rank + length(added)) # Base lets trailing ones of length 1 be left out
        push!(selectors, selector(1))
    end
    isempty(added) && isempty(blocks) && return select(transform, selectors)
    widen = [Selector(kind = d in added ? NEWAXIS : SLICE) for d in 1:(rank + length(added))]
    return closing(select(transform, widen)) do widened
        closing(cut -> select(cut, selectors), selectblocks(widened, blocks))
    end
end

"Applies blocks to some dimensions, and takes the others whole."
function selectblocks(transform::Transform, blocks::Vector{Pair{Int,Blocks}})::Transform
    rank = length(transform.shape)
    starts, counts = zeros(Int64, rank), toaxes(transform.shape)
    steps, lengths = ones(Int64, rank), ones(Int64, rank)
    for (d, index) in blocks
        axis = rank + 1 - d
        counts[axis] = isempty(index) ? 0 : length(index.starts)
        isempty(index) && continue
        starts[axis], steps[axis] = first(index.starts) - 1, step(index.starts)
        lengths[axis] = index.length
    end
    return maketransform() do out
        @library zarrplan_transform_blocks(
            transform.handle::Handle, rank::Csize_t, starts::Ptr{Int64}, counts::Ptr{Int64},
            steps::Ptr{Int64}, lengths::Ptr{Int64}, out::Out,
        )
    end
end

"Applies a range to each dimension."
function selectbox(transform::Transform, ranges::Vector{StepRange{Int,Int}})::Transform
    byaxis(f::Function) = Int64[f(range) for range in Iterators.reverse(ranges)]
    starts, counts, steps = byaxis(range -> first(range) - 1), byaxis(length), byaxis(step)
    return maketransform() do out
        @library zarrplan_transform_slice(
            transform.handle::Handle, length(ranges)::Csize_t,
            starts::Ptr{Int64}, counts::Ptr{Int64}, steps::Ptr{Int64}, out::Out,
        )
    end
end

"""
Applies checked indices to a transform that is seen with `rank` dimensions: its own, or as a vector.
A linear index that selects a box gives that box, which is again to be seen as a vector.
"""
function select(transform::Transform, rank::Int, indices::Vector{Any})::Transform
    islinear(transform, indices) && return selectlinear(transform, only(indices))
    return withrank(unfolded -> selectouter(unfolded, indices), transform, rank)
end

"Lends `f` a transform that really has `rank` dimensions, which for a vector lists its cells."
function withrank(f::F, transform::Transform, rank::Int) where {F}
    length(transform.shape) == rank && return f(transform)
    everything = maskselector(trues(prod(transform.shape)), transform.shape)
    return closing(f, select(transform, [everything]))
end
