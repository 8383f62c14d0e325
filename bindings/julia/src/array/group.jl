"""
    ZarrGroup(store, path = ""; options...)

The Zarr v2 or v3 group at `path` in a store, as a dictionary of its arrays and groups. `keys` lists
their names, `group["name"]` opens one, and `delete!` deletes one with all that is in it. A name may
be a path, such as `"obs/age"`. The store and the options are as for a [`ZarrArray`](@ref), and what
is opened from the group has the same options.

```julia
dataset = ZarrGroup("weather.zarr")
dataset["temperature"][:, :, 1]
ZarrArray{Float64}(dataset, "rain"; convert = true)
```
"""
struct ZarrGroup <: AbstractDict{String,Any}
    source::Source

    function ZarrGroup(store::Any, path::AbstractString = ""; options...)
        source = opensource(store, String(path), optiontable(options))
        isnode(source) || throw(ArgumentError("there is no group $source"))
        isarray(source) &&
            throw(ArgumentError("the node $source is an array: open it with ZarrArray"))
        return new(source)
    end
end

isnode(source::Source)::Bool = !isnothing(unless(() -> attributetext(source, ""), :not_found))

"Whether a node is an array, even one that cannot be opened."
function isarray((; handle, path)::Source)::Bool
    out = Ref(C_NULL)
    try
        @blocking zarrplan_array_open(handle::Handle, path::Cstring, out::Out)
        free(Val(:array), out[])
    catch e
        isgrouperror(e) && return false
        hasstatus(e, :unsupported) || rethrow()
    end
    return true
end

child(group::ZarrGroup, name::AbstractString)::Source =
    opensource(group, String(name), Dict{Symbol,Any}())

"The names of the group's arrays, and then those of its groups."
function Base.keys(group::ZarrGroup)::Vector{String}
    (; handle, path), arrays, groups = group.source, Ref(C_NULL), Ref(C_NULL)
    @blocking zarrplan_store_list(handle::Handle, path::Cstring, arrays::Out, groups::Out)
    return [takestrings(String, arrays[]); takestrings(String, groups[])]
end

Base.length(group::ZarrGroup) = length(keys(group))
Base.haskey(group::ZarrGroup, name::Any) = name isa AbstractString && isnode(child(group, name))

function Base.get(group::ZarrGroup, name::Any, default::Any)
    name isa AbstractString || return default
    source = child(group, name)
    try
        return wholearray(source, openhandle(source), nothing, nothing)
    catch e
        isgrouperror(e) && return ZarrGroup(group, name)
        e isa ArgumentError && !isnode(source) ? (return default) : rethrow()
    end
end

function Base.iterate(group::ZarrGroup, (names, i) = (keys(group), 1))
    i > length(names) && return nothing
    return Pair{String,Any}(names[i], group[names[i]]), (names, i + 1)
end

function Base.delete!(group::ZarrGroup, name::AbstractString)
    # Such a name stands for the group itself, which is none of its members.
    all(in(("", ".")), eachsplit(name, '/')) && return group
    (; handle, path) = child(group, name)
    unless(() -> @blocking(zarrplan_store_delete_node(handle::Handle, path::Cstring)), :not_found)
    return group
end

Base.show(io::IO, group::ZarrGroup) = print(io, "ZarrGroup ", group.source)
Base.summary(io::IO, group::ZarrGroup) = show(io, group)

function Base.show(io::IO, ::MIME"text/plain", group::ZarrGroup)
    show(io, group)
    names = something(unless(() -> keys(group), :unsupported), String[])
    foreach(name -> print(io, "\n  ", name), first(names, 20))
    length(names) > 20 && print(io, "\n  and ", length(names) - 20, " more")
end
