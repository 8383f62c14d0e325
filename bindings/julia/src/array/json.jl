# Julia's values as JSON, which the standard library cannot write.

json(::Nothing)::String = "null"
json(value::Integer)::String = string(value)
json(value::Real)::String = isfinite(value) ? string(Float64(value)) :
    isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\""
json(value::Complex)::String = json(reim(value))
json(items::Union{AbstractVector,Tuple})::String = "[$(join((json(item) for item in items), ", "))]"
json(members::Union{AbstractDict,NamedTuple})::String =
    "{$(join(("$(json(string(name))): $(json(value))" for (name, value) in pairs(members)), ", "))}"

function json(text::Union{AbstractString,Symbol})::String
    escaped(character::Char) = "\\u" * string(UInt16(character); base = 16, pad = 4)
    return "\"$(replace(String(text), ['"'; '\\'; '\0':'\x1f'] => escaped))\""
end

"A string stands for JSON that is written already."
jsontext(given::Any)::String = given isa AbstractString ? given : json(given)
