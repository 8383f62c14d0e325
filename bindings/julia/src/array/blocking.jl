# Calls that reach a store. They may take long, wait for a lock, and call back into Julia, which
# they do only on the calling task.

"""
    @blocking name(argument::Type, ...)

`@library` for a call that reaches a store. Other threads can collect garbage meanwhile, and what a
callback threw is thrown again.
"""
macro blocking(expression::Expr)
    return librarycall(expression, blockingcall)
end

# All that can throw or allocate comes before `enterlibrary`.
function blockingcall(name::Symbol, result::Any, types::Vector{Any}, values::Vector{Any})::Expr
    owners, raws = [gensym(:owner) for _ in values], [gensym(:raw) for _ in values]
    arguments = [:($raw::$type) for (raw, type) in zip(raws, types)]
    call = VERSION >= v"1.12" ?
        :(@ccall gc_safe = true $(Expr(:$, :entry))($(arguments...))::$result) : quote
            state = ccall(:jl_gc_safe_enter, Int8, ())
            answer = ccall(entry, $result, ($(types...),), $(raws...))
            ccall(:jl_gc_safe_leave, Cvoid, (Int8,), state)
            answer
        end
    return quote
        entry = cglobal(($(QuoteNode(name)), libzarrplan))
        $((:($o = Base.cconvert($t, $v)) for (o, t, v) in zip(owners, types, values))...)
        GC.@preserve $(owners...) begin
            $((:($r = Base.unsafe_convert($t, $o)) for (r, t, o) in zip(raws, types, owners))...)
            wassticky = enterlibrary()
            status = $call
            leavelibrary(wassticky)
            status
        end
    end
end

"The key, in a task's storage, of what a callback threw."
const THROWN = :ZarrPlanThrown

"""
The library's frames must stay on their thread when a callback yields, and an interrupt must not
unwind them.
"""
@inline function enterlibrary()::Bool
    Base.sigatomic_begin()
    task = current_task()
    wassticky, task.sticky = task.sticky, true
    return wassticky
end

function leavelibrary(wassticky::Bool)::Nothing
    task = current_task()
    task.sticky = wassticky
    failed = !isnothing(task.storage) && haskey(task_local_storage(), THROWN)
    thrown = failed ? pop!(task_local_storage(), THROWN) : nothing
    Base.sigatomic_end()
    failed && throw(thrown)
    return
end

"Keeps the first exception of a callback for `leavelibrary`, and gives a status to end the call."
function cancelwith(@nospecialize(thrown::Any))::Int32
    get!(task_local_storage(), THROWN, thrown)
    return statusnumber(:cancelled)
end

"The callbacks in progress on any task. Each may have yielded while its call holds a lock."
const CALLBACKS = Threads.Atomic{Int}(0)

"Runs a callback that gives a status."
function callback(f::F)::Int32 where {F}
    Threads.atomic_add!(CALLBACKS, 1)
    try
        return reenable_sigint(f)::Int32
    catch e
        return cancelwith(e)
    finally
        Threads.atomic_sub!(CALLBACKS, 1)
    end
end

"Whether a task is already keeping the main thread in Julia's event loop."
const TENDING_EVENTS = Threads.Atomic{Bool}(false)

"""
Lets other tasks go on, whatever they wait for. `yield` would not do: a thread whose sticky tasks
only yield never takes a spawned task, and never wakes the main thread to serve timers and sockets.
"""
function giveway()::Nothing
    Threads.atomic_xchg!(TENDING_EVENTS, true) || Threads.@spawn :interactive try
        sleep(0.001)
    finally
        TENDING_EVENTS[] = false
    end
    # The task is of this thread's pool, since the other pool may be busy for long.
    isinteractive = Threads.threadpool() === :interactive
    wait(isinteractive ? Threads.@spawn(:interactive, nothing) : Threads.@spawn(nothing))
    return
end

function onprogress(context::Ptr{Cvoid}, done::Int64, total::Int64)::Int32
    others = CALLBACKS[] > 0
    (others || context != C_NULL) && return callback() do
        # This call may be waiting for a lock whose holder needs this thread.
        others && giveway()
        context == C_NULL || (unsafe_pointer_to_objref(context)::Base.RefValue{Any})[](done, total)
        Int32(0)
    end
    done == total > 0 && return 0
    try
        reenable_sigint(Returns(nothing)) # lets Ctrl-C in
    catch e
        return cancelwith(e)
    end
    return 0
end

struct CMonitor
    progress::Ptr{Cvoid}
    context::Ptr{Cvoid}
end

"`context` is NULL, or points to a `Ref` of the user's `progress`."
CMonitor(context::Ptr{Cvoid} = C_NULL) =
    CMonitor(@cfunction(onprogress, Int32, (Ptr{Cvoid}, Int64, Int64)), context)

"Adds bytes to a callback's reply, and gives the status."
function replybytes(reply::Ptr{Cvoid}, given::AbstractVector{UInt8})::Int32
    bytes = contiguous(given)
    return @library zarrplan_reply_bytes(
        reply::Ptr{Cvoid}, bytes::Ptr{UInt8}, length(bytes)::Csize_t,
    )::Int32
end
