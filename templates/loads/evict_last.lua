return { about = "L2 evicts the line last", ptx = "ld.global", policy = "evict_last", since = 80 }
