"""
    ZarrPlanError

A failure for which Base has no exception. Its `status` is `:parse` (malformed metadata or a damaged
shard index), `:unsupported`, `:limit` or `:internal`, and `msg` names the cause.
"""
struct ZarrPlanError <: Exception
    status::Symbol
    msg::String
end

Base.showerror(io::IO, e::ZarrPlanError) = print(io, "ZarrPlanError (", e.status, "): ", e.msg)

struct CError
    status::Int32
    axis::Int32
    value::Int64
    lower::Int64
    upper::Int64
    message::NTuple{480,UInt8}
end

# In the order of the library's numbers.
const STATUSES = (
    :invalid_argument, :out_of_bounds, :shape_mismatch, :overflow, :limit, :out_of_memory,
    :parse, :unsupported, :internal,
)

@noinline function exception(e::CError)::Exception
    status = get(STATUSES, e.status, :unknown)
    message = String(collect(UInt8, Iterators.takewhile(!iszero, e.message)))
    if e.axis >= 0
        message *= " (axes count from 0, starting at the last dimension)"
    end
    status == :invalid_argument && return ArgumentError(message)
    status == :out_of_bounds && return BoundsError((e.lower + 1):e.upper, e.value + 1)
    status == :shape_mismatch && return DimensionMismatch(message)
    status == :overflow && return OverflowError(message)
    status == :out_of_memory && return OutOfMemoryError()
    return ZarrPlanError(status, message)
end
