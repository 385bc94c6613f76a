#pragma once

#include <string>
#include <vector>

#include "lakelift/cluster.h"
#include "lakelift/monitor.h"
#include "lakelift/table.h"
#include "selection/scorer.h"

namespace lakelift {

struct ScoringCommand {
  std::string command_line;    // interpreted by the shell
  double timeout_seconds = 0;  // for one run
};

// Writes each table to a temporary CSV file, runs `command` with that path as its last argument,
// and parses the last line of its output as the score. If `cluster` is not null, the command runs
// on its workers, which `monitor` cannot cancel once they have started. Thread-safe.
//
// An outcome is a failure, quoting the end of the output, if the command fails, times out or prints
// no number. It has neither a score nor a failure if `monitor` requests a stop.
std::vector<QueryOutcome> score_by_command(const ScoringCommand& command,
                                           const std::vector<Table>& tables, Cluster* cluster,
                                           Monitor& monitor);

}  // namespace lakelift
