return { about = "A miss brings 256 bytes into L2", ptx = "ld.global.L2::256B", since = 80 }
