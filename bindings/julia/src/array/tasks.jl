"Runs the jobs of a read or a write on at most `tasks` tasks, and tells `progress` as they end."
function runjobs(jobs::Ptr{Cvoid}, tasks::Int, @nospecialize(progress::Any))::Nothing
    count = @library zarrplan_jobs_count(jobs::Ptr{Cvoid})::Int64
    done, turn = Ref(Int64(0)), ReentrantLock()
    function run(job::Int64)
        @blocking zarrplan_jobs_run(jobs::Ptr{Cvoid}, job::Int64)
        isnothing(progress) || @lock turn progress(done[] += 1, count)
    end
    count > 1 ? spread(run, count, tasks) : foreach(run, 0:(count - 1))
    return
end

"""
Calls `f` for `0:count-1` on at most `tasks` tasks. After an error no more calls start, and it is
thrown once those in progress have ended.
"""
function spread(@nospecialize(f::Function), count::Int64, tasks::Int)::Nothing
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
