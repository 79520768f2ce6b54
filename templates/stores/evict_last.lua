return { about = "L2 evicts the line last", ptx = "st.global", policy = "evict_last", since = 80 }
