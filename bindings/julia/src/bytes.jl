"Part of a vector of bytes. Its size is -1 for what is not stored, which spares a `Union` its box."
struct Bytes
    data::Vector{UInt8}
    offset::Int
    size::Int
end

const ABSENT = Bytes(UInt8[], 0, -1)

Bytes(::Nothing) = ABSENT
Bytes(data::Vector{UInt8}) = Bytes(data, 0, length(data))
Bytes(data::AbstractVector{UInt8}) = Bytes(collect(data))
Bytes(part::SubArray{UInt8,1,Vector{UInt8},Tuple{UnitRange{Int}}}) =
    slice(Bytes(parent(part)), first(only(parentindices(part))) - 1, length(part))

isabsent(bytes::Bytes)::Bool = bytes.size < 0

"As much as there is of `size` bytes at `offset`, which counts from the end if it is negative."
function clip(total::Int, offset::Int, size::Int)::NTuple{2,Int}
    start = clamp(offset < 0 ? total + offset : offset, 0, total)
    return start, clamp(size, 0, total - start)
end

function slice(bytes::Bytes, offset::Int, size::Int)::Bytes
    isabsent(bytes) && return bytes
    start, count = clip(bytes.size, offset, size)
    return Bytes(bytes.data, bytes.offset + start, count)
end

"Valid while `bytes` is preserved."
Base.pointer(bytes::Bytes)::Ptr{UInt8} = pointer(bytes.data) + bytes.offset

tovector(bytes::Bytes)::Vector{UInt8} = bytes.data[torange(bytes.offset, bytes.size)]

function joinbytes(pieces::Vector{Bytes})::Vector{UInt8}
    joined, offset = Vector{UInt8}(undef, sum(piece -> piece.size, pieces; init = 0)), 0
    for piece in pieces
        copyto!(joined, offset + 1, piece.data, piece.offset + 1, piece.size)
        offset += piece.size
    end
    return joined
end
