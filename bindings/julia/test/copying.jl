partition = Grid((3, 2), (4, 2))[:, :]
row, cells, chunk = only(partition), [1 4; 2 5; 3 6], [1 4; 2 5; 3 6; 0 0]

gathered(request, chunk; options...) =
    gather!(request, Copier(partition, request; options...), row, chunk)

@testset "element types" begin
    for make in (UInt8, Float32, ComplexF64, n -> (Int8(n), Int8(0), Int8(-n)))
        @test gathered(make.(zero(cells)), make.(chunk)) == make.(cells)
    end
    for make in (string, BigInt, n -> (n, [n]), n -> n == 1 ? missing : n)
        request, stored = make.(cells), make.(chunk)
        copier = Copier(partition, request)
        @test_throws "not a bits type" gather!(request, copier, row, stored)
        @test_throws "not a bits type" scatter!(stored, copier, row, request)
        @test_throws "not a bits type" fill!(request, copier, row, stored[2])
        @test_throws "not a bits type" pad!(stored, copier, row, stored[2])
    end
end

@testset "memory layouts" begin
    @test gathered(zero(cells), permutedims(chunk); order = (2, 1)) == cells
    @test gathered(zero(cells), cells; clipped = true) == cells
    @test gathered(zero(cells), reinterpret(Int, collect(reinterpret(UInt8, vec(chunk))))) == cells

    parent, wanted = zeros(Int, 7, 4), zeros(Int, 7, 4)
    gathered(view(parent, 6:-2:2, 2:3), chunk)
    wanted[6:-2:2, 2:3] = cells
    @test parent == wanted

    cube = numbered((2, 3, 4))
    whole, request = Grid((2, 3, 4), (2, 3, 4))[:, :, :], zero(cube)
    copier = Copier(whole, request; order = (2, 3, 1))
    @test gather!(request, copier, only(whole), permutedims(cube, (2, 3, 1))) == cube
end

@testset "fill, pad and broadcast" begin
    copier = Copier(partition, cells)
    @test fill!(zero(cells), copier, row, 7.0) == fill(7, 3, 2)
    @test pad!(copy(chunk), copier, row, 9) == [cells; 9 9]
    @test scatter!(copy(chunk), Copier(partition, fill(7)), row, fill(7)) == [fill(7, 3, 2); 0 0]
    @test scatter!(copy(chunk), Copier(partition, [7 8]), row, [7 8]) == [7 8; 7 8; 7 8; 0 0]
end

@testset "direct indices" begin
    slabs = Grid((2, 5, 1), (2, 2, 1))[:, :, :]
    copier = Copier(slabs, zeros(2, 5, 1))
    @test directindex.(copier, slabs) == [1, 5, nothing]
end

@testset "bad arguments change nothing" begin
    request, stored = zero(cells), copy(chunk)
    copier = Copier(partition, request)
    @test_throws DimensionMismatch Copier(partition, zeros(2, 3))
    @test_throws DimensionMismatch Copier(partition, request; order = (1,))
    @test_throws ArgumentError Copier(partition, request; order = (1, 1))
    @test_throws DimensionMismatch gather!(request, copier, row, cells)
    @test_throws DimensionMismatch gather!(request, copier, row, permutedims(chunk))
    @test_throws DimensionMismatch gather!(view(stored, 1:3, :), copier, row, chunk)
    @test_throws DimensionMismatch gathered([0 0], chunk)
    @test_throws ArgumentError gather!(request, copier, row, view(chunk, 4:-1:1, :))
    @test_throws ArgumentError gathered(view(stored, 2:4, :), stored)
    @test_throws MethodError gather!(request, copier, row, float(chunk))
    # Rows of other partitions.
    @test_throws BoundsError gather!(request, copier, Grid((8, 2), (4, 2))[:, :][2], chunk)
    @test_throws ArgumentError gather!(request, copier, Grid((1, 1), (1, 1))[:, :][1], [1;;])
    @test iszero(request) && stored == chunk
end

@testset "tasks share a request" begin
    array = numbered((40, 40))
    reversed, request = Grid((40, 40), (4, 5))[end:-1:1, :], zero(array)
    copier = Copier(reversed, request)
    Threads.@threads for row in reversed
        gather!(request, copier, row, chunkof(array, row))
    end
    @test request == array[end:-1:1, :]
end

@testset "runs into a reversed view" begin
    request = view(zeros(Int, 7, 4), 6:-2:2, 3:-1:2)
    for run in runs(Copier(partition, request), row; linear = true)
        request[run.request] = chunk[run.chunk]
    end
    @test request == cells
end

@testset "a row of another partition" begin
    grid, request = Grid((3, 2), (4, 2)), zero(cells)
    copier, foreign = @inferred(Copier(partition, request)), only(grid[3:-1:1, :])
    @test_throws "another partition" gather!(request, copier, foreign, chunk)
    @test_throws "another partition" scatter!(copy(chunk), copier, foreign, request)
    @test_throws "another partition" fill!(request, copier, foreign, 1)
    @test_throws "another partition" runs(copier, foreign)
    @test_throws "another partition" subdivide(partition, foreign, (2, 2))
    @test iszero(request)
    @test @inferred(gather!(request, copier, only(grid[:, :]), chunk)) == cells
end
