foreach(layer model formats support config sandbox/routes sandbox/process sandbox/workspace compare stores servers engine/targets
              engine/exec engine/cache engine/explore setup cli)
  add_subdirectory(${layer})
endforeach()
