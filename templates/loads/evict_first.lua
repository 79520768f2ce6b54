return { about = "L2 evicts the line first", ptx = "ld.global", policy = "evict_first", since = 80 }
