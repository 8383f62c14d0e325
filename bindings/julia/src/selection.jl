"""
    Selection(dims)

A lazy view of an array of size `dims`, at first the whole of it. Indexing it as an `Array`, `view`
and `permutedims` give another `Selection`, so views chain; `Partition(grid, selection)` resolves
one, and a [`ZarrArray`](@ref) takes one as an index.

Integers, ranges of any step, `:`, arrays of integers, masks, `CartesianIndex` and arrays of those
all work as in Base, each dimension independently, and so does one linear index. To select points,
index with `CartesianIndex.(is, js)`. A vector of ranges stands for their cells, one range after
another; see also [`Blocks`](@ref). A selection holds one box, so a linear range that is none takes
a bit for each cell that it spans, or a list if it is sparse or out of order.

Selections are equal if they have one size and name the same cells. They hash and serialize.

```julia
Selection((100, 60))[2:2:end, :][[3, 1], end]
```
"""
struct Selection{N}
    transform::Transform # of rank N, or of a box whose cells this vector holds
    size::Dims{N}
end

Selection{N}(transform::Transform) where {N} =
    Selection{N}(transform, ntuple(d -> transform.shape[d], Val(N)))

Selection(transform::Transform) = Selection{length(transform.shape)}(transform)

Selection(dims::NTuple{N,Integer}) where {N} = Selection{N}(identitytransform(Int[dims...]))

const Indexable{N} = Union{Grid{N},Selection{N}}

Base.size(x::Indexable) = x.size
Base.size(x::Indexable, d::Integer) = size(CartesianIndices(x.size), d)
Base.ndims(::Indexable{N}) where {N} = N
Base.length(x::Indexable) = foldl(Base.checked_mul, x.size; init = 1)
Base.axes(x::Indexable, d::Integer) = Base.OneTo(size(x, d))
Base.firstindex(::Indexable, ::Integer = 1) = 1
Base.lastindex(x::Indexable) = length(x)
Base.lastindex(x::Indexable, d::Integer) = size(x, d)
Base.broadcastable(x::Indexable) = Ref(x)

Base.getindex(selection::Selection, given...) =
    subselect(selection, checkedindices(selection, given))
Base.view(selection::Selection, given...) = selection[given...]

subselect(selection::Selection{N}, indices::Tuple) where {N} =
    Selection(select(selection.transform, N, indexlist(indices)), resultsize(indices))

"Lends `f` a transform whose dimensions are the selection's own."
withtransform(f::F, selection::Selection{N}) where {F,N} = withrank(f, selection.transform, N)

function Base.:(==)(a::Selection, b::Selection)
    equal(x::Transform, y::Transform) =
        @library(zarrplan_transform_equal(x.handle::Handle, y.handle::Handle)::Int32) == 1
    size(a) == size(b) || return false
    a.transform.shape == b.transform.shape && return equal(a.transform, b.transform)
    return withtransform(x -> withtransform(y -> equal(x, y), b), a)
end

# Equal selections may be spelled differently, so this looks at a few of the cells that they name.
function Base.hash(selection::Selection, seed::UInt)
    seed = hash(size(selection), hash(:Selection, seed))
    any(iszero, size(selection)) && return seed
    samples = [CartesianIndex(cld.(size(selection), part)) for part in (1, 2, 3, 5, typemax(Int))]
    return hash(sourcecells(selection, samples), seed)
end

Base.close(selection::Selection) = close(selection.transform)

Base.show(io::IO, selection::Selection) = print(io, sizetext(selection.size), " Selection")
Base.summary(io::IO, x::Indexable) = show(io, x)

function Base.show(io::IO, ::MIME"text/plain", selection::Selection)
    show(io, selection)
    (; handle, shape) = selection.transform
    isopen(handle) || return
    length(shape) == ndims(selection) || print(io, " of the cells of a ", join(shape, '×'), " box")
    for (d, map) in enumerate(cmaps(selection.transform))
        print(io, "\n  ", d, ": ", maptext(map, shape))
    end
end
