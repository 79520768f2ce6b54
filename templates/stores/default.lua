return { about = "A plain store", cuda = "*to = value", hip = "*to = value", ptx = "st.global" }
