# Base's functions give what they do for an Array, and do not go cell by cell.

symlinked(folder) = (link = joinpath(mktempdir(), "link"); symlink(folder, link); link)

@testset "overlapping assignment $case" for (case, assign!) in enumerate(Any[
    (a, b) -> a' .= view(b, 6:-1:1)',
    (a, b) -> transpose(a) .= transpose(view(b, 6:-1:1)),
    (a, b) -> reinterpret(UInt64, a) .= reinterpret(UInt64, view(b, 6:-1:1)),
    (a, b) -> reshape(a, 2, 3) .= reshape(view(b, 6:-1:1), 2, 3),
    (a, b) -> copyto!(reshape(a, 2, 3), view(b, 6:-1:1)),
    (a, b) -> copyto!(PermutedDimsArray(a, (1,)), view(b, 6:-1:1)),
    (a, b) -> a'[1:1, :] = view(b, 6:-1:1)',
    (a, b) -> reshape(a, 2, 3)' .= reshape(view(b, 6:-1:1), 2, 3)',
    (a, b) -> copyto!(a, 2, b, 1, 5),
    (a, b) -> copyto!(a, CartesianIndices((2:6,)), b, CartesianIndices((1:5,))),
    (a, b) -> copyto!(a, view(b, 6:-1:1); (a isa ZarrArray ? (memory = 1,) : ())...),
    (a, b) -> a' .= 7,
    (a, b) -> reverse!(a),
])
    folder, plain = mktempdir(), collect(1:6)
    array = copyto!(createarray(Int, folder, (6,); chunks = (2,), sync = false), plain)
    assign!(plain, copy(plain))
    assign!(array, ZarrArray(symlinked(folder)))
    @test Array(array) == plain
end

@testset "in bulk, case $case" for (case, f) in enumerate(Any[
    a -> mapslices(sum, a; dims = 2), a -> cumsum(a; dims = 2), a -> cumsum(vec(a)),
    a -> cat(ones(Int, 6, 4), a; dims = 3), a -> [a ones(Int, 6)], a -> [vec(a); 1:2],
    a -> std(a; dims = 1), a -> median(a; dims = 2), a -> var(a), a -> mean(a; dims = 1),
    a -> (101:200)[a], a -> collect(a'), a -> reverse(a; dims = 1), a -> sort(vec(a)),
    a -> diff(a; dims = 1), a -> accumulate(max, a), a -> sum!(zeros(Int, 6), a), hash,
    a -> copyto!(zeros(Int, 9), 2, a, 3, 8), a -> repeat(a, 2), a -> filter(isodd, a),
    a -> circshift(a, (0, 0)), a -> findmax(a; dims = 1),
])
    (codecs, counts), plain = counting(), numbered((6, 4))
    array = copyto!(inmemory((6, 4), (3, 4), COUNTED; codecs, cachesize = 0), plain)
    @test f(array) == f(plain)
    @test counts[1] <= 3 # `mean` looks at the first cell too
end

@testset "masks" begin
    (codecs, counts), plain = counting(), numbered((6, 4))
    metadata = v3([4, 6], [4, 3], COUNTED; type = "bool", fill = false)
    mask = ZarrArray(MemoryStore("zarr.json" => metadata); codecs, cachesize = 0)
    mask .= isodd.(plain)
    array = copyto!(inmemory((6, 4), (3, 4)), plain)
    uses = Any[m -> plain[m], m -> array[m], m -> view(plain, m), m -> ones(6, 4, 2)[m, 2], findall]
    for f in uses
        counts[1] = 0
        @test f(mask) == f(isodd.(plain))
        @test counts[1] == 2
    end
end

@testset "slices are served by the cache" begin
    (codecs, counts), plain = counting(), numbered((6, 4))
    array = copyto!(inmemory((6, 4), (3, 4), COUNTED; codecs), plain)
    @test map(sum, eachslice(array; dims = 1)) == vec(sum(plain; dims = 2)) && counts[1] <= 4
end

@testset "deepcopy: $(typeof(store))" for store in (DirectoryStore(mktempdir()), Recorder(""))
    ZarrPlan.putobject!(store, "a/zarr.json", Vector{UInt8}(v3([4], [2])))
    array = copyto!(ZarrArray(store, "a"), 1:4)
    twin, part = deepcopy((array, view(array, 2:3)))
    part[1] = 9
    @test (array, twin) == (1:4, [1, 9, 3, 4]) && parent(part) === twin
end

@testset "sparse arrays" begin
    array, cells = createarray(Int, MemoryStore(), (2, 2)), [0 1; 2 0]
    @test copyto!(array, sparse(cells)) == cells
    copyto!(PermutedDimsArray(array, (2, 1)), sparse(cells))
    @test array == cells'
    @test copyto!(spzeros(Int, 4), vec(array)) == [0, 1, 2, 0]
end

@testset "show" begin
    array = createarray(Int8, MemoryStore(), "a", (8, 6); chunks = (2, 3), shards = (4, 6))
    @test (chunksize(array), chunksize(Grid(array))) == ((2, 3), (4, 6))
    @test repr(MIME"text/plain"(), array) == """
        8×6 ZarrArray{Int8} at a in MemoryStore of 2 objects
          chunks: 2×3
          shards: 4×6
          codecs: zstd"""
end
