@testset "use after close" begin
    layout, selection = Layout(v3([4], [4], sharding([2]))), Selection((4,))
    grid = Grid(layout)
    partition = Partition(grid, selection)
    row, table, twin = only(partition), only(tables(partition)), deepcopy(grid)
    copier, shard = Copier(partition, zeros(4)), Shard(layout, partition, row)
    chunks = column(table, :chunk)
    foreach(close, repeat(Any[layout, selection, grid, partition], 2))
    @test gather!(zeros(4), copier, row, ones(4)) == ones(4)
    @test length(Partition(shard)) == 2
    foreach(close, (copier, shard))
    @test chunks == [1;;]
    @test_throws "closed" chunkkey(layout, row)
    @test_throws "closed" selection[1]
    @test_throws "closed" grid[1]
    @test_throws "closed" twin[1]
    @test_throws "closed" partition[1]
    @test_throws "closed" column(table, :chunk)
    @test_throws "closed" gather!(zeros(4), copier, row, ones(4))
    @test_throws "closed" slot(shard, row)
end

@testset "finalization" begin
    orphan() = only(tables(Grid((9,), (3,))[[9, 2]]))
    table = orphan()
    GC.gc()
    @test column(table, :positions) == [2, 1]
    finalize(table.partition)
    @test table.partition.users == 0
    @test_throws "closed" column(table, :positions)

    stream = IOBuffer()
    serialize(stream, Grid((9,), (3,))[:])
    @test_throws "another process" deserialize(seekstart(stream))[1]
end

@testset "close waits for calls" begin
    handle = Grid((9,), (3,)).handle
    ZarrPlan.use(handle) do _
        close(handle)
        @test handle.users == 1
    end
    @test handle.users == 0
end

@testset "close races with use" begin
    function readuntilclosed(table, started)
        notify(started)
        try
            while column(table, :positions) == 1:5000
                yield()
            end
        catch e
            return e isa ArgumentError
        end
        return false
    end
    grid = Grid((5000,), (10,))
    @test all(1:100) do _
        partition, started = grid[collect(1:5000)], Base.Event()
        table = only(tables(partition))
        tasks = [Threads.@spawn readuntilclosed(table, started) for _ in 1:3]
        wait(started)
        close(partition)
        all(fetch, tasks)
    end
end
