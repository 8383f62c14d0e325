# What every open, read and write runs, whatever its types, is compiled with the package.

precompile(openarray, (Any, Any, Any, String, Dict{Symbol,Any}))
precompile(optiontable, (Base.Pairs,))
precompile(connect, (Any,))
precompile(transferbox, (Direction, Stored, Transform, Ptr{Int64}, Buffer))
precompile(subcells, (Cells, Vector{Any}, Int))
precompile(onprogress, (Ptr{Cvoid}, Int64, Int64))

for indices in (Vector{Any}, Nothing)
    precompile(transfer, (Direction, Stored, Cells, indices, Buffer, Placing))
end

for index in (Int, UnitRange{Int}, StepRange{Int,Int}, Base.Slice{Base.OneTo{Int}}, Vector{Int})
    precompile(selector, (index, Vector{Int}))
    precompile(boxes, (Vector{Int}, index))
end

for kind in KINDS
    precompile(close, (Handle{kind},))
end

precompile(hash, (Connection, UInt))
precompile(==, (Connection, Connection))
