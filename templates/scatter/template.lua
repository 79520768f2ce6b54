return import("indexed/move")("scatter", "to[index[i]] = from[i]")
