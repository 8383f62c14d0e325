"""
    Copier(partition, request; order = (1, 2, ...), clipped = false)

Prepares to move cells between decoded chunks and arrays with the element type, size and strides of
`request`: an `Array`, or a strided view of one. The array itself is not kept. For
[`scatter!`](@ref), its dimensions of length 1 are broadcast.

`order` lists a chunk's dimensions from fastest to slowest: see [`chunkorder`](@ref). With
`clipped`, chunks at the array's edge are clipped to it, as in N5.

Tasks may handle different rows of one request at the same time. A row of another partition is
refused.
"""
struct Copier{T,N,R}
    handle::Handle{:copier}
    linear::Handle{:copier} # as if the request were an Array
    partition::Partition{N,R}
    requestsize::Dims{R}
    strides::Dims{R}
    order::Dims{N}
    clipped::Bool
end

const CLIPPED_CHUNKS = UInt32(1)

function Copier(
    partition::Partition{N,R}, request::StridedArray{T};
    order::Integers = ntuple(identity, Val(N)), clipped::Bool = false,
)::Copier{T,N,R} where {T,N,R}
    checkrank("order", order, N)
    isperm(order) || throw(ArgumentError("order $order is not a permutation"))
    dims = requestsize(partition)
    strides = requeststrides(request, dims)
    dense = requeststrides(size(request), densestrides(size(request)), dims)
    make(strides::Dims) = makecopier(
        partition.handle, itemsize(T), toaxes(N .- order),
        bytestrides(partition.shape, Int[strides...], itemsize(T)), clipped,
    )
    handle = make(strides)
    linear = dense == strides ? handle : make(dense)
    return Copier{T,N,R}(handle, linear, partition, dims, strides, order, clipped)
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
    runs(copier, row; linear = false)

The row's cells as a vector of `(; chunk, request)` ranges, for copying by hand: to convert types,
or to move strings. Copying the runs in order has the effect of [`gather!`](@ref), or of
[`scatter!`](@ref).

With `linear`, the ranges are linear indices. Otherwise they count items from the lowest address of
the request's memory, which is the same for an `Array` but not for a view.

```julia
for run in runs(copier, row; linear = true)
    request[run.request] = chunk[run.chunk]
end
```
"""
function runs(copier::Copier{T}, row::Row; linear::Bool = false) where {T}
    checkrow(copier.partition, row)
    return runs(linear ? copier.linear : copier.handle, row.index, itemsize(T))
end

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

The item of the request's memory, counted from its lowest address, at which the row's whole chunk
can be decoded in place; or `nothing` if it has to be gathered.
"""
function directindex(copier::Copier{T}, row::Row)::Union{Int,Nothing} where {T}
    checkrow(copier.partition, row)
    offset = Ref{Int64}()
    @library zarrplan_copier_direct_offset(
        copier.handle::Handle, (row.index - 1)::Int64, offset::Ref{Int64},
    )
    return offset[] < 0 ? nothing : offset[] ÷ itemsize(T) + 1
end

Base.close(copier::Copier) = (close(copier.linear); close(copier.handle))
Base.broadcastable(copier::Copier) = Ref(copier)

Base.show(io::IO, copier::Copier{T}) where {T} =
    print(io, "Copier for a ", sizetext(copier.requestsize), " request of ", T)
