"Runs code in a new Julia, and returns whether it succeeded and what it printed."
function julia(code, environment...)
    command = `$(Base.julia_cmd()) --startup-file=no --project=$(Base.active_project()) -e $code`
    output = IOBuffer()
    command = ignorestatus(addenv(command, environment...))
    return success(run(pipeline(command; stdout = output, stderr = output))), String(take!(output))
end

const LIBRARY = ZarrPlan.libzarrplan
const LOADER_PATH =
    Sys.iswindows() ? "PATH" : Sys.isapple() ? "DYLD_LIBRARY_PATH" : "LD_LIBRARY_PATH"

@testset "the README's example" begin
    readme = read(joinpath(pkgdir(ZarrPlan), "README.md"), String)
    block(language) = only(match(Regex("```$language\n(.*?)```", "s"), readme))
    @test julia(block("julia"), "ZARRPLAN_LIBRARY" => LIBRARY) == (true, block("text"))
end

@testset "the loader's path" begin
    environment = ("ZARRPLAN_LIBRARY" => nothing, LOADER_PATH => dirname(LIBRARY))
    @test julia("using ZarrPlan; print(ZarrPlan.libzarrplan)", environment...) ==
          (true, joinpath(dirname(LIBRARY), ZarrPlan.LIBRARY_NAME))
end

@testset "a missing or other library" begin
    folder = mktempdir()
    function compiled(name, source)
        path = joinpath(folder, name)
        run(pipeline(`cc -shared -fPIC -x c - -o $path`; stdin = IOBuffer(source)))
        return path
    end
    posingas(version) =
        compiled("$version.so", """const char *zarrplan_version(void) { return "$version"; }""")

    for (path, cause) in (
        joinpath(folder, "absent.so") => "absent.so",
        compiled("other.so", "int other;") => "is not the zarrplan library",
        posingas("0.0.9") => "is zarrplan 0.0.9",
        posingas("1.1.0") => "is zarrplan 1.1.0",
    )
        succeeded, output = julia("using ZarrPlan", "ZARRPLAN_LIBRARY" => path)
        @test !succeeded
        @test contains(output, cause)
        @test contains(output, "Install zarrplan 0.1 or a later 0.x. Then set ZARRPLAN_LIBRARY")
    end
    @test julia("using ZarrPlan", "ZARRPLAN_LIBRARY" => posingas("0.12.3")) == (true, "")
end
