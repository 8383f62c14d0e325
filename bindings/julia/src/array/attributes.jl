# Attributes and dimension names. Other packages export such names, so these are not exported.

const Node = Union{ZarrArray,ZarrGroup}

function attributetext((; handle, path)::Source, pointer::String)::String
    return readtext() do buffer, capacity, size
        @blocking zarrplan_store_attributes(
            handle::Handle, path::Cstring, pointer::Cstring,
            buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
        )
    end
end

"""
    ZarrPlan.attributes(node)

The attributes of a [`ZarrArray`](@ref) or a [`ZarrGroup`](@ref), as the text of a JSON object.
"""
attributes(node::Node)::String = attributetext(node.source, "")

"""
    ZarrPlan.attribute(String, node, name, inner...)
    ZarrPlan.attribute(Float64, node, name, inner...)

An attribute that is a string or a number. `inner` leads into it, by the names of members and by
places in lists, which count from 1. One that is missing throws a `KeyError`.

```julia
ZarrPlan.attribute(String, image, "multiscales", 1, "datasets", 1, "path")
```
"""
function attribute(
    ::Type{T}, node::Node, name::AbstractString, inner::Union{AbstractString,Integer}...,
)::T where {T<:Union{String,Float64}}
    step(place::Integer) = "/$(place - 1)"
    step(member::AbstractString) = "/" * replace(member, "~" => "~0", "/" => "~1")
    pointer = join(map(step, (name, inner...)))
    value = unless(() -> attributevalue(T, node.source, pointer), :not_found)
    return isnothing(value) ? throw(KeyError(isempty(inner) ? name : (name, inner...))) : value
end

function attributevalue(::Type{String}, (; handle, path)::Source, pointer::String)::String
    return readtext() do buffer, capacity, size
        @blocking zarrplan_store_attribute_text(
            handle::Handle, path::Cstring, pointer::Cstring,
            buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
        )
    end
end

function attributevalue(::Type{Float64}, (; handle, path)::Source, pointer::String)::Float64
    out = Ref{Float64}()
    @blocking zarrplan_store_attribute_number(
        handle::Handle, path::Cstring, pointer::Cstring, out::Ref{Float64},
    )
    return out[]
end

"""
    ZarrPlan.setattributes!(node, attributes)

Sets some attributes, and keeps the others. `attributes` is a `Dict` or a `NamedTuple` of strings,
numbers, `nothing`, vectors and more of the same; or the text of a JSON object.
"""
function setattributes!(node::Node, attributes::Union{AbstractString,AbstractDict,NamedTuple})
    (; handle, path), text = node.source, jsontext(attributes)
    @blocking zarrplan_store_update_attributes(handle::Handle, path::Cstring, text::Cstring)
    return node
end

"""
    ZarrPlan.deleteattribute!(node, name)

Removes an attribute, if there is one.
"""
function deleteattribute!(node::Node, name::AbstractString)
    (; handle, path) = node.source
    unless(:not_found) do
        @blocking zarrplan_store_delete_attribute(handle::Handle, path::Cstring, name::Cstring)
    end
    return node
end

"""
    ZarrPlan.dimensionnames(array)

The name of each dimension of the stored array, in Julia's order. It is `""` for one without a name.
"""
function dimensionnames(array::ZarrArray)::Vector{String}
    out = Ref(C_NULL)
    @blocking zarrplan_array_dimension_names(array.stored.handle::Handle, out::Out)
    return reverse!(takestrings(String, out[]))
end
