# Copies of stored arrays and of whole stores.

const COPY_MEMORY = 256 * 2^20

"""
    copyto!(to::ZarrArray, from::ZarrArray; memory)

Copies between any chunks, codecs and stores. With the same size and element type it holds about
`memory` bytes at most: by default 256 MiB, or more if the chunks need that. Otherwise, and where
the two may be parts of one stored array, it reads all of `from` first. To convert numbers on the
way, open `from` with `convert = true`.
"""
function Base.copyto!(to::ZarrArray, from::ZarrArray; memory::Union{Integer,Nothing} = nothing)
    T = eltype(from)
    bytes = T <: Stringlike ? Inf : Float64(length(from)) * itemsize(T)
    fits = bytes <= something(memory, COPY_MEMORY) ÷ 8
    (fits || !canstream(to, from)) && return storecells!(to, from)
    bound = isnothing(memory) ? max(COPY_MEMORY, 8 * (chunkbytes(to) + chunkbytes(from))) : memory
    withview(from.stored, from.cells, nothing) do source
        withview(to.stored, to.cells, nothing) do target
            @blocking zarrplan_array_copy(
                source::Handle, target::Handle, bound::Int64, 0::Int64, 1::Int64,
            )
        end
    end
    return to
end

"The bytes of the largest innermost chunk."
function chunkbytes(array::ZarrArray{T})::Int where {T}
    largest(grid::Grid) = ntuple(d -> maximum(first, chunkedges(grid, d); init = 1), ndims(grid))
    dims = something(chunksize(array), closing(largest, Grid(array)))
    return floor(Int, min(prod(Float64, dims; init = Float64(itemsize(T))), 2.0^58))
end

"Whether the library's copy gives what reading all and then writing it would."
function canstream(to::ZarrArray, from::ZarrArray)::Bool
    a, b, T = to.stored, from.stored, eltype(to)
    T == eltype(from) && size(to) == size(from) || return false
    isnothing(to.cells.window) && isnothing(from.cells.window) || return false
    to.cells.transform.shape == from.cells.transform.shape || return false
    isplain(stored::Stored) = stored.requesttype == C_NULL
    isnumber(stored::Stored) = !isplain(stored) || haskey(ELEMENT_TYPES, stored.datatype)
    T <: Stringlike || (isplain(a) || isplain(b)) && isnumber(a) && isnumber(b) ||
        isplain(a) && isplain(b) && a.datatype == b.datatype || return false
    @library(zarrplan_array_is_same(a.handle::Handle, b.handle::Handle)::Int32) == 0 || return false
    # A user's store may lead to the other's objects, which matters only if cells change places.
    isknown = to.source.store isa BuiltIn && from.source.store isa BuiltIn
    return isknown || isnothing(to.viewof) && isnothing(from.viewof) || Grid(to) != Grid(from)
end

objects(store::MemoryStore) = (key => getobject(store, key) for key in keys(store))

# Another task may delete an object after it was listed.
isstored((_, bytes)::Pair)::Bool = !isnothing(bytes)

function Serialization.serialize(stream::AbstractSerializer, store::MemoryStore)
    Serialization.serialize_type(stream, MemoryStore)
    serialize(stream, Dict{String,Vector{UInt8}}(Iterators.filter(isstored, objects(store))))
end

Serialization.deserialize(stream::AbstractSerializer, ::Type{MemoryStore}) =
    MemoryStore(deserialize(stream))

Base.deepcopy_internal(store::MemoryStore, copies::IdDict) =
    get!(() -> MemoryStore(Iterators.filter(isstored, objects(store))), copies, store)

"""
The same path in a store in memory, since a copy of any other might still lead to the same objects.
`listed` gives the keys to copy.
"""
function copysource(listed::Function, source::Source, copies::IdDict)::Source
    return get!(copies, source) do
        (; store, path, options, handle) = source
        store isa MemoryStore &&
            return opensource(Base.deepcopy_internal(store, copies), path, copy(options))
        found = (key => fetchbytes(handle, key) for key in listed())
        own = MemoryStore(key => object.bytes for (key, object) in found if !isnothing(object))
        opensource(own, path, copy(options))
    end
end

"The keys that an array's objects have, or for a store that cannot list them, may have."
function objectkeys(array::ZarrArray)::Vector{String}
    (; handle, path) = array.source
    listed = unless(() -> allkeys(handle, path), :unsupported)
    isnothing(listed) || return listed
    layout = Layout(array.stored.layout, Grid(array))
    chunks = [chunkkey(layout, chunk) for chunk in vec(chunkindices(layout.grid))]
    return String[joinkey(path, name) for name in [METADATA...; chunks]]
end

function Base.deepcopy_internal(array::ZarrArray{T,N}, copies::IdDict) where {T,N}
    return get!(copies, array) do
        source = copysource(() -> objectkeys(array), array.source, copies)
        stored = get!(copies, array.stored) do
            handle = makehandle(Handle{:array}, source.handle) do out
                @library zarrplan_array_from_layout(
                    source.handle::Handle, source.path::Cstring, array.stored.layout::Handle,
                    C_NULL::Ptr{Cvoid}, out::Out,
                )
            end
            first(describe(handle, T, source))
        end
        viewof = Base.deepcopy_internal(array.viewof, copies)
        ZarrArray{T,N}(source, stored, array.cells, array.size, viewof)
    end
end

Base.deepcopy_internal(source::Source, copies::IdDict) =
    copysource(() -> allkeys(source.handle, source.path), source, copies)
