# A ZarrArray beside an Array with the same cells.

plain = numbered((5, 4, 3))
stored = copyto!(inmemory((5, 4, 3), (2, 3, 2)), plain)

@nospecialize

function checkindices(stored, plain, indices, same = indices)
    wanted, lazy = plain[same...], view(stored, indices...)
    @test typeof(stored[indices...]) == typeof(wanted) && stored[indices...] == wanted
    @test size(lazy) == size(wanted) && vec(Array(lazy)) == [wanted...]
    @test isempty(lazy) || lazy[length(lazy)] == last(wanted)

    changed, values = copy(plain), wanted isa Array ? 100 .+ numbered(size(wanted)) : 100
    for (cell, value) in zip(numbered(size(plain))[same...], values)
        changed[cell] = value
    end
    stored[indices...] = values
    @test Array(stored) == changed
    copyto!(stored, plain)
end

@specialize

@testset "as Base, case $case" for (case, indices) in enumerate(Any[
    (2, 3, 1), (17,), (:,), (58:-7:2,), ([60 1; 7 7],), (plain .% 7 .== 0,), (isodd.(1:60),),
    (5:-1:1, 2, 3:-2:1), (9:8, :, :), (:, CartesianIndex.([1 4; 2 2], [3, 1])),
    (2, 1, :, 1, [1, 1]), (Blocks(4:-3:1, 2), 2, :),
])
    checkindices(stored, plain, indices)
end

@testset "ranges and selections" begin
    checkindices(stored, plain, ([4:5, 1:4], 2, :), ([4, 5, 1, 2, 3, 4], 2, :))
    checkindices(stored, plain, (Selection((5, 4, 3))[5:-1:1, 2, 3:-2:1],), (5:-1:1, 2, 3:-2:1))
    @test_throws BoundsError stored[Selection((6, 4, 3))]
end

@testset "linear ranges" begin
    rng, large = Xoshiro(1), numbered((7, 6, 5))
    array = copyto!(inmemory((7, 6, 5), (3, 4, 2)), large)
    @test all(1:200) do _
        from, to = rand(rng, 1:210, 2)
        range = from:((to < from ? -1 : 1) * rand(rng, (1, 1, 2, 3, 7, 14, 42, 43))):to
        array[range] == range && Array(view(array, range)[end:-2:1]) == range[end:-2:1]
    end
    long = copyto!(inmemory((70, 20, 3), (30, 8, 2)), numbered((70, 20, 3)))
    @test long[[1000:4100, 3:2000]] == [1000:4100; 3:2000]
end

@testset "views of views" begin
    window = view(stored, 58:-1:3)
    @test parent(window) === stored && parentindices(window) == (58:-1:3,)
    @test window[isodd.(1:56)] == 58:-2:3
    @test window[2:3, 1] == [57, 56]
    @test collect(view(view(stored, 5:-1:1, 2, :), 2:4)) == plain[4:-1:2, 2, 1]
    @test collect(PermutedDimsArray(stored, (3, 1, 2))) == permutedims(plain, (3, 1, 2))
    @test collect(reshape(stored, 20, 3)) == reshape(plain, 20, 3)

    backing = zeros(Int, 10, 4, 3)
    copyto!(view(backing, 10:-2:1, :, :), stored)
    @test backing[10:-2:1, :, :] == plain && sum(backing) == sum(plain)
    @test copyto!(zeros(61), stored) == [1:60; 0]
end

@testset "broadcasting" begin
    changed = copy(plain)
    for array in (changed, stored)
        array .+= view(array, 5:-1:1, :, :)
        array[:, :, 2] .= [1 2 3 4]
        array[2:3] .= 7.0
    end
    @test stored == changed
    @test (stored .> 30) == (changed .> 30)
    @test_throws DimensionMismatch stored .= [1, 2]
    copyto!(stored, plain)
end

@testset "iterating and reducing" begin
    @test [cell for cell in stored] == plain
    @test (sum(stored), sum(stored; dims = 2)) == (sum(plain), sum(plain; dims = 2))
end

@testset "errors change nothing" begin
    @test_throws BoundsError stored[6, 1, 1]
    @test_throws BoundsError stored[61] = 1
    @test_throws BoundsError view(stored, 0:2)
    @test_throws BoundsError copyto!(stored, numbered((61,)))
    @test_throws DimensionMismatch stored[:, 1, 1] = [1, 2]
    @test_throws ArgumentError stored[:, 1, 1] = 1
    @test_throws InexactError stored[:, 1, 1] = [9, 9, 9, 9, 0.5]
    @test stored == plain
end

@testset "inference" begin
    @test @inferred(stored[2, 3, 1]) == @inferred(stored[12]) == 12
    @test @inferred(collect(@inferred view(stored, 5:-1:1, 2, 3:-2:1))) == plain[5:-1:1, 2, 3:-2:1]
    @test @inferred(stored[plain .% 7 .== 0]) == 7:7:60
    @test @inferred(ZarrArray{Int,3}(stored.source.store)) == plain
    @test repr(view(stored, :, 1, :)) ==
          "5×3 view of a ZarrArray{Int64} in MemoryStore of 13 objects"
end
