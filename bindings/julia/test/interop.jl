# The stores that zarr-python wrote and will read back: bindings/stores.py says what they hold.

@nospecialize

item(T, number) = T == Bool ? isodd(number) : T <: Complex ? T(number, -number) : T(number)

function checkstore(folder, name, type, dims)
    array = ZarrArray(joinpath(folder, "read", "$name.zarr"))
    T, cells = eltype(array), numbered(dims)
    @test lowercase(string(T)) == replace(type, "complex64" => "complexf32") && size(array) == dims

    absent(n) = startswith(name, "missing") && n <= 8 * dims[1]
    wanted = Any[item(T, absent(n) ? 120 : 1 + (n - 1) % 113) for n in vec(cells)]
    @test Any[Array(array)...] == wanted
    @test Any[array[Tuple(cell)...] for cell in vec(CartesianIndices(dims))] == wanted

    interior = Selection(dims)[map(extent -> 2:(extent - 1), dims)...]
    values = Any[item(T, 1 + (cells[cell] + 50) % 113) for cell in vec(sourcecells(interior))]
    ZarrArray(joinpath(folder, "change"), "$name.zarr"; tasks = 2)[interior] = values
end

@specialize

if haskey(ENV, "ZARRPLAN_STORES")
    folder = ENV["ZARRPLAN_STORES"]
    @testset "$line" for line in readlines(joinpath(folder, "stores.txt"))
        name, type, shape, codecs = String.(split(line))
        if codecs in ("-", "crc32c", "gzip", "zlib")
            dims = shape == "-" ? () : Tuple(reverse(parse.(Int, split(shape, ','))))
            checkstore(folder, name, type, dims)
        else
            @test_throws "unknown codec \"$codecs\"" ZarrArray(joinpath(folder, "read/$name.zarr"))
        end
    end
else
    @test_skip "ZARRPLAN_STORES names no stores: bindings/check has zarr-python write them"
end
