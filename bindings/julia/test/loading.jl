"Runs code in a new Julia, and returns whether it succeeded and what it printed."
function julia(code, environment...)
    options = `--startup-file=no --compile=min --project=$(Base.active_project())`
    command = `$(Base.julia_cmd()) $options -e $code`
    output = IOBuffer()
    command = ignorestatus(addenv(command, environment...))
    return success(run(pipeline(command; stdout = output, stderr = output))), String(take!(output))
end

const LIBRARY = ZarrPlan.libzarrplan
const LOADER_PATH =
    Sys.iswindows() ? "PATH" : Sys.isapple() ? "DYLD_LIBRARY_PATH" : "LD_LIBRARY_PATH"

@testset "the README's examples" begin
    readme = read(joinpath(pkgdir(ZarrPlan), "README.md"), String)
    blocks(language) = only.(eachmatch(Regex("```$language\n(.*?)```", "s"), readme))
    @test count('\n', first(blocks("julia"))) == 5
    printed = cd(() -> julia(join(blocks("julia")), "ZARRPLAN_LIBRARY" => LIBRARY), mktempdir())
    @test printed == (true, join(blocks("text")))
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
        posingas("0.1.9") => "is zarrplan 0.1.9",
        posingas("1.1.0") => "is zarrplan 1.1.0",
    )
        advice = "Install zarrplan 0.2 or a later 0.x. Then set ZARRPLAN_LIBRARY"
        withenv("ZARRPLAN_LIBRARY" => path) do
            @test_throws [cause, advice] ZarrPlan.__init__()
        end
    end
    later = posingas("0.12.3")
    @test ZarrPlan.loadlibrary(later) == later
end
