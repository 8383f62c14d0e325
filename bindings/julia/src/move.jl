function sourcebuffer(copier::Copier, request::StridedArray)::Buffer
    requeststrides(request, copier.requestsize) == copier.strides ||
        throw(DimensionMismatch("the request's size or strides are not those of the copier"))
    return Buffer(request)
end

function destinationbuffer(copier::Copier, request::StridedArray)::Buffer
    all(d -> size(request, d) == copier.requestsize[d], eachindex(copier.requestsize)) ||
        throw(mismatch("the request", size(request), copier.requestsize))
    return sourcebuffer(copier, request)
end

function chunkbuffer(copier::Copier{T,N}, row::Row{N}, chunk::StridedArray{T})::Buffer where {T,N}
    checkrow(copier.partition, row)
    dims = copier.clipped ? length.(row.indices) : row.codecsize
    stored = map(d -> dims[d], copier.order)
    size(chunk) in (stored, (prod(stored),)) || throw(mismatch("the chunk", size(chunk), stored))
    all((size(chunk) .== 1) .| (strides(chunk) .== densestrides(size(chunk)))) ||
        throw(ArgumentError("the chunk is not contiguous in memory: copy it first"))
    return Buffer(chunk)
end

"""
    gather!(request, copier, row, chunk)

Copies a row's cells from its decoded chunk to their places in `request`, and returns that.

`chunk` is contiguous and has the size `row.codecsize`, permuted by the copier's `order`; or it is a
vector of that length, such as `reinterpret(T, bytes)`. It does not overlap `request`. The element
type is a bits type: for others, use [`runs`](@ref). A call that throws has changed nothing.
"""
function gather!(
    request::StridedArray{T}, copier::Copier{T}, row::Row, chunk::StridedArray{T},
) where {T}
    to, from = destinationbuffer(copier, request), chunkbuffer(copier, row, chunk)
    GC.@preserve request chunk @library zarrplan_copier_gather(
        copier.handle::Handle, (row.index - 1)::Int64,
        from.lowest::Ptr{Cvoid}, from.size::Csize_t, to.lowest::Ptr{Cvoid}, to.size::Csize_t,
    )
    return request
end

"""
    scatter!(chunk, copier, row, request)

Copies a row's cells from `request` into its decoded chunk, and returns that: the reverse of
[`gather!`](@ref). Where the selection names a cell twice the later one wins, as in `setindex!`.
"""
function scatter!(
    chunk::StridedArray{T}, copier::Copier{T}, row::Row, request::StridedArray{T},
) where {T}
    to, from = chunkbuffer(copier, row, chunk), sourcebuffer(copier, request)
    GC.@preserve chunk request @library zarrplan_copier_scatter(
        copier.handle::Handle, (row.index - 1)::Int64,
        to.lowest::Ptr{Cvoid}, to.size::Csize_t, from.lowest::Ptr{Cvoid}, from.size::Csize_t,
    )
    return chunk
end

"""
    fill!(request, copier, row, value)

Writes `value` to the row's cells of `request`, for a chunk that is not stored.
"""
function Base.fill!(request::StridedArray{T}, copier::Copier{T}, row::Row, value::Any) where {T}
    checkrow(copier.partition, row)
    item, to = T[value], destinationbuffer(copier, request)
    GC.@preserve request @library zarrplan_copier_fill(
        copier.handle::Handle, (row.index - 1)::Int64,
        item::Ptr{Cvoid}, to.lowest::Ptr{Cvoid}, to.size::Csize_t,
    )
    return request
end

"""
    pad!(chunk, copier, row, value)

Writes `value` to the chunk's cells past the array's edge, which [`scatter!`](@ref) leaves alone.
"""
function pad!(chunk::StridedArray{T}, copier::Copier{T}, row::Row, value::Any) where {T}
    item, to = T[value], chunkbuffer(copier, row, chunk)
    GC.@preserve chunk @library zarrplan_copier_pad(
        copier.handle::Handle, (row.index - 1)::Int64,
        item::Ptr{Cvoid}, to.lowest::Ptr{Cvoid}, to.size::Csize_t,
    )
    return chunk
end
