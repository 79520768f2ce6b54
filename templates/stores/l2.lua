return { about = "Past L1", cuda = "__stcg(to, value)", hip = "hd_store_coherently(to, value)", ptx = "st.global.cg" }
