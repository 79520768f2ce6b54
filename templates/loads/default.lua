return { about = "A plain load", cuda = "*from", hip = "*from", ptx = "ld.global" }
