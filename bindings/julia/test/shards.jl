function firstshard(metadata, indices...)
    layout = Layout(metadata)
    partition = Grid(layout)[indices...]
    return layout, Shard(layout, partition, first(partition))
end

@testset "reading a shard" begin
    layout, shard = firstshard(v3([4, 4], [4, 4], sharding([2, 2])), 3:4, 2:4)
    @test shardlevels(layout) == 1
    @test indexinfo(shard) == (slots = 4, size = 68, location = :end)

    ranges = [5:8, 1:4, nothing, 9:8]
    index = encodeindex(shard, ranges)
    @test ltoh.(reinterpret(Int64, index[1:64])) == [4, 4, 0, 4, -1, -1, 8, 0]
    @test decodeindex(shard, index) == ranges

    stored = [UInt8[3, 4, 7, 8, 1, 2, 5, 6]; encodeindex(shard, [5:8, 1:4, nothing, nothing])]
    ranges = decodeindex(shard, @view(stored[9:end]); shardsize = length(stored))
    inner, request = Partition(shard), zeros(UInt8, 2, 3)
    copier = Copier(inner, request)
    for row in inner
        range = ranges[slot(shard, row)]
        isnothing(range) ? fill!(request, copier, row, 99) :
        gather!(request, copier, row, view(stored, range))
    end
    @test request == [7 99 99; 8 99 99]

    @test_throws ZarrPlanError decodeindex(shard, index[2:end])
    @test_throws ZarrPlanError decodeindex(shard, [0x05; index[2:end]])
    @test_throws ZarrPlanError decodeindex(shard, index; shardsize = 7)
    @test_throws DimensionMismatch encodeindex(shard, [1:4])
    @test_throws ArgumentError encodeindex(shard, fill(0:3, 4))
    @test_throws BoundsError Shard(layout, inner, inner[1]; level = 0)
    @test_throws BoundsError Shard(layout, inner, inner[1]; level = 2)
end

@testset "nested shards" begin
    layout, outer = firstshard(v3([12], [12], sharding([6], sharding([2]; location = "start"))), 11)
    middle = Partition(outer)
    inner = Shard(layout, middle, only(middle); level = 2)
    @test (slot(outer, only(middle)), slot(inner, only(Partition(inner)))) == (2, 3)
    @test innerchunksize(layout; level = 2) == (2,)
    @test indexinfo(inner).location == :start
end

@testset "a huge index is not allocated" begin
    _, shard = firstshard(v3([2^40], [2^40], sharding([1])), 1)
    @test_throws ZarrPlanError decodeindex(shard, UInt8[])
    @test_throws DimensionMismatch encodeindex(shard, [])
end

@test mergeranges([101:105, 13:20, nothing, 1:10]; maxgap = 2) ==
      (reads = [1:20, 101:105], readof = [2, 1, nothing, 1])

@testset "slots" begin
    layout, shard = firstshard(v3([4, 4], [4, 4], sharding([2, 2])), 3:4, 2:4)
    index = encodeindex(shard, [5:8, 1:4, nothing, 9:8])
    @test ZarrPlan.slots(shard) == slot.(shard, Partition(shard)) == [2, 4]
    @test [decodeslot(shard, index, i) for i in 1:4] == [5:8, 1:4, nothing, 9:8]
    @test_throws BoundsError decodeslot(shard, index, 5)
    @test_throws ZarrPlanError decodeslot(shard, index, 1; shardsize = 7)
    @test_throws "inner chunk has no key" chunkkey(layout, first(Partition(shard)))
    @test_throws "another partition" slot(shard, only(Grid(layout)[:, :]))
    @test_throws "not of the layout's grid" chunkkey(layout, Grid((4, 4), (2, 2))[1, 1][1])
end
