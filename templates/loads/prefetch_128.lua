return { about = "A miss brings 128 bytes into L2", ptx = "ld.global.L2::128B", since = 75 }
