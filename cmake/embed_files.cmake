# Writes text files as C, so that the command and the libraries need no data files. The result is an
# array TYPEs of struct TYPE, each a file's NAME or NAME_WE and its text, and then an empty one.
function(embed_files output pattern name_part header type)
  file(GLOB paths CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${pattern}")
  set(entries "")
  foreach(path IN LISTS paths)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    get_filename_component(name "${path}" ${name_part})
    file(READ "${path}" text HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
    string(APPEND entries "    {\"${name}\", \"${text}\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT
    "#include \"@header@\"\n\nconst struct @type@ @type@s[] = {\n@entries@    {0},\n};\n")
endfunction()
