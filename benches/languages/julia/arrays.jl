# Times reads of stored arrays from Julia, by the protocol in benches/README.md.

using ZarrPlan

const Box = NTuple{3,UnitRange{Int}}

"Hands `take` each result."
function work(take::F, array::ZarrArray, boxes::Vector{Box}, isbatch::Bool)::Nothing where {F}
    isbatch ? take(readbatch([view(array, box...) for box in boxes])) :
    foreach(box -> take(array[box...]), boxes)
    return
end

function shortest(array::ZarrArray, boxes::Vector{Box}, isbatch::Bool, repeats::Int)::UInt64
    return minimum(1:repeats) do _
        start = time_ns()
        work(identity, array, boxes, isbatch)
        time_ns() - start
    end
end

function answer(request::String)::UInt64
    operation, type, folder, file, numbers = split(request, '\t')
    operation in ("read", "batch") || error("unknown operation $operation")
    repeats, cachesize, corners... = parse.(Int, split(numbers))
    shape, starts... = map(reverse, Iterators.partition(corners, 3))
    boxes = Box[Tuple((at + 1):(at + n) for (at, n) in zip(start, shape)) for start in starts]
    T = Dict("uint16" => UInt16, "float32" => Float32)[type]
    array = ZarrArray{T,3}(folder; tasks = 2, cachesize)
    repeats > 0 && return shortest(array, boxes, operation == "batch", repeats)
    open(io -> work(cells -> write(io, cells), array, boxes, operation == "batch"), file, "w")
    return 0
end

for request in eachline(stdin)
    println(answer(request))
    flush(stdout)
end
