@testset "rows" begin
    partition = Grid((4, 7), (4, 5))[:, 4:7]
    @test partition == [
        Row(1, CartesianIndex(1, 1), (1:4, 1:5), (4, 5), :partial),
        Row(2, CartesianIndex(1, 2), (1:4, 6:7), (4, 5), :full),
    ]
    @test @inferred(partition[2]).index == 2
    @test_throws BoundsError partition[3]
    @test [row.chunk for row in Grid((4, 4), (2, 2))[:, :]] == vec(CartesianIndices((2, 2)))
    @test [row.indices for row in subdivide(partition, partition[2], (2, 5))] ==
          [(1:2, 1:2), (3:4, 1:2)]
    @test_throws ArgumentError subdivide(partition, partition[2], (3, 5))
    @test isempty(Grid((4,), (2,))[1:0])

    @test Grid((2^60,), (1,))[:][end].chunk == CartesianIndex(2^60)
    huge = Grid((2^40, 2^40), (1, 1))[:, :]
    @test_throws OverflowError length(huge)
    @test [table.rows for table in tables(huge)] == [2^40, 2^40]
end

@testset "columns" begin
    points = CartesianIndex.([1, 2, 2], [4, 2, 3])
    joint, indexed, strided = tables(Grid((4, 4, 6, 7), (2, 2, 2, 4))[points, [6, 1, 5], 2:2:7])
    @test (joint.kind, indexed.kind, strided.kind) == (:joint, :indexed, :strided)
    @test (joint.dims, joint.requestdims, joint.requestsize) == ((1, 2), (1,), (3,))
    @test only(strided.offsets) .+ only(strided.strides) .* (1:3) == 2:2:6
    @test only(indexed.offsets) .+ only(indexed.strides) .* column(indexed, :index) == [1 6 5]
    @testset "$name" for (table, name, values) in Any[
        (strided, :chunk, [1 2]), (strided, :chunkstart, [1 5]), (strided, :chunkextent, [4 3]),
        (strided, :codecextent, [4 4]), (strided, :localstart, [2, 2]), (strided, :extent, [2, 1]),
        (strided, :origin, [1, 3]), (indexed, :full, [false, true]), (indexed, :pointer, [1, 2, 4]),
        (indexed, :positions, [2, 1, 3]), (joint, :chunk, [1 1; 1 2]),
        (joint, :local, [2 1 2; 2 2 1]), (joint, :blockcoordinates, [2 1 3]),
    ]
        @test column(table, name) == values
    end
    @test_throws ArgumentError column(strided, :pointer)
    @test_throws ArgumentError column(strided, :colour)
end
