@testset "grids" begin
    grid = Grid((10, 7), ([4, 6], [1, 2 => 3]))
    @test (size(grid), ndims(grid), axes(grid, 2)) == ((10, 7), 2, 1:7)
    @test chunkindices(grid) == CartesianIndices((2, 4))
    @test only(grid[5, 4]).indices == (5:10, 4:5)
    @test (chunksize(grid), chunksize(Grid((9, 9), (2, 3)))) == (nothing, (2, 3))
    @test chunkedges(grid, 2) == [1 => 1, 2 => 3]
    @test findchunk(grid, CartesianIndex(5, 4)) == CartesianIndex(2, 3)
    @test chunkranges(grid, CartesianIndex(2, 3)) == (5:10, 4:5)
    @test_throws BoundsError findchunk(grid, CartesianIndex(0, 1))
    @test_throws BoundsError chunkranges(grid, CartesianIndex(3, 1))
    @test_throws BoundsError chunkedges(grid, 3)
    @test size(chunkindices(resize(grid, (15, 7)))) == (3, 4)
    @test_throws DimensionMismatch Grid((4, 4), (2,))
    @test_throws DimensionMismatch Grid((4, 4), ([4],))
    @test_throws DimensionMismatch resize(grid, (4,))
    @test_throws ArgumentError Grid((4,), (0,))
    @test_throws ArgumentError Grid((4,), ([1, 2],))
end

@testset "metadata" begin
    bytes = Vector{UInt8}(v3([20, 300], [10, 10]))
    layout = Layout(bytes)
    @test !isempty(bytes)
    @test size(Grid(layout)) == (300, 20)
    @test chunkkey(layout, CartesianIndex(24, 2)) == "c/1/23"
    @test chunkkey.(layout, Grid(layout)[10:11, end]) == ["c/1/0", "c/1/1"]
    @test (chunkorder(layout), shardlevels(layout)) == ((1, 2), 0)
    @test_throws BoundsError chunkkey(layout, CartesianIndex(31, 1))
    @test_throws BoundsError chunkkey(layout, CartesianIndex(0, 1))
    @test_throws DimensionMismatch chunkkey(layout, CartesianIndex(1))

    # The metadata's axis 0, which is dimension 3, becomes the fastest.
    transpose = """{"name": "transpose", "configuration": {"order": [1, 2, 0]}}"""
    @test chunkorder(Layout(v3([2, 3, 4], [2, 3, 4], "$transpose, $BYTES"))) == (3, 1, 2)

    @test_throws ZarrPlanError Layout("{")
    @test_throws r"unsupported.*hexagonal" Layout(replace(v3([1], [1]), "regular" => "hexagonal"))
end
