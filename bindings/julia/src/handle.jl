"""
Owns one object of the library. It counts the calls that are using the object, so that whichever
comes last frees it: `close`, the finalizer or a call. `GC.@preserve` alone would not stop `close`
on another thread, nor a use from another object's finalizer.
"""
mutable struct Handle{Kind}
    const pointer::Ptr{Cvoid}
    const needs::Any # keeps alive the contexts of the object's callbacks
    @atomic users::Int # calls in progress, plus one until closed
    @atomic closed::Bool

    Handle{Kind}(pointer::Ptr{Cvoid}, @nospecialize(needs::Any = nothing)) where {Kind} =
        finalizer(close, new{Kind}(pointer, needs, 1, false))
end

const KINDS = (
    :grid, :layout, :transform, :partition, :projection, :copier, :shard, :store, :array, :strings,
    :jobs, :appender,
)

for kind in KINDS
    name = QuoteNode(Symbol(:zarrplan_, kind, :_free))
    @eval free(::Val{$(QuoteNode(kind))}, pointer::Ptr{Cvoid}) =
        ccall(($name, libzarrplan), Cvoid, (Ptr{Cvoid},), pointer)
end

free(handle::Handle{Kind}) where {Kind} = free(Val(Kind), handle.pointer)

# Serialization and precompilation both set pointers to NULL.
Base.isopen(handle::Handle) = !(@atomic handle.closed) && handle.pointer != C_NULL

function acquire(handle::Handle)::Ptr{Cvoid}
    while isopen(handle)
        users = @atomic handle.users
        if users > 0 && (@atomicreplace handle.users users => users + 1).success
            return handle.pointer
        end
    end
    throw(closederror())
end

closederror() = ArgumentError("this object is closed, or was made in another process")

function release(handle::Handle)::Nothing
    (@atomic handle.users -= 1) == 0 && free(handle)
    return nothing
end

function Base.close(handle::Handle)::Nothing
    (@atomicswap handle.closed = true) || release(handle)
    return nothing
end

# A copy with a count of its own would outlive the object.
Base.deepcopy_internal(handle::Handle, ::IdDict) = handle

"Lends the object to `f`, which must not keep it or anything borrowed from it."
@inline function use(f::Function, handle::Handle)
    pointer = acquire(handle)
    try
        return f(pointer)
    finally
        release(handle)
    end
end

"""
    @library name(argument::Type, ...)
    @library name(argument::Type, ...)::Result

`@ccall` for the library. An argument of type `Handle` is in use during the call. Without a result
type, the function takes an error as its last argument, and a failure is thrown.
"""
macro library(expression::Expr)
    return librarycall(expression, plaincall)
end

plaincall(name::Symbol, result::Any, types::Vector{Any}, values::Vector{Any})::Expr =
    :(ccall(($(QuoteNode(name)), libzarrplan), $result, ($(types...),), $(values...)))

function librarycall(expression::Expr, makecall::Function)::Expr
    checked = expression.head == :call
    call, result = checked ? (expression, :Int32) : expression.args
    name, arguments... = call.args
    values = Any[esc(argument.args[1]) for argument in arguments]
    types = Any[argument.args[2] for argument in arguments]
    handles = Pair{Symbol,Any}[]
    for i in findall(==(:Handle), types)
        push!(handles, gensym(:pointer) => values[i])
        values[i], types[i] = first(handles[end]), :(Ptr{Cvoid})
    end
    if checked
        push!(values, :failure)
        push!(types, :(Ref{CError}))
    end
    body = makecall(name, result, types, values)
    if checked
        body = :(let failure = Ref{CError}()
            $body == 0 ? nothing : throw(exception(failure[]))
        end)
    end
    for (pointer, handle) in handles
        # As `use` does, but without a closure to compile for each call.
        owner = gensym(:owner)
        body = quote
            $owner = $handle
            $pointer = acquire($owner)
            try
                $body
            finally
                release($owner)
            end
        end
    end
    return body
end

const Out = Ref{Ptr{Cvoid}}

"Owns the object that `create` writes to its argument."
@inline function makehandle(create::Function, ::Type{H}, needs::Any = nothing)::H where {H<:Handle}
    out = Ref(C_NULL)
    create(out)
    return H(out[], needs)
end

"Lends `f` an object that no one else sees, and so needs no handle, and then frees it."
@inline function owning(f::F, kind::Val, pointer::Ptr{Cvoid}) where {F}
    try
        return f(pointer)
    finally
        free(kind, pointer)
    end
end

"Frees an intermediate object at once: the garbage collector does not know how large it is."
function closing(f::F, object::Any) where {F}
    try
        return f(object)
    finally
        close(object)
    end
end
