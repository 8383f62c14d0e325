# The library counts from 0 and lists axes slowest first: dimension d of n is its axis n - d.

const Integers = Tuple{Vararg{Integer}}

toaxes(values::Integers)::Vector{Int64} = Int64[v for v in reverse(values)]
toaxes(index::CartesianIndex)::Vector{Int64} = toaxes(Tuple(index) .- 1)

torange(start::Integer, count::Integer) = (start + 1):(start + count)

todims(values::Vector{Int64}, ::Val{N}) where {N} = ntuple(d -> Int(values[end + 1 - d]), Val(N))
todims(values::Vector{Int64})::Dims = todims(values, Val(length(values)))

"Guards the C functions that take one length for several arrays."
function checkrank(name::String, values::Tuple, rank::Int)::Nothing
    length(values) == rank ||
        throw(DimensionMismatch("$name has $(length(values)) entries for $rank dimensions"))
    return nothing
end

sizetext(dims::Dims)::String = isempty(dims) ? "0-dimensional" : join(dims, '×')
