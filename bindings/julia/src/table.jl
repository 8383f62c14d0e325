"""
    Table

Resolves a group of dimensions that vary together. Read it with [`column`](@ref).

- `kind`: `:strided` for an integer or a range, `:indexed` for a vector of integers, and `:joint`
  for points, masks and other arrays.
- `rows`: the number of its rows.
- `dims`: its `k` dimensions of the array, ascending.
- `offsets`, `strides`: an index into the array is `offset + stride * i`, where `i` is the `:index`
  column or, in a strided table, the index into the request.
- `requestdims`, `requestsize`: its `m` dimensions of the request, ascending, and their lengths.
"""
struct Table
    kind::Symbol
    rows::Int
    dims::Dims
    offsets::Dims
    strides::Dims
    requestdims::Dims
    requestsize::Dims
    partition::Handle{:partition}
    number::Int
end

struct CTable
    kind::Int32
    rows::Int64
    storage_rank::Csize_t
    storage_axes::Ptr{Int64}
    offsets::Ptr{Int64}
    strides::Ptr{Int64}
    request_rank::Csize_t
    request_axes::Ptr{Int64}
    request_shape::Ptr{Int64}
end

struct CColumn
    data::Ptr{Cvoid}
    length::Csize_t
    width::Csize_t
    dtype::Int32
end

const TABLE_KINDS = (:strided, :indexed, :joint)

loadvalues(data::Ptr{T}, count::Integer) where {T} = T[unsafe_load(data, i) for i in 1:count]

"""
    tables(partition)

The partition's [`Table`](@ref)s. Each of its rows is one row of each table, and the first table
varies fastest. An empty request has none. Where a linear index selects a box, as `grid[:]` does,
the tables are that box's, and the request is its cells in column-major order.
"""
function tables(partition::Partition{N})::Vector{Table} where {N}
    handle, out = partition.handle, Ref{CTable}()
    count = Int(@library zarrplan_partition_table_count(handle::Handle)::Csize_t)
    return map((count - 1):-1:0) do number
        use(handle) do pointer
            @library zarrplan_partition_table(
                pointer::Ptr{Cvoid}, number::Csize_t, out::Ref{CTable},
            )
            t = out[]
            storage(data::Ptr{Int64}) = todims(loadvalues(data, t.storage_rank))
            request(data::Ptr{Int64}) = todims(loadvalues(data, t.request_rank))
            strides = storage(t.strides)
            Table(
                TABLE_KINDS[t.kind], t.rows, N .- storage(t.storage_axes),
                storage(t.offsets) .+ 1 .- strides, strides,
                length(partition.shape) .- request(t.request_axes), request(t.request_shape),
                handle, number,
            )
        end
    end
end

const VECTOR_COLUMNS = (:full, :localstart, :extent, :origin, :pointer, :positions)
const EXTENT_COLUMNS = (:chunkextent, :codecextent, :extent)

"""
    column(table, name::Symbol)

A copy of one of the table's columns, which outlives the partition. Indices count from 1.

| Tables | Name | Size | Holds |
|:--|:--|:--|:--|
| all | `:chunk` | `k × rows` | the chunk's index in the grid |
| all | `:chunkstart` | `k × rows` | its first cell in the array |
| all | `:chunkextent`, `:codecextent` | `k × rows` | its size in the array, and as stored |
| all | `:full` | `rows` | whether each cell on these dimensions is selected once |
| strided | `:extent` | `rows` | the number of cells, a stride apart in the chunk |
| strided | `:localstart`, `:origin` | `rows` | the first of them in the chunk, and in the request |
| others | `:pointer` | `rows + 1` | row `r` owns the entries `pointer[r]:pointer[r+1]-1` |
| others | `:index` | `k × entries` | the values of the index arrays |
| others | `:local` | `k × entries` | the cell in the chunk |
| others | `:positions` | `entries` | the linear index into `table.requestsize` |
| others | `:blockcoordinates` | `m × entries` | the same as a Cartesian index |
"""
function column(table::Table, name::Symbol)::Array
    return use(table.partition) do pointer
        out = Ref{CColumn}()
        @library zarrplan_partition_column(
            pointer::Ptr{Cvoid}, table.number::Csize_t, columnid(name)::Int32, out::Ref{CColumn},
        )
        data, width, count = out[].data, Int(out[].width), Int(out[].length)
        name == :full && return loadvalues(Ptr{Bool}(data), count)
        values = loadvalues(Ptr{Int64}(data), width * count)
        name in EXTENT_COLUMNS || (values .+= 1)
        name in VECTOR_COLUMNS ? values : reverse!(reshape(values, width, count); dims = 1)
    end
end

Base.show(io::IO, table::Table) =
    print(io, table.kind, " Table of ", table.rows, " rows on dimensions ", table.dims)
