const NEEDED_VERSION = v"0.2"

const LIBRARY_NAME =
    Sys.iswindows() ? "zarrplan.dll" :
    Sys.isapple() ? "libzarrplan.$(NEEDED_VERSION.major).dylib" :
    "libzarrplan.so.$(NEEDED_VERSION.major)"

# Each ccall reads this when it first runs, which is after __init__.
libzarrplan::String = ""

function __init__()
    given = get(ENV, "ZARRPLAN_LIBRARY", "")
    global libzarrplan = loadlibrary(isempty(given) ? LIBRARY_NAME : given)
end

"Loads the library, checks its version and returns its path."
function loadlibrary(name::String)::String
    (; major, minor) = NEEDED_VERSION
    refuse(problem::String) = error(
        "$problem\nInstall zarrplan $major.$minor or a later $major.x. Then set ZARRPLAN_LIBRARY " *
        "to the full path of $LIBRARY_NAME, or leave it unset and put that file's folder on the " *
        "loader's path (LD_LIBRARY_PATH on Linux), and start Julia again.",
    )
    library = try
        dlopen(name)
    catch cause
        sprint(showerror, cause)
    end
    library isa String && refuse(library)
    path = abspath(dlpath(library))
    entry = dlsym(library, :zarrplan_version; throw_error = false)
    isnothing(entry) && refuse("$path is not the zarrplan library.")
    version = VersionNumber(unsafe_string(@ccall $entry()::Cstring))
    if version.major != major || version < NEEDED_VERSION
        refuse("$path is zarrplan $version.")
    end
    return path
end
