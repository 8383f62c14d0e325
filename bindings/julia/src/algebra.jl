"""
    outer ∘ inner

The [`Selection`](@ref) of `inner`'s cells of `outer`.
"""
function Base.:∘(outer::Selection, inner::Selection{N})::Selection{N} where {N}
    transform = withtransform(outer) do transform
        maketransform() do out
            @library zarrplan_transform_compose(
                transform.handle::Handle, inner.transform.handle::Handle, out::Out,
            )
        end
    end
    return Selection{N}(transform, size(inner))
end

function Base.permutedims(selection::Selection{N}, order::Any)::Selection{N} where {N}
    length(order) == N && isperm(order) ||
        throw(ArgumentError("$order is not a permutation of $N dimensions"))
    axes = toaxes(Int[N - d for d in order])
    return withtransform(selection) do transform
        Selection{N}(maketransform() do out
            @library zarrplan_transform_permute(
                transform.handle::Handle, N::Csize_t, axes::Ptr{Int64}, out::Out,
            )
        end)
    end
end

Base.permutedims(selection::Selection{2}) = permutedims(selection, (2, 1))
Base.permutedims(selection::Selection{1}) = selection[[CartesianIndex()], :]

"""
    translate(selection, shift)

The selection of the cells that lie `shift` further on in the array, a tuple or a `CartesianIndex`.
"""
function translate(selection::Selection, shift::Union{Integers,CartesianIndex})
    values = toaxes(Tuple(shift))
    transform = maketransform() do out
        @library zarrplan_transform_translate(
            selection.transform.handle::Handle, length(values)::Csize_t, values::Ptr{Int64},
            out::Out,
        )
    end
    return Selection(transform, size(selection))
end

"Takes over a transform of any origin."
function atzero(transform::Transform)::Transform
    origin = zeros(Int64, length(transform.shape))
    return closing(transform) do shifted
        maketransform() do out
            @library zarrplan_transform_translate_domain_to(
                shifted.handle::Handle, length(origin)::Csize_t, origin::Ptr{Int64}, out::Out,
            )
        end
    end
end

"""
    inv(selection)

The selection that puts `selection`'s result back in the order of its [`boundingbox`](@ref). It
exists for integers and ranges of step 1 or -1, permuted or not; else this is an `ArgumentError`.
"""
function Base.inv(selection::Selection)::Selection
    return withtransform(selection) do transform
        Selection(atzero(maketransform() do out
            @library zarrplan_transform_invert(transform.handle::Handle, out::Out)
        end))
    end
end

"""
    boundingbox(selection)

The smallest `CartesianIndices` of the array that hold every selected cell.
"""
function boundingbox(selection::Selection)::CartesianIndices
    rank = storagerank(selection.transform)
    origin, shape = zeros(Int64, rank), zeros(Int64, rank)
    @library zarrplan_transform_bounding_box(
        selection.transform.handle::Handle, rank::Csize_t, origin::Ptr{Int64}, shape::Ptr{Int64},
    )
    return CartesianIndices(map(torange, todims(origin), todims(shape)))
end

"""
    sourcecells(selection, cell::CartesianIndex)
    sourcecells(selection, cells = CartesianIndices(size(selection)))

The `CartesianIndex` in the array of a cell of the selection, or of each in an array of them.
"""
sourcecells(selection::Selection, cell::CartesianIndex) = only(sourcecells(selection, [cell]))

function sourcecells(
    selection::Selection{N},
    cells::AbstractArray{CartesianIndex{N}} = CartesianIndices(size(selection)),
)::Array where {N}
    checkedindices(selection, (cells,))
    (; handle, shape), listed = selection.transform, vec(collect(cells))
    points = Matrix{Int64}(undef, length(shape), length(listed))
    columns = view(PermutedDimsArray(points, (2, 1)), :, length(shape):-1:1)
    length(shape) == N ? splitpoints!(columns, listed) :
    unravel!(columns, shape, linearcells(listed))
    rank = storagerank(selection.transform)
    out = Matrix{Int64}(undef, rank, length(listed))
    @library zarrplan_transform_apply(
        handle::Handle, length(listed)::Csize_t, length(shape)::Csize_t,
        points::Ptr{Int64}, rank::Csize_t, out::Ptr{Int64},
    )
    return reshape(tocells(out, Val(rank)), size(cells))
end

tocells(points::Matrix{Int64}, ::Val{K}) where {K} =
    [CartesianIndex(ntuple(d -> points[K + 1 - d, i] + 1, Val(K))) for i in axes(points, 2)]

"Owns the two transforms that `create` writes, or gives `nothing` if it writes none."
function makeselections(create::Function)::Union{NTuple{2,Selection},Nothing}
    outs = Ref(C_NULL), Ref(C_NULL)
    create(outs...)
    first(outs)[] == C_NULL && return nothing
    return map(out -> Selection(Transform(Handle{:transform}(out[]))), outs)
end

"""
    intersect(selection, box::CartesianIndices) -> (; source, request)

The selected cells that lie in a box of the array, as two selections of one size: of the array, and
of `selection`'s result. If there are none, it is `nothing`.
"""
function Base.intersect(selection::Selection, box::CartesianIndices{K}) where {K}
    all(range -> step(range) == 1, box.indices) || throw(ArgumentError("$box has steps"))
    origin, shape = toaxes(first(box)), toaxes(size(box))
    both = withtransform(selection) do transform
        makeselections() do source, request
            @library zarrplan_transform_intersect(
                transform.handle::Handle, K::Csize_t, origin::Ptr{Int64}, shape::Ptr{Int64},
                source::Out, request::Out,
            )
        end
    end
    return isnothing(both) ? nothing : (source = both[1], request = both[2])
end

"""
    tojson(selection)
    parse(Selection, json)

A selection as ndsel or TensorStore's `IndexTransform` JSON, which count from 0 and list dimensions
in the metadata's order. Parsing moves the domain to the origin.
"""
function tojson(selection::Selection)::String
    return withtransform(selection) do transform
        readtext() do buffer, capacity, size
            @library zarrplan_transform_to_json(
                transform.handle::Handle, buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
            )
        end
    end
end

function Base.parse(::Type{Selection}, json::AbstractString)::Selection
    text = String(json)
    return Selection(atzero(maketransform() do out
        @library zarrplan_transform_from_json(text::Ptr{UInt8}, sizeof(text)::Csize_t, out::Out)
    end))
end
