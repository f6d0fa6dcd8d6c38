# The timing model reads what ptxas makes of a kernel, and looks for NVIDIA's tools beside our
# libraries. They are linked, not copied, since they are not ours to distribute. Either may be absent.
file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
foreach(tool ptxas nvdisasm)
  set(link "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${tool}")
  foreach(place "${SOFTGPU_CUDA}/bin" "${PROJECT_SOURCE_DIR}/.tools")
    if(EXISTS "${place}/${tool}")
      file(REAL_PATH "${place}/${tool}" program)
      file(CREATE_LINK "${program}" "${link}" SYMBOLIC)
      install(FILES "${link}" DESTINATION lib/softgpu)
      break()
    endif()
  endforeach()
endforeach()
