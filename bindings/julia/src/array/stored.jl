"What an array shares with its views. It has no element type, so that transfers compile once."
mutable struct Stored
    const handle::Handle{:array}
    const layout::Handle{:layout}
    const datatype::String
    const requesttype::Ptr{UInt8} # the name of the type to convert to, or NULL
    const tasks::Int # more than 1 if Julia's tasks run the jobs, and not the library's threads
    const progress::Any
end

struct CExtension
    name::Cstring
    configuration::Cstring
end

struct COptions
    item_size::Csize_t
    swap_size::Csize_t
    fill::Ptr{UInt8} # owned by the layout
    max_gap::Int64
    max_fetch::Int64
    flags::UInt32
end

function itemoptions(layout::Handle{:layout})::COptions
    out = Ref{COptions}()
    @library zarrplan_layout_options(layout::Handle, out::Ref{COptions})
    return out[]
end

function datatype(layout::Handle{:layout})::String
    out = Ref{CExtension}()
    return use(layout) do layout
        @library zarrplan_layout_data_type(layout::Ptr{Cvoid}, out::Ref{CExtension})
        unsafe_string(out[].name)
    end
end

"The codecs beyond the planner's, in the order in which they encode."
function codecnames(layout::Handle{:layout})::Vector{String}
    out, names = Ref{CExtension}(), String[]
    use(layout) do layout
        for level in Int(@library zarrplan_layout_shard_levels(layout::Ptr{Cvoid})::Csize_t):-1:0
            count =
                @library zarrplan_layout_codec_count(layout::Ptr{Cvoid}, level::Csize_t)::Csize_t
            for i in 1:Int(count)
                @library zarrplan_layout_codec(
                    layout::Ptr{Cvoid}, level::Csize_t, (i - 1)::Csize_t, out::Ref{CExtension},
                )
                push!(names, unsafe_string(out[].name))
            end
        end
    end
    return names
end

const ELEMENT_TYPES = Dict{String,DataType}(
    "bool" => Bool, "int8" => Int8, "int16" => Int16, "int32" => Int32, "int64" => Int64,
    "uint8" => UInt8, "uint16" => UInt16, "uint32" => UInt32, "uint64" => UInt64,
    "float16" => Float16, "float32" => Float32, "float64" => Float64,
    "complex64" => ComplexF32, "complex128" => ComplexF64,
)

# Symbols are never freed, so the library can be given their names.
const TYPE_NAMES = IdDict{Any,Symbol}(type => Symbol(name) for (name, type) in ELEMENT_TYPES)

const FIXED_STRINGS = r"^([<>|][US]\d+|fixed_length_utf32|null_terminated_bytes)$"

"The element type of an array whose cells are not converted. `wanted` is `nothing` for any."
function elementtype(layout::Handle{:layout}, @nospecialize(wanted::Any), source::Source)::DataType
    name, codecs = datatype(layout), codecnames(layout)
    refuse(rest::String) = throw(ArgumentError("the array $source holds $name$rest"))
    known = get(ELEMENT_TYPES, name, nothing)
    if !isnothing(known)
        (isnothing(wanted) || wanted === known) && return known
        advice = haskey(TYPE_NAMES, wanted) ? ": pass convert = true to convert its cells" : ""
        refuse(" ($known), not $wanted$advice")
    end
    isbytes = any(endswith("vlen-bytes"), codecs)
    varies = isbytes || any(endswith("vlen-utf8"), codecs)
    if varies || contains(name, FIXED_STRINGS)
        isnothing(wanted) && return isbytes ? Vector{UInt8} : String
        (wanted === String || wanted === Vector{UInt8}) && return wanted
        varies && refuse(", not $wanted: open it as ZarrArray{String}")
    end
    size = Int(itemoptions(layout).item_size)
    !isnothing(wanted) && isbitstype(wanted) && itemsize(wanted) == size && return wanted
    refuse(
        (isnothing(wanted) ? "" : ", not $wanted") *
        ": open it as ZarrArray{T}, where T is a bits type of $size bytes",
    )
end

"What is known of an opened array, and its element type."
function describe(handle::Handle{:array}, @nospecialize(wanted::Any), source::Source)
    layout = makehandle(Handle{:layout}) do out
        @library zarrplan_array_layout(handle::Handle, out::Out)
    end
    (; store, options), name = source, datatype(layout)
    converts = get(options, :convert, false)::Bool && haskey(TYPE_NAMES, wanted) &&
               TYPE_NAMES[wanted] != Symbol(name)
    T = converts ? wanted::DataType : elementtype(layout, wanted, source)
    requesttype = converts ? Base.unsafe_convert(Ptr{UInt8}, TYPE_NAMES[T]) : Ptr{UInt8}(0)
    codecs = get(Dict{String,Codec}, options, :codecs)::Dict{String,Codec}
    callsback = !(store isa BuiltIn) || any(name -> haskey(codecs, name), codecnames(layout))
    tasks = callsback ? Int(something(get(options, :tasks, 1), 1))::Int : 1
    stored = Stored(handle, layout, name, requesttype, tasks, get(options, :progress, nothing))
    # Reading nothing refuses a conversion that the library does not have.
    converts && transfer(READ, stored, Target[], Buffer(C_NULL, 0))
    return stored, T
end

isgrouperror(@nospecialize(e::Any))::Bool =
    e isa ArgumentError && contains(e.msg, "it is a group, not an array")

"Opens the array, and says in Julia's terms what to do if that fails."
function openhandle(source::Source)::Handle{:array}
    (; store, path, handle) = source
    try
        return makehandle(Handle{:array}, handle) do out
            @blocking zarrplan_array_open(handle::Handle, path::Cstring, out::Out)
        end
    catch e
        isgrouperror(e) && throw(ArgumentError("$(e.msg). Open it with ZarrGroup."))
        hasstatus(e, :not_found) || rethrow()
        names = "$(joinkey(path, "zarr.json")) nor $(joinkey(path, ".zarray"))"
        advice = replace((e::ZarrPlanError).msg, r"^.*?\.zgroup\)"s => "")
        throw(ArgumentError("$(summary(store)) has neither $names$advice"))
    end
end
