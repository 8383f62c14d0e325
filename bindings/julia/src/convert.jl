# The library counts from 0 and lists axes slowest first: dimension d of n is its axis n - d.

const Integers = Tuple{Vararg{Integer}}

toaxes(values::Integers)::Vector{Int64} = Int64[v for v in reverse(values)]
toaxes(values::Vector{<:Integer})::Vector{Int64} = reverse(values)
toaxes(index::CartesianIndex)::Vector{Int64} = toaxes(Tuple(index) .- 1)

torange(start::Integer, count::Integer) = (start + 1):(start + count)

todims(values::Vector{Int64}, ::Val{N}) where {N} = ntuple(d -> Int(values[end + 1 - d]), Val(N))
todims(values::Vector{Int64})::Dims = todims(values, Val(length(values)))

"It cannot overflow."
floatproduct(counts::Vector{Int})::Float64 = prod(Float64, counts; init = 1.0)

itemsize(::Type{T}) where {T} = Base.elsize(Array{T})

"The text that `write(buffer, capacity, length)` gives in the manner of `snprintf`."
@inline function readtext(write::F)::String where {F}
    short, size = Ref{NTuple{128,UInt8}}(), Ref{Csize_t}()
    GC.@preserve short size begin
        start, sizeout = Ptr{UInt8}(address(short)), Ptr{Csize_t}(address(size))
        write(start, 128, sizeout)
        size[] < 128 && return unsafe_string(start, size[])
        while true # the text may grow between two calls, if it comes from a store
            long = Vector{UInt8}(undef, size[] + 1)
            GC.@preserve long write(pointer(long), length(long), sizeout)
            size[] < length(long) && return String(resize!(long, size[]))
        end
    end
end

"Valid while `value` is preserved. Passing this rather than `value` lets it stay on the stack."
address(value::Ref)::Ptr{Cvoid} = Base.unsafe_convert(Ptr{Cvoid}, value)

"Guards the C functions that take one length for several arrays."
function checkrank(name::String, values::Tuple, rank::Int)::Nothing
    length(values) == rank ||
        throw(DimensionMismatch("$name has $(length(values)) entries for $rank dimensions"))
    return nothing
end

sizetext(dims::Dims)::String = isempty(dims) ? "0-dimensional" : join(dims, '×')
