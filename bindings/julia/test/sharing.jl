# Several handles, tasks and threads at work on one stored array.

using Sockets
using ZarrPlan: deleteobject!, getobject, getrange, putobject!

"A store that lets other tasks run in the middle of each request."
struct Yielding
    inner::MemoryStore
    pause::Function
end

ZarrPlan.getobject(store::Yielding, key) = (store.pause(); getobject(store.inner, key))
ZarrPlan.getrange(store::Yielding, key::String, offset::Int, count::Int) =
    (store.pause(); getrange(store.inner, key, offset, count))
ZarrPlan.putobject!(store::Yielding, key::String, bytes) =
    (store.pause(); putobject!(store.inner, key, bytes))
ZarrPlan.deleteobject!(store::Yielding, key::String) = deleteobject!(store.inner, key)

function newstores(cells, codecs)
    folder, metadata = DirectoryStore(mktempdir()), v3([cells], [cells], codecs; type = "int64")
    putobject!(folder, "zarr.json", metadata)
    memory = MemoryStore("zarr.json" => metadata)
    return Any[folder, memory, Yielding(deepcopy(memory), yield)]
end

reopened(store; options...) = ZarrArray{Int,1}(store; sync = false, options...)

@testset "no write is lost: $(typeof(store))" for store in newstores(64, sharding([2]))
    @sync for start in 1:16
        array = reopened(store)
        Threads.@spawn foreach(i -> array[i] = i, start:16:64)
    end
    @test Array(reopened(store)) == 1:64
end

@testset "a read sees one version: $(typeof(store))" for store in newstores(64, sharding([16]))
    # Leaving out the first inner chunk moves the others within the shard.
    version(round) = [fill(round % 2, 16); fill(round, 16); fill(-round, 32)]
    writer, reader = copyto!(reopened(store), version(1)), reopened(store; maxgap = 0, maxfetch = 1)
    writing, torn = Threads.@spawn(foreach(round -> copyto!(writer, version(round)), 2:150)), 0
    while !istaskdone(writing)
        cells = Array(reader)
        torn += cells != version(cells[17])
        yield()
    end
    wait(writing)
    @test torn == 0
end

@testset "a lock's holder may sleep on the waiter's thread" begin
    for store in newstores(2, COUNTED)[1:2]
        holding, same = Base.Event(), (bytes, _) -> bytes
        slow(bytes, _) = (notify(holding); sleep(0.05); bytes)
        holder = @async reopened(store; codecs = ["counted" => Codec(same, slow)])[1] = 1
        waiter = reopened(store; codecs = ["counted" => Codec(same, same)])
        wait(holding)
        waiter[2] = 2
        wait(holder)
        @test Array(waiter) == [1, 2]
    end
end

@testset "waiters leave room for a holder's timers and spawned tasks" begin
    for pause in (() -> sleep(0.001), () -> wait(Threads.@spawn sleep(0.001)))
        memory = newstores(32, sharding([32]))[2]
        array = reopened(Yielding(memory, pause))
        @sync for i in 1:32
            Threads.@spawn array[i] = i
        end
        @test Array(reopened(memory)) == 1:32
    end
end

@testset "a URL, whose server collects garbage while the library waits for it" begin
    store = createarray(Int, MemoryStore(), (4,)).source.store
    copyto!(reopened(store), 1:4)
    port, server = listenany(ip"127.0.0.1", 0)
    function answer(client)
        key = only(match(r"GET /(\S+)\?secret ", readuntil(client, "\r\n\r\n")))
        body = getobject(store, String(key))
        GC.gc(false)
        print(client, "HTTP/1.1 ", isnothing(body) ? "404 Not Found" : "200 OK", "\r\n")
        body = something(body, UInt8[])
        write(client, "Connection: close\r\nContent-Length: $(length(body))\r\n\r\n", body)
        close(client)
    end
    @async while true
        answer(accept(server))
    end
    # The server needs a thread that the reader is not on.
    if Threads.nthreads() > 1
        url, found, last = "http://127.0.0.1:$port", Ref{Any}(), Threads.nthreads()
        Threads.@threads :static for thread in 1:last
            thread == last || continue
            array = reopened("$url?secret")
            found[] = (Array(array), repr(array))
        end
        @test found[] == (1:4, "4-element ZarrArray{Int64} in $url")
    end
    close(server)
end

@testset "a failed write leaves the old chunk" begin
    array = fill!(createarray(UInt8, mktempdir(), (2^16,); encoding = [(name = "bytes",)]), 1)
    # A limit on the size of files fails a write part-way, as a full disk does.
    RLIMIT_FSIZE, SIGXFSZ, SIG_IGN, limits = 1, 25, 1, zeros(UInt64, 2)
    @ccall getrlimit(RLIMIT_FSIZE::Cint, limits::Ptr{UInt64})::Cint
    handler = @ccall signal(SIGXFSZ::Cint, SIG_IGN::Int)::Int
    @ccall setrlimit(RLIMIT_FSIZE::Cint, UInt64[1000, limits[2]]::Ptr{UInt64})::Cint
    outcome = try
        fill!(array, 2)
    catch e
        e
    end
    @ccall setrlimit(RLIMIT_FSIZE::Cint, limits::Ptr{UInt64})::Cint
    @ccall signal(SIGXFSZ::Cint, handler::Int)::Int
    @test outcome isa SystemError && outcome.errnum == Libc.EFBIG
    @test Array(array) == ones(2^16) && keys(array.source.store) == ["c/0", "zarr.json"]
end
