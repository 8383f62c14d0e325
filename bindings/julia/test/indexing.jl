array, grid = numbered((5, 4, 3)), Grid((5, 4, 3), (2, 3, 2))

@testset "as Base, case $case" for (case, indices) in enumerate(Any[
    (5:-1:1, 2, 3:-2:1),
    (StepRangeLen(2, 0, 3), 1, 1),
    (2:typemax(Int):2, 0x01:0x02, big(3)),
    (9:8, :, :),
    ([], 1, 1),
    (Int32[5 1; 2 2], view([9, 4, 1], 2:3), fill(2)),
    (array .% 7 .== 0,),
    (2, isodd.(numbered((4, 3)))),
    (CartesianIndex(2, 3), :),
    (CartesianIndices((2:3, 4:-2:1)), 1),
    (:, CartesianIndex.([1 4; 2 2], [3, 1])),
    (:, [CartesianIndex()], 1, 1),
    (2, 1, :, 1, [1, 1]),
    (17,),
    (:,),
    ([60 1; 7 7],),
    (isodd.(1:60),),
    (58:-7:2,),
    (3:57,),
    (Blocks(4:-3:1, 2), 2, :),
])
    @test readall(array, grid[indices...]) == expected(array, indices...)
end

@testset "BoundsError, case $case" for (case, indices) in enumerate(Any[
    (0, 1, 1), (-1, 1, 1), (1, 5, 1), (typemin(Int), 1, 1), (1, 1),
    (1, 1, 1, 2), (2:6, 1, 1), (5:-1:0, 1, 1), ([1, 0], 1, 1), (1:0, 9, 1), (trues(4), 1, 1),
    (trues(4, 5), 1), ([CartesianIndex(6, 1)], 1), (61,), (),
])
    @test_throws BoundsError view(array, indices...)
    @test_throws BoundsError grid[indices...]
end

@testset "other cases" begin
    @test_throws "5×4×3 Grid of 3×2×2 chunks at index [1, 5, 1]" grid[1, 5, 1]
    @test_throws BoundsError grid[typemax(UInt), 1, 1]
    @test_throws ArgumentError grid[1.0, 1, 1]
    @test_throws ArgumentError grid[true, 1, 1]
    @test readall(array, grid[begin + 1, end:-1:1, end]) == array[begin + 1, end:-1:1, end]
    @test readall(array, grid[end - 1]) == fill(59)
    @test readall(numbered((3, 2, 1)), Grid((3, 2, 1), (2, 2, 2))[:, 2]) == [4, 5, 6]
    @test readall(fill(7), Grid((), ())[]) == fill(7)
    @test readall(fill(7), Grid((), ())[[1, 1]]) == [7, 7]

    selection = Selection(size(grid))[2:end, :, [3, 1]][end:-2:1, 2, :]
    @test size(selection) == (2, 2)
    @test readall(array, Partition(grid, selection)) == array[2:end, :, [3, 1]][end:-2:1, 2, :]
    @test_throws BoundsError selection[3, 1]
    @test_throws BoundsError Partition(grid, Selection((6, 4, 3)))
    @test_throws DimensionMismatch Partition(grid, Selection((5, 4)))
end
