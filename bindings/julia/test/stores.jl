using ZarrPlan: deleteobject!, getobject, getrange, putobject!

@testset "$(typeof(store))" for store in (MemoryStore(), DirectoryStore(mktempdir()), Recorder(""))
    @test isnothing(getobject(store, "c/0")) && isnothing(getrange(store, "c/0", 0, 1))
    putobject!(store, "c/0", UInt8[9])
    putobject!(store, "c/0", UInt8[1, 2, 3, 4])
    @test getobject(store, "c/0") == 1:4
    for (offset, count, wanted) in
        ((1, 2, 2:3), (-3, 3, 2:4), (3, 9, 4:4), (-9, 9, 1:4), (9, 1, 1:0))
        @test getrange(store, "c/0", offset, count) == wanted
    end
    deleteobject!(store, "c/0")
    deleteobject!(store, "c/0")
    @test isnothing(getobject(store, "c/0"))
end

@testset "a directory" begin
    folder = mktempdir()
    store = DirectoryStore(folder)
    putobject!(store, "c/0", "bytes")
    @test readdir(joinpath(folder, "c")) == ["0"]
    @test_throws SystemError getobject(store, "c")
    @test_throws "not a key inside a store" getobject(store, "c/../c/0")
    @test_throws "neither zarr.json nor .zarray" ZarrArray(joinpath(folder, "absent"))
end

@testset "a memory store shares no bytes" begin
    given = UInt8[1, 2]
    store = MemoryStore("zarr.json" => v3([2], [2]), "c/0" => given)
    before = getobject(store, "c/0")
    ZarrArray(store)[1] = 7
    @test given == before == [1, 2] && getobject(store, "c/0") == [7, 2]
end

@testset "a copy of a store" begin
    store, stream = MemoryStore("a/b" => "one"), IOBuffer()
    serialize(stream, (store, DirectoryStore("folder")))
    sent, folder = deserialize(seekstart(stream))
    twin = deepcopy(store)
    putobject!(store, "a/b", "two")
    @test getobject(sent, "a/b") == getobject(twin, "a/b") == b"one"
    @test folder == DirectoryStore("folder")
end

@testset "ranges of any size" for store in (MemoryStore(), DirectoryStore(mktempdir()))
    putobject!(store, "key", UInt8[1, 2, 3, 4])
    @test getrange(store, "key", 1, typemax(Int)) == 2:4 && getrange(store, "key", -3, 2) == 2:3
    @test keys(store) == ["key"] && getrange(store, "key", 2, 0) == []
end

struct OnlyMetadata end
ZarrPlan.getobject(::OnlyMetadata, key) = key == "zarr.json" ? codeunits(v3([2], [2])) : nothing

@test_throws "OnlyMetadata has no method of ZarrPlan.putobject!" ZarrArray(OnlyMetadata())[1] = 1
