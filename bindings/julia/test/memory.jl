# Arrays in memory, with indices of every kind and of some length.

using ZarrPlan: deleteobject!, getobject, putobject!

resident(plain, chunks, codecs = BYTES) = copyto!(inmemory(size(plain), chunks, codecs), plain)

@testset "as Base" begin
    rng, plain = Xoshiro(2), numbered((70, 9, 8))
    array = resident(plain, (16, 4, 8))
    for indices in Any[
        (bitrand(rng, 70, 9, 8),), (rand(rng, 70, 9, 8) .< 0.02,), (bitrand(rng, 70, 9), 3),
        (rand(rng, 1:5040, 1500),), (rand(rng, 1:5040, 30, 2),), (3:11:5040,), (5000:-3:70,),
        (rand(rng, CartesianIndices(plain), 20, 3),), (70:-2:1, [9, 1], :),
        (rand(rng, 1:70, 50), rand(rng, 1:9, 12), :), (1:2:70, :, :), (:, [9, 2, 2, 5], :),
    ]
        @test array[indices...] == plain[indices...]
        array[indices...] = plain[indices...] = rand(rng, 1:99, size(plain[indices...]))
        @test Array(array) == plain
    end
end

const SWAPPED = """{"name": "transpose", "configuration": {"order": [1, 0]}},
    {"name": "bytes", "configuration": {"endian": "big"}}"""

@testset "shards and single cells" for codecs in (
    BYTES, SWAPPED, sharding([2, 3]), sharding([4, 2], SWAPPED; location = "start"),
)
    plain = numbered((14, 9))
    plain[1:6, 1:6] .= -1
    array = resident(plain, (6, 4), codecs)
    @test all(i -> array[i] == plain[i], CartesianIndices(plain))
    @test view(array, 14:-3:1, :)[2, 9] == plain[11, 9]
    @test array[[14, 3, 8], 2:9] == plain[[14, 3, 8], 2:9]
    for (cell, value) in ((9, 9) => 7, (2, 2) => 8, (14, 1) => -1, (2, 2) => -1)
        array[cell...] = plain[cell...] = value
        @test [array[i] for i in CartesianIndices(plain)] == plain
    end
    putobject!(array.source.store, "c/2/2", "damaged")
    @test array[8, 2] == plain[8, 2]
    @test_throws ZarrPlanError array[14, 9]
end

@testset "linear steps" begin
    array = resident(numbered((50, 41, 3)), (32, 16, 3))
    @test all(Iterators.product((1, 2, 64, 65, 700), (3, 11, 13, 37), (6150, 6144, 4000))) do ends
        range = ends[1]:ends[2]:ends[3]
        array[range] == collect(range)
    end
    # Within one column it is a box, however long.
    @test size(Selection((2^45, 2))[1:7:2^45]) == (cld(2^45, 7),)
end

@testset "coordinates of each width" for extent in (2^16, 2^16 + 1, 2^31 + 1)
    selection, corners = Selection((extent, 3)), CartesianIndex.([extent, 1, extent - 1], [3, 1, 2])
    @test sourcecells(selection[corners]) == corners
    @test sourcecells(selection[[3extent, 1, 2extent - 1]]) == corners
end

@testset "the store changes" begin
    array = resident(numbered((4, 4)), (4, 2))
    store = array.source.store
    putobject!(store, "c/0/0", getobject(store, "c/1/0"))
    @test array[1, :] == [9, 13, 9, 13]
    deleteobject!(store, "c/1/0")
    @test array[1, :] == [9, 13, -1, -1]
    array[1, :] = 1:4
    @test array[1:2, :] == [1 2 3 4; 10 14 -1 -1]
    array[1, 3:4] = [-1, -1]
    @test keys(store) == ["c/0/0", "zarr.json"]
end

@testset "a copy has chunks of its own" begin
    array = resident(numbered((4, 4)), (2, 2))
    other = deepcopy(array)
    other[:, 1] = 5:8
    @test (array[:, 1], other[:, 1]) == (1:4, 5:8)
end
