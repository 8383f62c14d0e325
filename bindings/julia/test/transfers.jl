using ZarrPlan: getobject, putobject!

@testset "each chunk once" begin
    store, cells = Recorder(v3([6, 8], [3, 2]; type = "int64")), numbered((8, 6))
    array = ZarrArray(store)
    empty!(store.fetched)
    array[:, :] = cells
    @test isempty(store.fetched) && allunique(store.stored) && length(store.stored) == 8

    part = view(array, 8:-1:1, 2:5)
    for read in (collect, copy, sum, a -> a .+ 1, a -> [cell for cell in a], a -> a[2:31])
        empty!(store.fetched)
        @test read(part) == read(cells[8:-1:1, 2:5])
        @test sort(store.fetched) == sort(store.stored)
    end

    empty!(store.fetched)
    patches = [view(array, 1:2, y:(y + 1)) for y in 1:3]
    @test readbatch(patches) == stack(cells[1:2, y:(y + 1)] for y in 1:3)
    @test store.fetched == ["c/0/0", "c/1/0"]
    writebatch!(patches, numbered((2, 2, 3)))
    @test array[1:2, 1:4] == [1 5 9 11; 2 6 10 12]
    @test_throws DimensionMismatch readbatch([view(array, 1:2, 1:2), view(array, 1:3, 1:2)])
    @test_throws "one array" readbatch([array, ZarrArray(store)])
end

@testset "the fill value is not stored" for codecs in (BYTES, sharding([2]))
    array = inmemory((8,), (4,), codecs)
    @test array[3] == fillvalue(array) == -1
    array[3] = 5
    @test keys(array.source.store) == ["c/0", "zarr.json"]
    @test [array[i] for i in 1:5] == [-1, -1, 5, -1, -1]
    array[3] = -1
    @test keys(array.source.store) == ["zarr.json"]
end

@testset "element types" begin
    store = MemoryStore("a/b/zarr.json" => v3([2], [2]; type = "float32"))
    @test ZarrArray(store, "/a/b/") isa AbstractVector{Float32}
    @test_throws "holds float32 (Float32), not Int32" ZarrArray{Int32}(store, "a/b")
    @test_throws "1 dimensions, not 2" ZarrArray{Float32,2}(store, "a/b")
    @test_throws "neither a/zarr.json nor a/.zarray" ZarrArray(store, "a")

    raw = MemoryStore("zarr.json" => v3([2], [2]; type = "r24", fill = [1, 2, 3]))
    @test_throws "holds r24: open it as ZarrArray{T}" ZarrArray(raw)
    @test_throws "not Int32" ZarrArray{Int32}(raw)
    @test ZarrArray{NTuple{3,UInt8}}(raw)[2] == (1, 2, 3)
end

@testset "codecs by name" begin
    chain = """$BYTES, {"name": "flip", "configuration": {"by": 1}}, {"name": "crc32c"}"""
    @test_throws "unknown codec \"flip\"" inmemory((2,), (2,), chain)

    flip(bytes, configuration) = contains(configuration, "\"by\"") ? reverse!(bytes) : nothing
    array = inmemory((2,), (2,), chain; codecs = ["flip" => Codec(flip, flip)])
    array[:] = [1, 2]
    store = array.source.store
    @test ntoh.(reinterpret(Int, getobject(store, "c/0")[1:16])) == [2, 1]
    reader = ZarrArray(store; codecs = ["flip" => Codec(flip)])
    @test reader[2] == 2
    @test_throws "\"flip\" was given no encoder" fill!(reader, -1)
    @test array == [1, 2]
end

@testset "damage is named: $name" for (name, codecs) in (
    "plain" => BYTES, "shard" => sharding([2]), "crc32c" => """$BYTES, {"name": "crc32c"}""",
    "gzip" => """$BYTES, {"name": "gzip", "configuration": {"level": 1}}""",
)
    array = copyto!(inmemory((4,), (4,), codecs), [1, 2, 3, 4])
    store = array.source.store
    damaged = getobject(store, "c/0")[1:(end - 1)]
    putobject!(store, "c/0", damaged)
    @test_throws r"parse.*c/0" array[:]
    @test_throws r"parse.*c/0" array[1]
    @test_throws r"parse.*c/0" array[1] = 9
    @test getobject(store, "c/0") == damaged
    array[:] = [5, 6, 7, 8]
    @test array[4] == 8
end

@testset "gzip" begin
    array = inmemory((2,), (2,), """$BYTES, {"name": "gzip", "configuration": {"level": 1}}""")
    function member(value)
        one = inmemory((1,), (1,), """$BYTES, {"name": "gzip", "configuration": {"level": 1}}""")
        return getobject(fill!(one, value).source.store, "c/0")
    end
    putobject!(array.source.store, "c/0", [member(3); member(4)])
    @test array == [3, 4]
    putobject!(array.source.store, "c/0", [member(3); member(4); member(5)])
    @test_throws r"more than.* 16 bytes" array[1]
end
