# The native halves of the benchmarks. The scripts beside them run these next to a peer.
add_custom_target(benchmarks DEPENDS lakelift_cli)

function(lakelift_benchmark name module)
  add_executable(${name}_bench ${name}_bench.cpp)
  target_link_libraries(${name}_bench PRIVATE lakelift_${module})
  add_dependencies(benchmarks ${name}_bench)
endfunction()
lakelift_benchmark(learner learn)
lakelift_benchmark(names join)
lakelift_benchmark(kernel rank)
lakelift_benchmark(reading read)
