# Writes the descriptions in gpus/ as C, so that the command and the libraries need no data files.
function(embed_gpus output)
  file(GLOB descriptions CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/gpus/*.ini")
  set(entries "")
  foreach(path IN LISTS descriptions)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    get_filename_component(id "${path}" NAME_WE)
    file(READ "${path}" text HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
    string(APPEND entries "    {\"${id}\", \"${text}\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT
    "#include \"gpu/description.h\"\n\nconst struct built_in_gpu built_in_gpus[] = {\n@entries@    {0},\n};\n")
endfunction()
