"""
    ZarrPlan.getobject(store, key::String)

The bytes of a stored object, or `nothing` if there is none. Any type with this method is a store
that can be read. An array never changes the bytes that it is given.
"""
function getobject end

"""
    ZarrPlan.getrange(store, key::String, offset::Int, count::Int)

`count` bytes of an object, or `nothing` if it is not stored. `offset` is the number of bytes to
skip, and `-count` asks for the last ones. An object that is too short gives what it has. A store
without this method is asked for whole objects.
"""
function getrange(store::Any, key::String, offset::Int, count::Int)
    bytes = getobject(store, key)
    return isnothing(bytes) ? nothing : view(bytes, clip(length(bytes), offset, count))
end

"As much as there is of `count` bytes at `offset`, which counts from the end if it is negative."
function clip(total::Int, offset::Int, count::Int)::UnitRange{Int}
    start = clamp(offset < 0 ? total + offset : offset, 0, total)
    return torange(start, clamp(count, 0, total - start))
end

"""
    ZarrPlan.putobject!(store, key::String, bytes::Vector{UInt8})

Stores an object in place of any old one. The store may keep `bytes`.
"""
putobject!(store::Any, key::String, ::Any) = throw(readonly(store, key, "putobject!"))

"""
    ZarrPlan.deleteobject!(store, key::String)

Removes an object, if it is stored.
"""
deleteobject!(store::Any, key::String) = throw(readonly(store, key, "deleteobject!"))

readonly(store::Any, key::String, verb::String) =
    ArgumentError("cannot change $key: a $(typeof(store)) has no method of ZarrPlan.$verb")

"""
    ZarrPlan.listobjects(store, prefix::String)

The keys that start with `prefix`, which is empty or ends with `/`. Those of a deeper folder may be
given as that folder, ending with `/`. Without this method a store lists groups only from
consolidated metadata, and cannot delete them.
"""
function listobjects end

"""
    ZarrPlan.getversioned(store, key::String, offset::Int, count::Int)

`(bytes, version)`, or `nothing` if the object is not stored. The bytes are those of
[`ZarrPlan.getrange`](@ref), or with a `count` of -1 the whole object. The version is a string that
changes whenever the object does, such as an ETag. Arrays read by this method if a store has it, and
then keep decoded chunks in the cache.
"""
function getversioned end

"""
    DirectoryStore(path)

A store with a file for each object. A file is replaced in one step, by renaming a new one.
"""
struct DirectoryStore
    path::String

    DirectoryStore(path::AbstractString) = new(abspath(path))
end

"""
    MemoryStore(objects = ())

A store in memory. It starts with copies of `objects`, which are `key => bytes` pairs or a `Dict`;
text will do for bytes. `keys(store)` lists what it holds.
"""
struct MemoryStore
    handle::Handle{:store}
    ballast::Base.RefValue{Vector{UInt8}}

    function MemoryStore(objects::Any = ())
        store = new(monitored(out -> @library zarrplan_store_memory(out::Out)), Ref(UInt8[]))
        for (key, bytes) in objects
            putobject!(store, String(key), bytes)
        end
        return store
    end
end

MemoryStore(object::Pair, others::Pair...) = MemoryStore((object, others...))

"""
The collector cannot see the library's memory, and would let dead stores pile up. So a store holds a
vector, which is never touched, of about the size of its largest array.
"""
function weigh!(store::MemoryStore, bytes::Float64)::Nothing
    size = floor(Int, min(bytes, 2.0^28))
    size > max(2 * length(store.ballast[]), 2^20) && (store.ballast[] = Vector{UInt8}(undef, size))
    return
end

"A zip file or a URL."
struct Location
    handle::Handle{:store}
end

"The store that a path or a URL stands for."
function tostore(given::String)::Union{DirectoryStore,Location}
    contains(given, "://") && return Location(openstore(given))
    path = abspath(given)
    return isfile(path) ? Location(openstore(path)) : DirectoryStore(path)
end

openstore(location::String, needs::Any = nothing)::Handle{:store} = monitored(needs) do out
    @blocking zarrplan_store_open(location::Cstring, 0::Csize_t, C_NULL::Ptr{Cvoid}, out::Out)
end

"The store that `create` makes, with the monitor that all calls need."
monitored(create::Function, needs::Any = nothing)::Handle{:store} =
    closing(store -> withmonitor(store, nothing), makehandle(create, Handle{:store}, needs))

function withmonitor(store::Handle{:store}, @nospecialize(progress::Any))::Handle{:store}
    box = Ref{Any}(progress)
    monitor = CMonitor(isnothing(progress) ? C_NULL : pointer_from_objref(box))
    return makehandle(Handle{:store}, Any[store, box]) do out
        @library zarrplan_store_with_monitor(store::Handle, monitor::Ref{CMonitor}, out::Out)
    end
end

const BuiltIn = Union{DirectoryStore,MemoryStore,Location}

"A range of an object, or with a count of -1 all of it, and the object's size."
function fetchbytes(store::Handle{:store}, key::String, offset::Int = 0, count::Int = -1)
    out, total = Ref(C_NULL), Ref{Int64}()
    return unless(:not_found) do
        @blocking zarrplan_store_get(
            store::Handle, key::Cstring, offset::Int64, count::Int64, out::Out, total::Ref{Int64},
        )
        (bytes = only(takestrings(Vector{UInt8}, out[])), total = Int(total[]))
    end
end

function connect(store::BuiltIn, key::String)::Handle{:store}
    store isa DirectoryStore && any(in(("", "..")), eachsplit(key, '/')) &&
        throw(ArgumentError("$(repr(key)) is not a key inside a store"))
    return connect(store)
end

function getobject(store::BuiltIn, key::String)
    found = fetchbytes(connect(store, key), key)
    return isnothing(found) ? nothing : found.bytes
end

function getrange(store::BuiltIn, key::String, offset::Int, count::Int)
    # The library refuses a huge range even of a small object, so the size is asked for first.
    if !(0 < count <= 2^20) || offset < 0 && offset != -count
        sized = fetchbytes(connect(store, key), key, 0, 0)
        isnothing(sized) && return nothing
        range = clip(sized.total, offset, count)
        offset, count = first(range) - 1, length(range)
    end
    found = fetchbytes(connect(store, key), key, offset, count)
    return isnothing(found) ? nothing : found.bytes
end

function putobject!(store::BuiltIn, key::String, given::Any)::Nothing
    bytes = given isa AbstractString ? String(given) : convert(Vector{UInt8}, given)
    @blocking zarrplan_store_put(
        connect(store, key)::Handle, key::Cstring, bytes::Ptr{UInt8}, sizeof(bytes)::Csize_t,
    )
end

deleteobject!(store::BuiltIn, key::String)::Nothing =
    @blocking zarrplan_store_delete(connect(store, key)::Handle, key::Cstring)

listobjects(store::BuiltIn, prefix::String)::Vector{String} = allkeys(connect(store), prefix)

function allkeys(store::Handle{:store}, path::String)::Vector{String}
    out = Ref(C_NULL)
    @blocking zarrplan_store_keys(store::Handle, path::Cstring, out::Out)
    return takestrings(String, out[])
end

Base.keys(store::Union{DirectoryStore,MemoryStore})::Vector{String} = listobjects(store, "")

Base.show(io::IO, store::MemoryStore) =
    print(io, "MemoryStore of ", length(keys(store)), " objects")
Base.show(io::IO, store::DirectoryStore) = print(io, "DirectoryStore(", repr(store.path), ")")
Base.summary(io::IO, store::BuiltIn) = show(io, store)

Base.show(io::IO, store::Location) = print(io, readtext() do buffer, capacity, size
    @library zarrplan_store_location(
        store.handle::Handle, buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
    )
end)
