@nospecialize

function randomrange(rng, n)
    step = rand(rng, (1, 1, 2, 3, -1, -2))
    low, high = minmax(rand(rng, 1:n), rand(rng, 1:n))
    return step > 0 ? (low:step:high) : (high:step:low)
end

function randomindices(rng, dims)
    indices, d = Any[], 1
    while d <= length(dims)
        n, kind = dims[d], rand(rng, 1:(d < length(dims) ? 8 : 5))
        plane = kind > 5 ? CartesianIndices((n, dims[d + 1])) : nothing
        push!(indices,
            kind == 1 ? rand(rng, 1:n) :
            kind == 2 ? Colon() :
            kind == 3 ? randomrange(rng, n) :
            kind == 4 ? rand(rng, 1:n, rand(rng, 0:8)) :
            kind == 5 ? rand(rng, n) .< 0.7 :
            kind == 6 ? rand(rng, plane) :
            kind == 7 ? rand(rng, plane, rand(rng, 0:8)) :
            rand(rng, size(plane)...) .< 0.7,
        )
        d += kind > 5 ? 2 : 1
    end
    return indices
end

function randomgrid(rng, dims)
    rand(rng, Bool) && return Grid(dims, map(_ -> rand(rng, 1:4), dims))
    return Grid(dims, map(n -> rand(rng, 1:3, n), dims))
end

function checkwrite(array, partition, selected, between)
    request = reshape(collect(1000 .+ (1:length(selected))), size(selected))
    written, times = copy(array), zero(array)
    for (cell, value) in zip(vec(selected), vec(request))
        written[cell], times[cell] = value, times[cell] + 1
    end
    copier = Copier(partition, request)
    for row in partition
        between()
        @test scatter!(chunkof(array, row), copier, row, request) == chunkof(written, row)
        least, most = extrema(view(times, row.indices...))
        @test row.coverage == (least == 0 ? :partial : most == 1 ? :full : :repeated)
    end
end

function checkrandom(rng, longest, between)
    dims = ntuple(_ -> rand(rng, 1:longest), rand(rng, 1:3))
    array, indices = numbered(dims), randomindices(rng, dims)
    selection = Selection(dims)
    between()
    selection, selected = selection[indices...], expected(array, indices...)
    if !isempty(selected) && rand(rng) < 0.25
        between()
        indices = randomindices(rng, size(selected))
        selection, selected = selection[indices...], expected(selected, indices...)
    end
    grid = randomgrid(rng, dims)
    between()
    partition = Partition(grid, selection)
    grid = selection = nothing
    @test readall(array, partition; between) == selected
    checkwrite(array, partition, selected, between)
end

@specialize

@testset "seed $seed" for seed in 1:120
    checkrandom(Xoshiro(seed), 8, () -> nothing)
end

@testset "GC.gc() between calls, seed $seed" for seed in 1:12
    checkrandom(Xoshiro(seed), 4, () -> GC.gc(false))
end
