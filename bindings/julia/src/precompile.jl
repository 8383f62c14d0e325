# What every read and write runs, whatever its types, is compiled with the package.

for store in (DirectoryStore, MemoryStore), move in (readtargets, writetargets)
    precompile(transfer, (typeof(move), Source{store}, Cells, Vector{Any}, Buffer, Placing))
    precompile(transfer, (typeof(move), Source{store}, Cells, Nothing, Buffer, Placing))
end

for index in (Int, UnitRange{Int}, StepRange{Int,Int}, Base.Slice{Base.OneTo{Int}}, Vector{Int})
    precompile(selector, (index, Vector{Int}))
    precompile(boxes, (Vector{Int}, index))
end
