const ByteRange = Union{UnitRange{Int64},Nothing}

byterange(offset::Int64, size::Int64)::ByteRange = offset < 0 ? nothing : torange(offset, size)

function splitranges(ranges::AbstractVector)::NTuple{2,Vector{Int64}}
    offsets, sizes = Int64[], Int64[]
    for range::ByteRange in ranges
        isnothing(range) || first(range) >= 1 ||
            throw(ArgumentError("bytes count from 1, but a range is $range"))
        push!(offsets, isnothing(range) ? -1 : first(range) - 1)
        push!(sizes, isnothing(range) ? -1 : length(range))
    end
    return offsets, sizes
end

"""
    mergeranges(ranges; maxgap = 0, maxsize = typemax(Int64)) -> (; reads, readof)

Merges byte ranges, given in any order, into few reads. A range joins a read if the gap is at most
`maxgap` and the read stays within `maxsize`. `ranges[i]` lies in `reads[readof[i]]`, and where it
is `nothing`, so is `readof[i]`.
"""
function mergeranges(ranges::AbstractVector; maxgap::Integer = 0, maxsize::Integer = typemax(Int64))
    offsets, sizes = splitranges(ranges)
    readof, readoffsets, readsizes = similar(offsets), similar(offsets), similar(offsets)
    count = Ref{Csize_t}()
    @library zarrplan_ranges_coalesce(
        length(offsets)::Csize_t, offsets::Ptr{Int64}, sizes::Ptr{Int64},
        maxgap::Int64, maxsize::Int64,
        readof::Ptr{Int64}, readoffsets::Ptr{Int64}, readsizes::Ptr{Int64}, count::Ref{Csize_t},
    )
    return (
        reads = UnitRange{Int64}[byterange(readoffsets[i], readsizes[i]) for i in 1:count[]],
        readof = Union{Int,Nothing}[read < 0 ? nothing : read + 1 for read in readof],
    )
end
