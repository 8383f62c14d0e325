using ZarrPlan: attribute, attributes, deleteattribute!, dimensionnames, setattributes!

@testset "groups of format $format" for format in (2, 3)
    store = MemoryStore()
    root = creategroup(store; format, attributes = (title = "a \"b\"\n\\",))
    createarray(Float32, root, "obs/age", (3, 2); dimensionnames = (:x, "y"), fillvalue = NaN)
    createarray(Int8, root, "z", ())[] = 4
    @test keys(root) == ["z", "obs"] && keys(root["obs"]) == ["age"] && root["z"][] == 4
    @test isnan(root["obs/age"][3, 2]) && dimensionnames(root["obs"]["age"]) == ["x", "y"]
    @test haskey(root, "obs/age") && !haskey(root, "age") && last(first(root)) isa ZarrArray{Int8,0}
    @test (format == 2) == (".zgroup" in keys(store))
    @test attribute(String, root, "title") == "a \"b\"\n\\"
    @test_throws KeyError root["age"]
    @test_throws r"is a group.*obs.*ZarrGroup" ZarrArray(store)
    @test_throws "is an array" ZarrGroup(store, "z")
    @test_throws "no group at nothing" ZarrGroup(store, "nothing")
    @test_throws r"neither.*did you mean \"obs\"" ZarrArray(store, "Obs")
    @test_throws "exists" createarray(Int8, root, "z", (1,))
    twin = deepcopy(root)
    @test keys(delete!(delete!(delete!(root, "obs"), "obs"), "/")) == ["z"]
    @test keys(twin) == ["z", "obs"]
end

@testset "attributes" begin
    array = createarray(MemoryStore(), "", v3([2], [2]))
    setattributes!(array, Dict("a/b~" => [1, (scale = 0.5,)], "long" => "é"^200))
    setattributes!(array, """{"big": 18446744073709551615}""")
    @test attribute(Float64, array, "a/b~", 2, "scale") == 0.5
    @test attribute(String, array, "long") == "é"^200
    @test contains(attributes(array), "18446744073709551615")
    @test_throws ArgumentError attribute(Float64, array, "long")
    @test_throws KeyError attribute(String, deleteattribute!(array, "long"), "long")
end

@testset "strings" begin
    names = createarray(String, MemoryStore(), (3, 2); chunks = (2, 2), fillvalue = "?")
    names[1:2, :] .= ["Oslo" "Zürich"]
    names[end] = "a\0b"
    @test names == ["Oslo" "Zürich"; "Oslo" "Zürich"; "?" "a\0b"] && fillvalue(names) == "?"
    @test readbatch([view(names, i, :) for i in (3, 1)]) == ["?" "Oslo"; "a\0b" "Zürich"]
    @test_throws "not UTF-8" names[1] = "\xff"
    @test fillvalue(resize!(names, 0, 2)) == "?"

    blobs = createarray(Vector{UInt8}, MemoryStore(), (2,))
    blobs[2] = [0xff, 0x00]
    @test ZarrArray(blobs.source.store) == [UInt8[], [0xff, 0x00]]
    short = createarray(String, MemoryStore(), (1,); datatype = "<U2")
    @test_throws OverflowError short[1] = "abc"
    @test ZarrArray{NTuple{2,UInt32}}(fill!(short, "é").source.store)[1] == (0xe9, 0)
end

@testset "conversion" begin
    store = MemoryStore()
    stored = copyto!(createarray(Int16, store, (3,); fillvalue = 7), [1, 2, 300])
    floats = ZarrArray{Float64}(store; convert = true)
    floats[1] = 5
    @test floats[:] == stored[:] == [5, 2, 300] && fillvalue(floats) === 7.0
    @test_throws OverflowError floats[2] = 0.5
    @test_throws OverflowError ZarrArray{UInt8}(store; convert = true)[3]
    @test_throws "pass convert = true" ZarrArray{Float64}(store)
    @test_throws ArgumentError ZarrArray{ComplexF32}(store; convert = true)
    @test_throws "bits type of 8 bytes" createarray(Int32, store, "t", (1,); datatype = "<M8[s]")
end

@testset "resizing" begin
    array = copyto!(createarray(Int, MemoryStore(), (4, 2); chunks = (3, 2)), 1:8)
    @test resize!(resize!(array, 2, 2), (3, 3)) == [1 5 0; 2 6 0; 0 0 0]
    @test size(ZarrArray(array.source.store)) == (3, 3)
    @test_throws DimensionMismatch resize!(array, 3)
    @test_throws "a view" resize!(view(array, :, :), 1, 1)
end

@testset "appending" begin
    (codecs, counts), store = counting(), MemoryStore()
    array = createarray(store, "", v3([0, 2], [4, 2], COUNTED; type = "int64"); codecs)
    append!(array, [i, -i] for i in 1:8)
    @test counts == [0, 2]
    append!(append!(array, [9 10; -9 -10]), [11.0, -11.0])
    @test array == [1:11 -1:-1:-11]'
    @test size(append!(array, 1:11; dims = 1)) == (3, 11) && array[3, :] == 1:11
    @test_throws DimensionMismatch append!(array, [[1, 2, 3], [1, 2]])
    @test size(array) == (3, 12) && array[:, end] == 1:3

    vector = createarray(Int, MemoryStore(), (0,); chunks = (4,))
    older = ZarrArray(vector.source.store)
    append!(vector, 1:2)
    @test push!(older, 3) == 1:3
    # A handle from before an append leaves what was appended.
    vector[:] = [7, 8]
    @test older == [7, 8, 3]

    names = createarray(String, MemoryStore(), (0,); chunks = (4,))
    @test_throws ["array of strings", "resize!"] push!(names, "a")
    @test isempty(names)
end

@testset "copying" begin
    (codecs, counts), plain = counting(), numbered((64, 60))
    maps = copyto!(inmemory(size(plain), (64, 2), COUNTED; codecs), plain)
    series = createarray(Float64, mktempdir(), size(plain); chunks = (2, 60), sync = false)
    converted = ZarrArray{Float64}(maps.source.store; codecs, convert = true)
    @test Array(copyto!(series, converted; memory = 2^17)) == plain && counts[1] == 30
    @test_throws ArgumentError copyto!(series, converted; memory = 1)
    @test copyto!(fill!(series, 0), maps)[end] == last(plain)
end
