return { about = "Takes no line of L1", ptx = "ld.global.L1::no_allocate", since = 70 }
