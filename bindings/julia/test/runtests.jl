using Random, Serialization, Test, ZarrPlan

include("helpers.jl")

@testset "ZarrPlan" verbose = true begin
    @testset "$name" for name in
        ("indexing", "random", "tables", "copying", "layouts", "shards", "lifetime", "loading")
        include("$name.jl")
    end
    @test isempty(detect_ambiguities(ZarrPlan))
    @test isempty(detect_unbound_args(ZarrPlan))
end
