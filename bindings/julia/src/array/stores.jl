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
    part = slice(Bytes(getobject(store, key)), offset, count)
    return isabsent(part) ? nothing : view(part.data, torange(part.offset, part.size))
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
A range, or with a size of -1 the whole object, to be read at once and left as it is; and the
object's size, or -1 if the store does not tell.
"""
borrow(store::Any, key::String, offset::Int, size::Int)::Tuple{Bytes,Int} =
    (Bytes(size < 0 ? getobject(store, key) : getrange(store, key, offset, size)), -1)

"The store's own copy of an object, if it may be changed in place."
inplace(::Any, ::String)::Bytes = ABSENT

"As `putobject!`, for bytes that no one else holds."
handover!(store::Any, key::String, bytes::Vector{UInt8}) = putobject!(store, key, bytes)

"The `maxgap` and `maxfetch` that suit a store, where the library's do not."
fetchlimits(::Any) = (maxgap = nothing, maxfetch = nothing)

"""
    DirectoryStore(path)

A store with a file for each object. A file is replaced in one step, by renaming a new one.
"""
struct DirectoryStore
    path::String

    DirectoryStore(path::AbstractString) = new(abspath(path))
end

function filepath(store::DirectoryStore, key::String)::String
    parts = split(key, Sys.iswindows() ? r"[/\\:]" : '/')
    any(in(("", "..")), parts) && throw(ArgumentError("$(repr(key)) is not a key inside a store"))
    return joinpath(store.path, key)
end

function borrow(store::DirectoryStore, key::String, offset::Int, size::Int)::Tuple{Bytes,Int}
    path = filepath(store, key)
    file = try
        open(path; lock = false)
    catch e
        e isa SystemError && e.errnum == Libc.ENOENT ? (return ABSENT, -1) : rethrow()
    end
    return closing(file) do file
        info = stat(file)
        isdir(info) && throw(SystemError("reading $(repr(path))", Libc.EISDIR))
        total = Int(filesize(info))
        start, count = clip(total, offset, size < 0 ? total : size)
        Bytes(read!(seek(file, start), Vector{UInt8}(undef, count))), total
    end
end

getobject(store::DirectoryStore, key::String) = getrange(store, key, 0, typemax(Int))

function getrange(store::DirectoryStore, key::String, offset::Int, count::Int)
    part, _ = borrow(store, key, offset, count)
    return isabsent(part) ? nothing : part.data
end

function putobject!(store::DirectoryStore, key::String, bytes::Any)::Nothing
    path = filepath(store, key)
    partial = tempname(mkpath(dirname(path)); cleanup = false)
    try
        write(partial, bytes)
        Base.rename(partial, path)
    catch
        rm(partial; force = true)
        rethrow()
    end
    return
end

deleteobject!(store::DirectoryStore, key::String)::Nothing = rm(filepath(store, key); force = true)

# A request costs about as much as reading this many cached bytes.
fetchlimits(::DirectoryStore) = (maxgap = 32 * 1024, maxfetch = nothing)

struct CChunk
    bytes::Ptr{UInt8}
    size::Csize_t
end

"Every innermost chunk of an array in a [`MemoryStore`](@ref). One that is not stored is at NULL."
mutable struct ChunkTable
    const keys::Vector{String} # of the objects, in C order
    const guards::Vector{UInt8} # their numbers
    const owners::Vector{Bytes}
    const starts::Vector{Ptr{UInt8}} # by object, and then by slot
    const chunks::Vector{CChunk} # in the library's order
    const emptied::Vector{Csize_t} # room for the one writer
    const iswhole::Bool
end

"An array's table, until the store changes. Without one, what it has spent on looking chunks up."
mutable struct Residence
    @atomic credit::Float64
    @atomic table::Union{ChunkTable,Nothing}
end

Residence() = Residence(0, nothing)

# A copy of the table would point at the original's chunks.
Base.deepcopy_internal(::Residence, ::IdDict) = Residence()

evict!(residence::Residence)::Nothing = @atomic residence.table = nothing

"""
    MemoryStore(objects = ())

A store in memory. It starts with copies of `objects`, which are `key => bytes` pairs or a `Dict`;
text will do for bytes. `keys(store)` lists what it holds.
"""
struct MemoryStore
    objects::Dict{String,Vector{UInt8}}
    residences::Dict{String,Residence} # those that may have a table, by prefix
    lock::Threads.SpinLock

    function MemoryStore(objects::Any = ())
        store = new(Dict{String,Vector{UInt8}}(), Dict{String,Residence}(), Threads.SpinLock())
        for (key, bytes) in objects
            putobject!(store, String(key), bytes)
        end
        return store
    end
end

MemoryStore(object::Pair, others::Pair...) = MemoryStore((object, others...))

function inplace(store::MemoryStore, key::String)::Bytes
    lock(store.lock) # a lookup cannot throw
    data = get(store.objects, key, nothing)
    unlock(store.lock)
    return Bytes(data)
end

borrow(store::MemoryStore, key::String, offset::Int, size::Int)::Tuple{Bytes,Int} =
    borrow(inplace(store, key), key, offset, size)

borrow(object::Bytes, ::String, offset::Int, size::Int)::Tuple{Bytes,Int} =
    (size < 0 ? object : slice(object, offset, size), object.size)

function changeobjects!(change!::F, store::MemoryStore)::Nothing where {F}
    @lock store.lock begin
        if !isempty(store.residences)
            foreach(evict!, values(store.residences))
            empty!(store.residences)
        end
        change!(store.objects)
    end
    return
end

handover!(store::MemoryStore, key::String, bytes::Vector{UInt8})::Nothing =
    changeobjects!(objects -> objects[key] = bytes, store)

# Copies go in and out, because arrays change the store's own vectors.
getobject(store::MemoryStore, key::String) = getrange(store, key, 0, typemax(Int))

function getrange(store::MemoryStore, key::String, offset::Int, count::Int)
    part, _ = borrow(store, key, offset, count)
    return isabsent(part) ? nothing : tovector(part)
end

putobject!(store::MemoryStore, key::String, bytes::Any)::Nothing =
    handover!(store, key, Vector{UInt8}(bytes isa AbstractString ? String(bytes) : bytes))

deleteobject!(store::MemoryStore, key::String)::Nothing =
    changeobjects!(objects -> delete!(objects, key), store)

fetchlimits(::MemoryStore) = (maxgap = typemax(Int64), maxfetch = typemax(Int64))

Base.keys(store::MemoryStore)::Vector{String} = sort!(@lock store.lock collect(keys(store.objects)))

Base.show(io::IO, store::MemoryStore) =
    print(io, "MemoryStore of ", length(store.objects), " objects")

Base.summary(io::IO, store::Union{DirectoryStore,MemoryStore}) = show(io, store)
