# Writes OUTPUT, a list of {name, contents} initializers for the FILES under ROOT.
set(entries "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" contents)
  string(APPEND entries "{\"${name}\", R\"embedded(${contents})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${entries}")
