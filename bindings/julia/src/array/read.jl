# The loop of a read: do each step, and then the steps that follow from it.

const STEP_DECODE = Int32(3)

struct CStep
    kind::Int32
    level::Csize_t
    offset::Int64
    size::Int64
    result_size::Int64
    direct_offset::Int64
end

function readtargets(source::Source, targets::Vector{Target}, request::Buffer)::Nothing
    list, out = CTarget[CTarget(target) for target in targets], Ref(C_NULL)
    GC.@preserve(targets, gatherall(source, targets, list, request)) && return
    GC.@preserve targets @library zarrplan_read_create(
        source.layout::Handle, source.options::Ref{COptions},
        length(list)::Csize_t, list::Ptr{CTarget}, out::Out,
    )
    owning(Val(:read), out[]) do read
        foreachnumber(stepcount(read), source.tasks) do number
            key = stepkey(source, read, number)
            reading(() -> runstep(source, read, number, key, ABSENT, request), guard(source, key))
        end
    end
end

stepcount(read::Ptr{Cvoid})::Int64 = @library zarrplan_read_step_count(read::Ptr{Cvoid})::Int64

function stepkey(source::Source, read::Ptr{Cvoid}, number::Int64)::String
    key = readtext() do buffer, capacity, size
        @library zarrplan_read_key(
            read::Ptr{Cvoid}, number::Int64,
            buffer::Ptr{UInt8}, capacity::Csize_t, size::Ptr{Csize_t},
        )
    end
    return fullkey(source, key)
end

"`held` is what the step before gave. Steps that follow from one another are about one object."
function runstep(
    source::Source, read::Ptr{Cvoid}, number::Int64, key::String, held::Bytes, request::Buffer,
)::Nothing
    step, next = Ref{CStep}(), Ref(C_NULL)
    @library zarrplan_read_step(read::Ptr{Cvoid}, number::Int64, step::Ref{CStep})
    (; kind, level, offset, size, result_size) = step[]
    bytes = if kind == STEP_DECODE
        Bytes(decode(source.stages[level + 1], slice(held, offset, size), result_size, key))
    else
        fetched, total = borrow(source.store, key, offset, size)
        total < 0 ||
            @library zarrplan_read_check_size(read::Ptr{Cvoid}, number::Int64, total::Int64)
        fetched
    end
    GC.@preserve bytes @library zarrplan_read_advance(
        read::Ptr{Cvoid}, number::Int64, pointer(bytes)::Ptr{UInt8}, bytes.size::Int64,
        request.lowest::Ptr{Cvoid}, request.size::Csize_t, next::Out,
    )
    next[] == C_NULL && return
    owning(Val(:read), next[]) do following
        for inner in 0:(stepcount(following) - 1)
            runstep(source, following, inner, key, bytes, request)
        end
    end
end
