using Random, Serialization, Test, ZarrPlan

# The package is compiled as usual. Compiling the tests too would take longer than running them.
Base.Experimental.@compiler_options optimize = 0 compile = min

include("helpers.jl")

const FILES = (
    "indexing", "random", "selections", "tables", "copying", "layouts", "shards", "lifetime",
    "arrays", "transfers", "stores", "interop", "bound", "loading",
)

@testset "ZarrPlan" verbose = true begin
    @testset "$name" for name in (isempty(ARGS) ? FILES : ARGS)
        include("$name.jl")
    end
    @test isempty(detect_ambiguities(ZarrPlan))
    @test isempty(detect_unbound_args(ZarrPlan))
end
