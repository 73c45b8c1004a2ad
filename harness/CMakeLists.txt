foreach(layer model formats support config process workspace compare targets exec cache explore setup cli)
  add_subdirectory(${layer})
endforeach()
