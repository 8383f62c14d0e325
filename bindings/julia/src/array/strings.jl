# The library's lists of strings, which also carry keys, names and whole objects.

"The element types of cells that are strings."
const Stringlike = Union{String,Vector{UInt8}}

loadtext(::Type{String}, start::Ptr{UInt8}, size::Integer) =
    size == 0 ? "" : unsafe_string(start, size)

function loadtext(::Type{Vector{UInt8}}, start::Ptr{UInt8}, size::Integer)
    bytes = Vector{UInt8}(undef, size)
    GC.@preserve bytes unsafe_copyto!(pointer(bytes), start, size)
    return bytes
end

"Copies a list, and frees it."
function takestrings(::Type{T}, list::Ptr{Cvoid})::Vector{T} where {T<:Stringlike}
    return owning(Val(:strings), list) do list
        count = @library zarrplan_strings_count(list::Ptr{Cvoid})::Csize_t
        offsets = @library zarrplan_strings_offsets(list::Ptr{Cvoid})::Ptr{Int64}
        data = @library zarrplan_strings_data(list::Ptr{Cvoid})::Ptr{UInt8}
        map(1:Int(count)) do i
            start = unsafe_load(offsets, i)
            loadtext(T, data + start, unsafe_load(offsets, i + 1) - start)
        end
    end
end

function readstrings!(request::AbstractArray{T}, view::Handle{:array})::Nothing where {T}
    out = Ref(C_NULL)
    @blocking zarrplan_array_read_strings(view::Handle, out::Out)
    copyto!(request, takestrings(T, out[]))
    return
end

function writestrings(view::Handle{:array}, strings::Array{<:Stringlike})::Nothing
    offsets = Int64[0; cumsum(map(sizeof, vec(strings)))]
    data = Vector{UInt8}(undef, last(offsets))
    GC.@preserve data strings for (offset, string) in zip(offsets, strings)
        unsafe_copyto!(pointer(data) + offset, pointer(string), sizeof(string))
    end
    @blocking zarrplan_array_write_strings(
        view::Handle, length(strings)::Csize_t, offsets::Ptr{Int64}, data::Ptr{UInt8},
        length(data)::Csize_t,
    )
end
