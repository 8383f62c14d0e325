using Random, Serialization, SparseArrays, Statistics, Test, ZarrPlan

# The package is compiled as usual. Compiling the tests too would take longer than running them.
Base.Experimental.@compiler_options optimize = 0 compile = min

include("helpers.jl")

# The first group meets many types a few times each, so it is much quicker with --compile=min.
const GROUPS = Dict(
    "wide" => [
        "indexing", "random", "selections", "tables", "copying", "layouts", "shards", "arrays",
        "transfers", "memory", "stores", "callbacks", "base", "datasets", "interop", "bound",
    ],
    "deep" => ["compiled", "sharing", "lifetime", "loading"],
)
const CHOSEN = isempty(ARGS) ? ["wide", "deep"] : ARGS

@testset "ZarrPlan" verbose = true begin
    @testset "$name" for given in CHOSEN, name in get(GROUPS, given, [given])
        include("$name.jl")
    end
    # CHOLMOD's own matrix type is private to the sparse solvers.
    isprivate(method) = nameof(method.module) == :CHOLMOD
    @test filter(pair -> !any(isprivate, pair), detect_ambiguities(ZarrPlan)) == []
    @test isempty(detect_unbound_args(ZarrPlan))
end
