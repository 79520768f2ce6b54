return { about = "L2 evicts the line first", ptx = "st.global", policy = "evict_first", since = 80 }
