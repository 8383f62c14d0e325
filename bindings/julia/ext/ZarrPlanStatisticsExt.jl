"Has the functions of Statistics that would index cell by cell read a `ZarrArray` in bulk."
module ZarrPlanStatisticsExt

using Statistics
using ZarrPlan: ZarrArray

# `mean` and `median` go through functions of Base that do so already.
Statistics.var(array::ZarrArray; options...) = var(Array(array); options...)
Statistics.std(array::ZarrArray; options...) = std(Array(array); options...)
Statistics.varm(array::ZarrArray, means::AbstractArray; options...) =
    varm(Array(array), means; options...)

end
