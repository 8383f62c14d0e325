"Settles the copies between stored and sparse arrays, for which both packages have a method."
module ZarrPlanSparseArraysExt

using SparseArrays: AbstractCompressedVector, AbstractSparseMatrixCSC
using ZarrPlan: Permuted, ZarrArray

for To in (ZarrArray{<:Any,2}, Permuted, Permuted{<:Any,2})
    @eval Base.copyto!(to::$To, from::AbstractSparseMatrixCSC) = copyto!(to, Array(from))
end

Base.copyto!(to::Permuted{T,2}, from::AbstractSparseMatrixCSC{T}) where {T} =
    copyto!(to, Array(from))
Base.copyto!(to::AbstractCompressedVector, from::ZarrArray{<:Any,1}) = copyto!(to, Array(from))

end
