"""
    Codec(decode, encode = nothing)

A codec for the `codecs` of a [`ZarrArray`](@ref), in place of any that the library has by that
name. Both functions take `(bytes, configuration)` and return bytes. `bytes` is a `Vector{UInt8}`
that they may change, and `configuration` is the codec's JSON object as text. Without `encode`, the
array can only be read.

```julia
flip(bytes, configuration) = reverse!(bytes)
ZarrArray("image.zarr"; codecs = Dict("flip" => Codec(flip, flip)))
```
"""
struct Codec
    decode::Any
    encode::Any
end

Codec(decode::Any) = Codec(decode, nothing)

struct CHostCodec
    decode::Ptr{Cvoid}
    encode::Ptr{Cvoid}
    release::Ptr{Cvoid}
    context::Ptr{Cvoid}
    flags::UInt32
end

for (name, direction) in (:ondecode => :decode, :onencode => :encode)
    @eval function $name(
        context::Ptr{Cvoid}, ::Ptr{Cvoid}, configuration::Cstring, bytes::Ptr{UInt8}, size::Csize_t,
        ::Int64, reply::Ptr{Cvoid}, error::Ptr{CError},
    )::Int32
        codec = (unsafe_pointer_to_objref(context)::Base.RefValue{Codec})[]
        return runcoder(codec.$direction, configuration, bytes, size, reply, error)
    end
end

function runcoder(
    @nospecialize(coder::Any), configuration::Cstring, bytes::Ptr{UInt8}, size::Csize_t,
    reply::Ptr{Cvoid}, error::Ptr{CError},
)::Int32
    box = Ref{Any}(coder) # so that the closure is compiled once
    return callback() do
        try
            result = box[](loadtext(Vector{UInt8}, bytes, size), unsafe_string(configuration))
            replybytes(reply, convert(Vector{UInt8}, result)::Vector{UInt8})
        catch e
            # The library puts the key and the codec's name before these.
            hasstatus(e, :parse) || hasstatus(e, :unsupported) || rethrow()
            report!(error, e::ZarrPlanError)
        end
    end
end

"Writes a callback's error, and gives its status."
function report!(error::Ptr{CError}, e::ZarrPlanError)::Int32
    message = Ptr{UInt8}(error) + fieldoffset(CError, fieldcount(CError))
    size = min(sizeof(e.msg), sizeof(fieldtype(CError, :message)) - 1)
    GC.@preserve e unsafe_copyto!(message, pointer(e.msg), size)
    unsafe_store!(message + size, 0)
    return statusnumber(e.status)
end

function withcodec(store::Handle{:store}, name::String, codec::Codec)::Handle{:store}
    decode = @cfunction(ondecode, Int32,
        (Ptr{Cvoid}, Ptr{Cvoid}, Cstring, Ptr{UInt8}, Csize_t, Int64, Ptr{Cvoid}, Ptr{CError}))
    encode = isnothing(codec.encode) ? C_NULL : @cfunction(onencode, Int32,
        (Ptr{Cvoid}, Ptr{Cvoid}, Cstring, Ptr{UInt8}, Csize_t, Int64, Ptr{Cvoid}, Ptr{CError}))
    box = Ref(codec)
    host = CHostCodec(decode, encode, C_NULL, pointer_from_objref(box), 0)
    return makehandle(Handle{:store}, Any[store, box]) do out
        @library zarrplan_store_with_codec(
            store::Handle, name::Cstring, host::Ref{CHostCodec}, out::Out,
        )
    end
end
