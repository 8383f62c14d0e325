"""
    ZarrPlanError

A failure for which Base has no exception. `msg` names the cause, and `status` is `:parse`
(malformed metadata or damaged data), `:unsupported`, `:limit`, `:io` (such as an HTTP error),
`:exists` or `:internal`.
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
    :parse, :unsupported, :internal, :io, :not_found, :exists, :cancelled,
)

statusnumber(status::Symbol)::Int32 = findfirst(==(status), STATUSES)

"The library's advice on codecs, in Julia's terms."
const REWORDINGS = (
    r"the codec (\".*\") is not built in: .*" =>
        s"unknown codec \1: pass codecs = Dict(\1 => Codec(...))",
    r"(\S+): it can only decode$" => s"the codec \"\1\" was given no encoder",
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
    status == :unsupported && (message = replace(message, REWORDINGS...))
    return status == :io ? ioexception(message) : ZarrPlanError(status, message)
end

"A `SystemError` if the message tells which."
function ioexception(message::String)::Exception
    endswith(message, ": it is a folder") && return SystemError(message, Libc.EISDIR)
    system = Sys.iswindows() ? nothing : match(r"^(.*): [^:]* \(os error (\d+)\)$"s, message)
    isnothing(system) && return ZarrPlanError(:io, message)
    return SystemError(String(system[1]::SubString), parse(Int, system[2]::SubString))
end

hasstatus(@nospecialize(e::Any), status::Symbol)::Bool = e isa ZarrPlanError && e.status == status

"What `f` gives, or `nothing` if it fails with this status."
function unless(f::F, status::Symbol) where {F}
    try
        return f()
    catch e
        hasstatus(e, status) || rethrow()
    end
    return nothing
end
