roundtrip(value) = (stream = IOBuffer(); serialize(stream, value); deserialize(seekstart(stream)))

array, grid, whole = numbered((5, 4, 3)), Grid((5, 4, 3), (2, 3, 2)), Selection((5, 4, 3))
picked(selection) = array[sourcecells(selection)]

@testset "nothing is listed" begin
    huge = Grid((2^20, 2^20, 64), (32, 32, 16))
    @test length(@inferred(huge[:])) == 2^32
    @test requestsize(huge[1:2:end]) == (2^45,)
    @test length(huge[(2^40 + 1):(2^41)]) == 2^30
    long = Grid((2^50,), (2^48,))
    @test length(long[[1:(2^48), (2^49 + 1):(2^50)]]) == 3
    @test requestsize(long[Blocks(1:(2^47):(2^50), 2^40)]) == (2^43,)
end

@testset "linear ranges" begin
    for range in (2:59, 59:-1:2, 3:4:60, 44:-3:21, 21:40, 40:-1:21, 7:7)
        @test picked(whole[range]) == range
    end
    @test picked(whole[[4:6, 7:7, 50:52]]) == [4, 5, 6, 7, 50, 51, 52]
    @test picked(whole[Blocks(22:10:42, 2)]) == [22, 23, 32, 33, 42, 43]
end

@testset "vectors of ranges" begin
    @test readall(array, grid[[4:5, 3:2, 1:4], 2, :]) == array[[4, 5, 1, 2, 3, 4], 2, :]
    @test readall(array, grid[[50:52, 4:6]]) == [50, 51, 52, 4, 5, 6]
    @test_throws BoundsError grid[[1:2, 4:6], 1, 1]
    @test_throws BoundsError grid[Blocks(1:3:4, 3), 1, 1]
end

@testset "algebra" begin
    part = @inferred view(whole, 5:-1:2, 3, :)
    @test picked(part) == array[5:-1:2, 3, :]
    @test picked(@inferred permutedims(part)) == permutedims(picked(part))
    @test picked(permutedims(whole, (3, 1, 2))) == permutedims(array, (3, 1, 2))
    @test_throws ArgumentError permutedims(whole, (1, 1, 2))
    @test part ∘ Selection((4, 3))[2:3, :] == whole[4:-1:3, 3, :]
    @test ZarrPlan.translate(part, (-1, 1, 0)) == whole[4:-1:1, 4, :]
    @test boundingbox(part) == CartesianIndices((2:5, 3:3, 1:3))
    @test picked(part ∘ inv(part)) == array[boundingbox(part)]
    @test parse(Selection, ZarrPlan.tojson(part)) == part

    source, request = intersect(part, CartesianIndices((1:3, 1:4, 2:3)))
    @test picked(source) == picked(part)[sourcecells(request)] == array[3:-1:2, 3, 2:3]
    @test isnothing(intersect(part, CartesianIndices((1:1, 1:4, 1:3))))

    @test picked(Selection((3,), [IndexMap(0, 1, 1), IndexMap(4), IndexMap(0, 1, [3, 1, 1])])) ==
          [56, 17, 18]
    @test Selection(size(part), indexmaps(part)) == part
end

@testset "projections" begin
    partition, result = grid[[5, 1, 2], 2:4, :], zeros(Int, 3, 3, 3)
    for row in partition
        chunk, request = projection(partition, row)
        result[sourcecells(request)] = chunkof(array, row)[sourcecells(chunk)]
    end
    @test result == array[[5, 1, 2], 2:4, :]
end

@testset "values" begin
    for (a, b) in Any[
        (whole[1:2:5, :, 2], whole[[1, 3, 5], :, 2]), (whole[:], whole[collect(1:60)]),
        (whole[[1:2, 4:5], 1, 1], whole[Blocks(1:3:4, 2), 1, 1]),
        (grid, Grid((5, 4, 3), (2, 3, 2))),
    ]
        @test a == b && hash(a) == hash(b)
        @test roundtrip(a) == a && roundtrip(b) == b
    end
    @test whole[1:2, 1, 1] != whole[2:3, 1, 1] && grid != resize(grid, (5, 4, 4))
    uneven = Grid((10, 7), ([4, 6], [7]))
    @test roundtrip(uneven) == uneven
    @test repr("text/plain", uneven) ==
          "10×7 Grid of 2×1 chunks\n  1: 4 => 1, 6 => 1\n  2: 7 => 1"
    @test repr("text/plain", whole[5:-2:1, 2, [3, 1]]) ==
          "3×2 Selection\n  1: 5:-2:1 along dimension 1\n  2: 2\n  3: listed"
end
