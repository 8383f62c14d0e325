# Stores, codecs and monitors of the user's.

using ZarrPlan: deleteobject!, getobject, getrange, putobject!

"A store that calls `before` with each key that it is asked for or given."
struct Hooked
    inner::MemoryStore
    before::Any
end

ZarrPlan.getobject(store::Hooked, key) = (store.before(key); getobject(store.inner, key))
ZarrPlan.putobject!(store::Hooked, key::String, bytes) =
    (store.before(key); putobject!(store.inner, key, bytes))
ZarrPlan.deleteobject!(store::Hooked, key::String) = deleteobject!(store.inner, key)

struct Versioned
    inner::MemoryStore
end

ZarrPlan.listobjects(store::Versioned, prefix::String) =
    filter(startswith(prefix), keys(store.inner))

function ZarrPlan.getversioned(store::Versioned, key::String, offset::Int, count::Int)
    whole = getobject(store.inner, key)
    isnothing(whole) && return nothing
    return count < 0 ? whole : getrange(store.inner, key, offset, count), bytes2hex(whole)
end

@testset "exceptions reach the caller, on $tasks tasks" for tasks in (1, 3)
    failure, inner = ErrorException("mine"), MemoryStore("zarr.json" => v3([8], [2]))
    array = ZarrArray(Hooked(inner, key -> key == "c/2" && throw(failure)); tasks)
    @test_throws failure array[:]
    @test_throws failure array[:] = 1:8
    @test_throws failure ZarrArray(Hooked(inner, _ -> throw(failure)))
    array[1:4] = 5:8
    @test array[1:4] == 5:8

    throwing(e) = ["counted" => Codec((_, _) -> throw(e), (bytes, _) -> bytes)]
    failing(e) = inmemory((4,), (2,), COUNTED; codecs = throwing(e), tasks)
    @test_throws failure fill!(failing(failure), 1)[:]
    @test_throws InterruptException fill!(failing(InterruptException()), 1)[:]
    @test_throws r"parse.*c/1.*counted: mine" fill!(failing(ZarrPlanError(:parse, "mine")), 1)[3]
end

@testset "callbacks run on the calling task" begin
    seen = Set()
    store = Hooked(MemoryStore("zarr.json" => v3([2^22], [2^18])), _ -> push!(seen, current_task()))
    @test String(Array(fill!(ZarrArray(store), 65))) == "A"^2^22 && seen == Set([current_task()])
end

@testset "a store opts in to the cache and to listing" begin
    inner = MemoryStore("zarr.json" => v3([8], [8], COUNTED; type = "int64"))
    writer = copyto!(ZarrArray(inner; codecs = first(counting())), 1:8)
    for (store, unchanging, most) in
        ((Versioned(inner), false, 2), (Hooked(inner, identity), true, 2), (inner, false, 2))
        codecs, counts = counting()
        array = ZarrArray(store; codecs, unchanging)
        @test [array[i] for i in 1:8] == Array(writer) && counts[1] <= most
        writer[1] += 1
        unchanging || @test array[1] == writer[1]
    end
    dataset = MemoryStore()
    createarray(Int8, Hooked(dataset, identity), "a/b", (1,))
    @test keys(ZarrGroup(Versioned(dataset), "a")) == ["b"]
    @test_throws "unsupported" keys(ZarrGroup(Hooked(dataset, identity)))
end

@testset "progress, on $tasks tasks" for tasks in (1, 2)
    store, reports = Hooked(MemoryStore("zarr.json" => v3([8], [2])), identity), []
    array = ZarrArray(store; tasks, progress = (done, total) -> push!(reports, (done, total)))
    empty!(reports)
    array[:] = 1:8
    @test issorted(reports) && last(reports) == (4, 4)
    for stop in (2, 4)
        stopping = ZarrArray(store; tasks, progress = (done, _) -> done == stop && error("enough"))
        @test_throws "enough" stopping[:]
    end
end

@testset "options" begin
    store = MemoryStore("zarr.json" => v3([8], [8]))
    fill!(ZarrArray(store; storefill = true, maxgap = 0, maxfetch = nothing), 0)
    @test keys(store) == ["c/0", "zarr.json"]
    @test_throws "limit" ZarrArray(store; maxbuffer = 4)[1] = 1
    @test_throws "tasks is 0" ZarrArray(store; tasks = 0)
    @test_throws "maxgap is -1" ZarrArray(store; maxgap = -1)
    @test_throws "threads is none of the options" ZarrArray(store; threads = 2)
end
