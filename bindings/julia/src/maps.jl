"""
    IndexMap(offset)
    IndexMap(offset, stride, dim::Integer)
    IndexMap(offset, stride, values::AbstractArray)

How a cell `I` of a [`Selection`](@ref) gives the index in one dimension of the array: `offset`,
`offset + stride * I[dim]`, or `offset + stride * values[I]`. `values` has the selection's size, or
1 in the dimensions that it does not vary over. The fields are `offset`, `stride` and `input`, which
is `nothing`, `dim` or `values`.

[`indexmaps`](@ref) takes a selection apart, and `Selection(dims, maps)` builds one.

```julia
diagonal = Selection((9,), [IndexMap(0, 1, 1), IndexMap(0, 1, 1)])
```
"""
struct IndexMap
    offset::Int64
    stride::Int64
    input::Union{Nothing,Int,Array{Int64}}

    IndexMap(offset::Integer) = new(offset, 0, nothing)
    IndexMap(offset::Integer, stride::Integer, dim::Integer) = new(offset, stride, Int(dim))
    IndexMap(offset::Integer, stride::Integer, values::AbstractArray{<:Integer}) =
        new(offset, stride, convert(Array{Int64}, values))
end

const MAP_CONSTANT, MAP_AFFINE, MAP_ARRAY = Int32.((1, 2, 3))

struct CMap
    kind::Int32
    dtype::Int32
    offset::Int64
    stride::Int64
    request_axis::Csize_t
    data::Ptr{Cvoid}
    shape::Ptr{Int64}
    strides::Ptr{Int64}
end

"The maps by dimension. Their pointers are valid while the transform is in use."
function cmaps(transform::Transform)::Vector{CMap}
    out = Ref{CMap}()
    return map((storagerank(transform) - 1):-1:0) do axis
        @library zarrplan_transform_map(transform.handle::Handle, axis::Csize_t, out::Ref{CMap})
        out[]
    end
end

function maptext(map::CMap, shape::Vector{Int})::String
    map.kind == MAP_CONSTANT && return string(map.offset + 1)
    map.kind == MAP_ARRAY && return "listed"
    d = length(shape) - Int(map.request_axis)
    start, stop = map.offset + 1, map.offset + 1 + map.stride * (shape[d] - 1)
    return string(start, map.stride == 1 ? "" : ":$(map.stride)", ":$stop along dimension $d")
end

"""
    indexmaps(selection)

The [`IndexMap`](@ref) of each dimension of the array.
"""
indexmaps(selection::Selection)::Vector{IndexMap} = withtransform(indexmaps, selection)

function indexmaps(transform::Transform)::Vector{IndexMap}
    rank = length(transform.shape)
    return use(transform.handle) do handle
        maps = cmaps(transform)
        map(maps, (length(maps) - 1):-1:0) do m, axis
            m.kind == MAP_CONSTANT && return IndexMap(Base.checked_add(m.offset, 1))
            offset = Base.checked_sub(m.offset, m.stride - 1)
            m.kind == MAP_AFFINE && return IndexMap(offset, m.stride, rank - Int(m.request_axis))
            values = Array{Int64}(undef, todims(loadvalues(m.shape, rank)))
            @library zarrplan_transform_index_array(
                handle::Ptr{Cvoid}, axis::Csize_t, values::Ptr{Int64}, length(values)::Csize_t,
            )
            IndexMap(offset, m.stride, values .+= 1)
        end
    end
end

Selection(dims::NTuple{N,Integer}, maps::AbstractVector{IndexMap}) where {N} =
    Selection{N}(Transform(Int[dims...], collect(maps)))

function Transform(shape::Vector{Int}, maps::Vector{IndexMap})::Transform
    rank, kept = length(shape), Any[]
    list = map(reverse(maps)) do (; offset, stride, input)
        start = Base.checked_add(offset, stride - 1)
        isnothing(input) && return CMap(MAP_CONSTANT, INT64, start, 0, 0, C_NULL, C_NULL, C_NULL)
        if input isa Int
            input in 1:rank || throw(DimensionMismatch("a map reads dimension $input of $rank"))
            return CMap(MAP_AFFINE, INT64, start, stride, rank - input, C_NULL, C_NULL, C_NULL)
        end
        ndims(input) <= rank ||
            throw(DimensionMismatch("a map's values have $(ndims(input)) dimensions of $rank"))
        values, extents = Base.checked_sub.(vec(input), 1), Int64[size(input, d) for d in rank:-1:1]
        push!(kept, values, extents)
        CMap(MAP_ARRAY, INT64, start, stride, 0, pointer(values), pointer(extents), C_NULL)
    end
    return maketransform() do out
        GC.@preserve kept @library zarrplan_transform_create_from_maps(
            rank::Csize_t, C_NULL::Ptr{Int64}, toaxes(shape)::Ptr{Int64},
            length(list)::Csize_t, convert(Vector{CMap}, list)::Ptr{CMap}, out::Out,
        )
    end
end
