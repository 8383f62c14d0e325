"""
Calls `f` for `0:count-1` on at most `tasks` tasks. After an error no more calls start, and it is
thrown once those in progress have ended.
"""
function foreachnumber(f::F, count::Int64, tasks::Int)::Nothing where {F}
    min(count, tasks) > 1 && return spread(f, count, tasks)
    for number in 0:(count - 1)
        f(number)
    end
end

@noinline function spread(@nospecialize(f::Function), count::Int64, tasks::Int)::Nothing
    next, failures = Threads.Atomic{Int64}(0), Channel{Any}(Inf)
    function work()
        try
            while !isready(failures) && (number = Threads.atomic_add!(next, Int64(1))) < count
                f(number)
            end
        catch e
            put!(failures, e)
        end
    end
    # Even an interrupt has to wait: the workers use memory that the caller is about to free.
    for worker in [Threads.@spawn work() for _ in 1:min(count, tasks)]
        while !istaskdone(worker)
            try
                wait(worker)
            catch e
                put!(failures, e)
            end
        end
    end
    isready(failures) && throw(take!(failures))
    return
end

"Orders the tasks that use the objects of some keys. `version` is odd while one is being changed."
mutable struct Guard
    const lock::ReentrantLock
    @atomic version::Int
end

Guard() = Guard(ReentrantLock(), 0)

"Changing part of an object reads and writes all of it, so writers take turns."
@inline function changing(f::F, guard::Guard) where {F}
    lock(guard.lock)
    @atomic :release guard.version = guard.version + 1
    try
        return f()
    finally
        @atomic :release guard.version = guard.version + 1
        unlock(guard.lock)
    end
end

"Readers do not wait for each other, but read again if the object changed between their requests."
@inline function reading(f::F, guard::Guard) where {F}
    version = @atomic guard.version
    if iseven(version)
        try
            result = f()
            version == (@atomic guard.version) && return result
        catch e
            e isa ZarrPlanError && version != (@atomic guard.version) || rethrow()
        end
    end
    return @lock guard.lock f()
end

"Calls `f` as the only writer of any object, or gives `false` at once if there is another."
function tryalone(f::F, guards::Vector{Guard})::Bool where {F}
    held = 0
    try
        while held < length(guards) && trylock(guards[held + 1].lock)
            held += 1
        end
        return held == length(guards) && f()
    finally
        foreach(i -> unlock(guards[i].lock), 1:held)
    end
end
