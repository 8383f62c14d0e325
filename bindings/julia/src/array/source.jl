"A path in a store, with the options that it was opened with, which `handle` has too."
mutable struct Source
    const store::Any
    const path::String
    const options::Dict{Symbol,Any}
    const handle::Handle{:store}
end

# In the order of the library's numbers.
const SETTINGS =
    (:tasks, :cachesize, :sync, :unchanging, :maxbuffer, :maxgap, :maxfetch, :storefill)
const OPTIONS = (:codecs, :convert, :progress, SETTINGS...)

struct CSetting
    name::Int32
    value::Int64
end

"Keywords in the one type that the rest is compiled for."
function optiontable(@nospecialize(keywords::Base.Pairs))::Dict{Symbol,Any}
    table, given = Dict{Symbol,Any}(), getfield(keywords, :data)
    for i in 1:nfields(given)
        name = fieldname(typeof(given), i)::Symbol
        name in OPTIONS || throw(ArgumentError("$name is none of the options $OPTIONS"))
        table[name] = getfield(given, i)
    end
    return table
end

function settinglist(options::Dict{Symbol,Any})::Vector{CSetting}
    list = CSetting[]
    for (number, name) in enumerate(SETTINGS)
        given = get(options, name, nothing)
        isnothing(given) && continue
        value = Int64(given::Integer)::Int64
        value >= (name in (:tasks, :maxfetch)) || throw(ArgumentError("$name is $value"))
        push!(list, CSetting(number, value))
    end
    return list
end

joinkey(path::String, name::String)::String =
    isempty(path) ? name : isempty(name) ? path : "$path/$name"

"`given` is a store, a path or a URL, or a group."
function opensource(@nospecialize(given::Any), inside::String, options::Dict{Symbol,Any})::Source
    path = String(strip(inside, '/'))
    if given isa ZarrGroup
        outer = given.source
        path = joinkey(outer.path, path)
        isempty(options) && return Source(outer.store, path, outer.options, outer.handle)
        return opensource(outer.store, path, merge(outer.options, options))
    end
    store = given isa AbstractString ? tostore(String(given)::String) : given
    handle, settings = connect(store)::Handle{:store}, settinglist(options)
    isempty(settings) || (handle = withsettings(handle, settings))
    if haskey(options, :codecs)
        options[:codecs] = codecs = Dict{String,Codec}(options[:codecs])::Dict{String,Codec}
        for (name, codec) in codecs
            handle = withcodec(handle, name, codec)
        end
    end
    haskey(options, :progress) && (handle = withmonitor(handle, options[:progress]))
    return Source(store, path, options, handle)
end

withsettings(store::Handle{:store}, list::Vector{CSetting})::Handle{:store} =
    makehandle(Handle{:store}, store) do out
        @library zarrplan_store_with_settings(
            store::Handle, length(list)::Csize_t, list::Ptr{CSetting}, out::Out,
        )
    end

Base.show(io::IO, (; store, path)::Source) =
    (print(io, isempty(path) ? "" : "at $path ", "in "); summary(io, store))
