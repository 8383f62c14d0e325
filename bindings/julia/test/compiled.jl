# What only compiled code can show: memory that the optimiser might free early, and long loops.

@testset "single cells" for codecs in (BYTES, sharding([2]))
    array = copyto!(inmemory((8,), (4,), codecs), [1, 2, 3, 4, 5, 6, 7, 8])
    array[3] = 9
    GC.gc(false)
    @test (array[3], array[8], view(array, 8:-1:1)[2]) == (9, 8, 7)
end

@testset "GC.gc() between calls" begin
    array = numbered((3, 2))
    @test readall(array, Grid((3, 2), (2, 2))[[3, 1], :]; between = GC.gc) == array[[3, 1], :]
end

@testset "more than is held at a time" begin
    large = inmemory((9_000_000,), (1_000_000,))
    large[end] = 5
    @test sum(large; init = 10) == 16 - 9_000_000
    @test foldl(+, large) == 6 - 9_000_000
end

@testset "tasks" begin
    array = inmemory((64,), (16,), sharding([2]); tasks = 3)
    copyto!(array, 1:64)
    Threads.@threads for i in [1:2:64; 2:2:64]
        array[i] += 100
    end
    @test array == 101:164
    ZarrPlan.putobject!(array.source.store, "c/2", "damaged")
    @test_throws ZarrPlanError array[:]
end

@testset "tasks that empty and fill the same chunks in memory" begin
    array = copyto!(inmemory((64, 2), (16, 2)), numbered((64, 2)))
    lost = Threads.Atomic{Int}(0)
    Threads.@threads for column in 1:2
        for round in 1:500
            cells = fill(round % 3 == 0 ? round : -1, 64)
            array[:, column] = cells
            Threads.atomic_add!(lost, Int(array[:, column] != cells))
        end
    end
    @test lost[] == 0 && keys(array.source.store) == ["zarr.json"]
end

@testset "tasks that write single cells of a chunk that others empty" begin
    array, lost = copyto!(inmemory((2,), (2,)), [1, 2]), Threads.Atomic{Int}(0)
    Threads.@threads for cell in 1:2
        for round in 1:3000
            value = round % 3 == 0 ? -1 : round
            array[cell] = value
            Threads.atomic_add!(lost, Int(array[cell] != value))
        end
    end
    @test lost[] == 0 && keys(array.source.store) == ["zarr.json"]
end

@testset "more runs than one call gives" begin
    strings = string.(numbered((300, 300)))
    selected = Grid((300, 300), (300, 300))[299:-1:1, :]
    request = fill("", 299, 300)
    for run in runs(Copier(selected, request), only(selected))
        request[run.request] = strings[run.chunk]
    end
    @test request == strings[299:-1:1, :]
end
