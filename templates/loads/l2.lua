return { about = "Past L1", cuda = "__ldcg(from)", hip = "hd_load_coherently<hd_word<T>>(from)", ptx = "ld.global.cg" }
