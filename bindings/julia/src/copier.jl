"""
    Copier(partition, request; order = (1, 2, ...), clipped = false)

Prepares to move cells between decoded chunks and arrays with the element type, size and strides of
`request`: an `Array`, or a strided view of one. The array itself is not kept. For
[`scatter!`](@ref), its dimensions of length 1 are broadcast.

`order` lists a chunk's dimensions from fastest to slowest: see [`chunkorder`](@ref). With
`clipped`, chunks at the array's edge are clipped to it, as in N5.

Tasks may handle different rows of one request at the same time.
"""
struct Copier{T,N,R}
    handle::Handle{:copier}
    requestsize::Dims{R}
    strides::Dims{R}
    order::Dims{N}
    clipped::Bool
end

const CLIPPED_CHUNKS = UInt32(1)

itemsize(::Type{T}) where {T} = Base.elsize(Array{T})

"The strides of `request` broadcast to `dims`, in items."
function requeststrides(request::StridedArray, dims::Dims{R})::Dims{R} where {R}
    fits(d::Int) = size(request, d) in (1, get(dims, d, 1))
    all(fits, 1:ndims(request)) || throw(mismatch("the request", size(request), dims))
    return ntuple(d -> size(request, d) == 1 ? 0 : stride(request, d), Val(R))
end

mismatch(what::String, actual::Dims, needed::Dims) =
    DimensionMismatch("$what has size $actual, but should have size $needed")

function Copier(
    partition::Partition{N}, request::StridedArray{T};
    order::Integers = ntuple(identity, N), clipped::Bool = false,
) where {T,N}
    checkrank("order", order, N)
    isperm(order) || throw(ArgumentError("order $order is not a permutation"))
    dims = requestsize(partition)
    strides = requeststrides(request, dims)
    chunkaxes, bytestrides = toaxes(N .- order), toaxes(strides .* itemsize(T))
    handle = makecopier(partition.handle, itemsize(T), chunkaxes, bytestrides, clipped)
    return Copier{T,N,length(dims)}(handle, dims, strides, order, clipped)
end

function makecopier(
    partition::Handle, size::Int, order::Vector{Int64}, strides::Vector{Int64}, clipped::Bool,
)::Handle{:copier}
    return makehandle(Handle{:copier}) do out
        @library zarrplan_copier_create(
            partition::Handle, size::Csize_t, length(order)::Csize_t, order::Ptr{Int64},
            length(strides)::Csize_t, strides::Ptr{Int64},
            (clipped ? CLIPPED_CHUNKS : 0)::UInt32, out::Out,
        )
    end
end

"""
    runs(copier, row)

The row's cells as a vector of `(; chunk, request)` ranges, for copying by hand: to convert types,
or to move strings. They count items from the start of memory, so for an `Array` they are linear
indices. Copying the runs in order has the effect of [`gather!`](@ref), or of [`scatter!`](@ref).

```julia
for run in runs(copier, row)
    request[run.request] = chunk[run.chunk]
end
```
"""
runs(copier::Copier{T}, row::Row) where {T} = runs(copier.handle, row.index, itemsize(T))

const Run = NamedTuple{(:chunk, :request),NTuple{2,StepRangeLen{Int,Int,Int,Int}}}

struct CRun
    count::Int64
    chunk_offset::Int64
    chunk_stride::Int64
    request_offset::Int64
    request_stride::Int64
end

function runs(copier::Handle{:copier}, row::Int, size::Int)::Vector{Run}
    result, batch = Run[], Vector{CRun}(undef, 256)
    cursor, count = Ref{Int64}(0), Ref{Csize_t}()
    while true
        @library zarrplan_copier_runs(
            copier::Handle, (row - 1)::Int64, cursor::Ref{Int64},
            batch::Ptr{CRun}, length(batch)::Csize_t, count::Ref{Csize_t},
        )
        count[] == 0 && return result
        for r in view(batch, 1:count[])
            chunk = StepRangeLen(r.chunk_offset ÷ size + 1, r.chunk_stride ÷ size, r.count)
            request = StepRangeLen(r.request_offset ÷ size + 1, r.request_stride ÷ size, r.count)
            push!(result, (; chunk, request))
        end
    end
end

"""
    directindex(copier, row)

The index into the request, counted as for [`runs`](@ref), at which the row's whole chunk can be
decoded in place; or `nothing` if it has to be gathered.
"""
function directindex(copier::Copier{T}, row::Row)::Union{Int,Nothing} where {T}
    offset = Ref{Int64}()
    @library zarrplan_copier_direct_offset(
        copier.handle::Handle, (row.index - 1)::Int64, offset::Ref{Int64},
    )
    return offset[] < 0 ? nothing : offset[] ÷ itemsize(T) + 1
end

Base.close(copier::Copier) = close(copier.handle)
Base.broadcastable(copier::Copier) = Ref(copier)

Base.show(io::IO, copier::Copier{T}) where {T} =
    print(io, "Copier for a ", sizetext(copier.requestsize), " request of ", T)
