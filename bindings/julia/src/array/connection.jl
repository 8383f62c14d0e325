# The library's store for a Julia value: a folder, or a user's store, which it calls back.

"Arrays of the same store share one of these, and so their locks and their cache."
mutable struct Connection
    const store::Any
    # Which optional methods the store had. One that is defined later makes a new connection.
    const hasranges::Bool
    const hasversions::Bool
    const haslisting::Bool
    handle::Handle{:store}

    function Connection(@nospecialize(store::Any))
        store isa DirectoryStore && return new(store, true, true, true)
        range = Tuple{typeof(store),String,Int,Int}
        return new(
            store, which(getrange, range) !== which(getrange, Tuple{Any,String,Int,Int}),
            hasmethod(getversioned, range), hasmethod(listobjects, Tuple{typeof(store),String}),
        )
    end
end

abilities(c::Connection) = (c.hasranges, c.hasversions, c.haslisting)

Base.:(==)(a::Connection, b::Connection) = a.store === b.store && abilities(a) == abilities(b)
Base.hash(connection::Connection, seed::UInt) = hash(objectid(connection.store), seed)

"Each lasts for as long as a handle that was made from it."
const CONNECTIONS = WeakKeyDict{Connection,Nothing}()

connect(store::Union{MemoryStore,Location})::Handle{:store} = store.handle

function connect(@nospecialize(store::Any))::Handle{:store}
    new = Connection(store)
    known = getkey(CONNECTIONS, new, nothing)
    isnothing(known) || return known.handle
    new.handle = store isa DirectoryStore ? openstore(store.path, new) : hoststore(new)
    # Another task may have been quicker.
    @lock CONNECTIONS begin
        shared = getkey(CONNECTIONS, new, new)
        shared === new && (CONNECTIONS[new] = nothing)
        return shared.handle
    end
end

onget(
    connection::Connection, ::Ptr{Cvoid}, key::Cstring, offset::Int64, count::Int64,
    reply::Ptr{Cvoid}, ::Ptr{CError},
) = callback(() -> answerget(connection, unsafe_string(key), Int(offset), Int(count), reply))

# About what can be copied in no time, and in each nanosecond.
const SMALL_OBJECT, BYTES_PER_NANOSECOND = 2^16, 8

function answerget(
    connection::Connection, key::String, offset::Int, count::Int, reply::Ptr{Cvoid},
)::Int32
    (; store, hasranges, hasversions), began = connection, time_ns()
    iswhole = count < 0 || !hasranges && !hasversions
    found = hasversions ? getversioned(store, key, offset, count) :
        iswhole ? getobject(store, key) : getrange(store, key, offset, count)
    isnothing(found) && return statusnumber(:not_found)
    bytes, version = hasversions ? (found[1], String(found[2])::String) : (found, nothing)
    total = iswhole ? length(bytes)::Int : -1
    # The library keeps a copy of a whole object for its next ranges, which pays unless the store
    # has it at hand.
    if count >= 0 && total > SMALL_OBJECT + BYTES_PER_NANOSECOND * (time_ns() - began)
        bytes = view(bytes, clip(total, offset, count))
    end
    status = isnothing(version) ?
        @library(zarrplan_reply_object(reply::Ptr{Cvoid}, total::Int64, C_NULL::Cstring)::Int32) :
        @library(zarrplan_reply_object(reply::Ptr{Cvoid}, total::Int64, version::Cstring)::Int32)
    return status == 0 ? replybytes(reply, bytes) : status
end

onput(
    connection::Connection, ::Ptr{Cvoid}, key::Cstring, bytes::Ptr{UInt8}, size::Csize_t,
    ::Ptr{CError},
) = callback() do
    putobject!(connection.store, unsafe_string(key), loadtext(Vector{UInt8}, bytes, size))
    Int32(0)
end

onremove(connection::Connection, ::Ptr{Cvoid}, key::Cstring, ::Ptr{CError}) = callback() do
    deleteobject!(connection.store, unsafe_string(key))
    Int32(0)
end

onlist(connection::Connection, ::Ptr{Cvoid}, prefix::Cstring, reply::Ptr{Cvoid}, ::Ptr{CError}) =
    callback() do
        for listed in listobjects(connection.store, unsafe_string(prefix))
            key = String(listed)::String
            status = @library zarrplan_reply_key(reply::Ptr{Cvoid}, key::Cstring)::Int32
            status == 0 || return status
        end
        Int32(0)
    end

struct CHostStore
    get::Ptr{Cvoid}
    put::Ptr{Cvoid}
    remove::Ptr{Cvoid}
    list::Ptr{Cvoid}
    release::Ptr{Cvoid}
    context::Ptr{Cvoid}
    flags::UInt32
    requests::UInt32
end

const HOST_VERSIONS = UInt32(2)

# The handles keep the connection alive, so there is nothing to release from a finalizer.
function hoststore(connection::Connection)::Handle{:store}
    get = @cfunction(onget, Int32,
        (Ref{Connection}, Ptr{Cvoid}, Cstring, Int64, Int64, Ptr{Cvoid}, Ptr{CError}))
    put = @cfunction(onput, Int32,
        (Ref{Connection}, Ptr{Cvoid}, Cstring, Ptr{UInt8}, Csize_t, Ptr{CError}))
    remove = @cfunction(onremove, Int32, (Ref{Connection}, Ptr{Cvoid}, Cstring, Ptr{CError}))
    list = @cfunction(onlist, Int32,
        (Ref{Connection}, Ptr{Cvoid}, Cstring, Ptr{Cvoid}, Ptr{CError}))
    host = CHostStore(
        get, put, remove, connection.haslisting ? list : C_NULL, C_NULL,
        pointer_from_objref(connection), connection.hasversions ? HOST_VERSIONS : 0, 0,
    )
    name = String(summary(connection.store))::String
    return monitored(connection) do out
        @library zarrplan_store_from_host(name::Cstring, host::Ref{CHostStore}, out::Out)
    end
end
