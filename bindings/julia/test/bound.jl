# Every function of the C header is called with as many arguments as it takes, or is listed here.

const LEFT_OUT = [
    "errors carry their own message and status" => ["status_name"],
    "show speaks of dimensions, counted from 1" => ["grid_to_text", "transform_to_text"],
    "Julia's own indices stand for Python's" =>
        ["transform_select_text", "partition_from_slice", "array_select_text"],
    "a ZarrArray holds a transform, and reads and writes targets" => [
        "array_rank", "array_shape", "array_select", "array_slice", "array_read", "array_write",
        "layout_transform",
    ],
    "setattributes! takes Julia's strings" => ["store_set_attribute_text"],
    "createarray takes any array's type and size" => ["array_create_like"],
    "arrays of one store share one handle, and so its locks" => ["store_with_locks_of", "jobs_key"],
    "the library runs the transfers of a ZarrArray" => [
        "layout_locate", "layout_gather", "layout_scatter", "read_create", "read_free",
        "read_step_count", "read_step", "read_key", "read_check_size", "read_advance",
        "write_create", "write_free", "write_part_count", "write_part", "write_key", "write_chunk",
        "write_open", "write_assemble",
    ],
    "Grid(dims, edges) makes the same grids" =>
        ["grid_create_dask", "grid_create_from_edges", "grid_with_shape"],
    "arrays start at 1" => ["grid_with_origin", "grid_origin", "transform_translate_domain_by"],
    "chunkindices, chunksize, chunkedges, chunkranges and findchunk tell this, and broadcast" => [
        "grid_cell_counts", "grid_chunk_count", "grid_is_regular", "grid_axis_find_chunks",
        "grid_axis_chunks", "grid_box_count", "grid_box_chunks",
    ],
    "a Partition is resolved at once" => ["plan_create", "plan_partition", "plan_free"],
    "a Partition or a Row holds this" => [
        "partition_storage_rank", "partition_request_rank", "partition_domain", "projection_chunk",
        "projection_coverage",
    ],
    "Julia's arrays know their size" =>
        ["copier_request_size", "copier_chunk_size", "read_request_size", "write_request_size"],
]

"Adds the library calls in an expression as `name => the number of arguments`."
function addcalls!(calls, expression)
    expression isa Expr || return
    if expression.head == :macrocall && expression.args[1] in Symbol.(("@library", "@blocking"))
        call = expression.args[3]
        name, arguments... = (call.head == :call ? call : call.args[1]).args
        push!(calls, string(name) => length(arguments) + (call.head == :call))
    end
    foreach(inner -> addcalls!(calls, inner), expression.args)
end

calls = Pair{String,Int}["zarrplan_$(kind)_free" => 1 for kind in ZarrPlan.KINDS]
push!(calls, "zarrplan_version" => 0) # by loadlibrary
for (folder, _, files) in walkdir(joinpath(pkgdir(ZarrPlan), "src")), file in files
    addcalls!(calls, Meta.parseall(read(joinpath(folder, file), String)))
end

# Beside the installed library, or else in the checkout.
headers = [
    joinpath(root, "include", "zarrplan.h")
    for root in (dirname(dirname(ZarrPlan.libzarrplan)), dirname(dirname(pkgdir(ZarrPlan))))
]
header = replace(read(first(filter(isfile, headers)), String), r"//.*" => "")
declared = Dict(
    String(name) => parameters == "void" ? 0 : count(',', parameters) + 1
    for (name, parameters) in eachmatch(r"\b(zarrplan_\w+)\(([^)]*)\);", header)
)
leftout = ["zarrplan_$name" for (_, names) in LEFT_OUT for name in names]

@test setdiff(keys(declared), first.(calls), leftout) == Set()
@test setdiff(calls, declared) == []
@test setdiff(leftout, setdiff(keys(declared), first.(calls))) == []
