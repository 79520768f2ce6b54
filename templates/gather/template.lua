return import("indexed/move")("gather", "to[i] = from[index[i]]")
