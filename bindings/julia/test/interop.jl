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

word(number) = number % 10 == 0 ? "" : "é"^(number % 4) * string(number)

function checkstrings(folder, name, dims)
    array, cells = ZarrArray{String}(joinpath(folder, "read", "$name.zarr")), numbered(dims)
    absent(n) = startswith(name, "missing") && n <= 8 * dims[1]
    wanted = [word(absent(n) ? 120 : 1 + (n - 1) % 113) for n in cells]
    @test Array(array) == wanted && array[end:-2:1, [9, 2]] == wanted[end:-2:1, [9, 2]]
    @test array[3, 12] == wanted[3, 12] && array[5:7:end] == wanted[5:7:end]
    @test fillvalue(array) == word(120)
    interior = map(extent -> 2:(extent - 1), dims)
    changed = ZarrArray{String}(joinpath(folder, "change"), "$name.zarr")
    changed[interior...] = [word(1 + (n + 50) % 113) for n in cells[interior...]]
end

function checkdamaged(folder, name, status, words)
    for read in (Array, array -> array[1, 1])
        e = try
            read(ZarrArray(joinpath(folder, "damaged", "$name.zarr")))
        catch e
            e
        end
        @test e isa ZarrPlanError && e.status == Symbol(lowercase(status))
        @test all(word -> contains(e.msg, word), words)
    end
end

function checknode(folder, store, path, kind, names, title)
    root = ZarrGroup(joinpath(folder, "read", store))
    node = root[path]
    @test ZarrPlan.attribute(String, node, "title") == title
    kind == "group" && return @test keys(node) == names
    @test ZarrPlan.dimensionnames(node) == reverse(names)
    @test Array(node) == 1 .+ (numbered((10, 13)) .- 1) .% 113
end

@specialize

if haskey(ENV, "ZARRPLAN_STORES")
    folder = ENV["ZARRPLAN_STORES"]
    manifest(name) = [String.(split(line)) for line in readlines(joinpath(folder, "$name.txt"))]
    list(text) = text == "-" ? String[] : String.(split(text, ','))
    todims(shape) = Tuple(reverse(parse.(Int, list(shape))))
    @testset "$name" for (name, type, shape) in manifest("stores")
        checkstore(folder, name, type, todims(shape))
    end
    @testset "$name" for (name, shape) in manifest("strings")
        checkstrings(folder, name, todims(shape))
    end
    @testset "$name" for (name, status, words) in manifest("damaged")
        checkdamaged(folder, name, status, list(words))
    end
    @testset "$store $path" for (store, path, kind, names, title) in manifest("nodes")
        checknode(folder, store, path, kind, list(names), title)
    end
else
    @test_skip "ZARRPLAN_STORES names no stores: bindings/check has zarr-python write them"
end
